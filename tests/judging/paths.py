"""Every way through a framework, and how the framework's own users would call it."""

import asyncio
import warnings

import httpx2
import pytest

from evalapp.judging.measurement.environment import seal
from tests.cast import CHUNKS, CLAIMS, row
from tests.judging.agent_paths import call_deepeval, call_ragas

RAGAS = {
    "faithfulness": "Faithfulness",
    "context_precision": "ContextPrecision",
    "context_utilization": "ContextUtilization",
    "context_recall": "ContextRecall",
    "factual_correctness": "FactualCorrectness",
    "answer_relevancy:embeddings=vectors": "AnswerRelevancy",
}
DEEPEVAL = {
    "faithfulness": "FaithfulnessMetric",
    "contextual_precision": "ContextualPrecisionMetric",
    "contextual_recall": "ContextualRecallMetric",
    "contextual_relevancy": "ContextualRelevancyMetric",
    "answer_relevancy": "AnswerRelevancyMetric",
}
G_EVAL = "deepeval.g_eval:criteria=Is it right, and kind?"
WRAPPER = "deepeval.ragas:embeddings=vectors"
# All that ask a chat model, in its default mode.
CHATTING = [
    *(f"{family}.{name}" for family in ("ragas", "ragas-legacy") for name in RAGAS),
    *(f"deepeval.{name}" for name in DEEPEVAL),
    G_EVAL,
    WRAPPER,
]
HYBRID, SYSTEM_ONE = (
    [f"deepeval.{name}:eval_mode={mode},system_one_model=jev" for name in DEEPEVAL]
    for mode in ("hybrid", "system_one")
)
RAGAS_ON_AGENTS = {
    "noise_sensitivity": "NoiseSensitivity",
    "response_groundedness": "ResponseGroundedness",
    "agent_goal_accuracy": "AgentGoalAccuracyWithReference",
    "agent_goal_accuracy_without_reference": "AgentGoalAccuracyWithoutReference",
    "tool_call_accuracy": "ToolCallAccuracy",
    "tool_call_f1": "ToolCallF1",
}
DEEPEVAL_ON_AGENTS = {
    "hallucination": "HallucinationMetric",
    "turn_faithfulness": "TurnFaithfulnessMetric",
    "turn_relevancy": "TurnRelevancyMetric",
    "argument_correctness": "ArgumentCorrectnessMetric",
    "tool_correctness": "ToolCorrectnessMetric",
}
# These are tested on conversations with tool calls.
ON_AGENTS = [
    *(f"{family}.{name}" for family in ("ragas", "ragas-legacy") for name in RAGAS_ON_AGENTS),
    *(f"deepeval.{name}" for name in DEEPEVAL_ON_AGENTS),
]
REFERENCE = f"{CLAIMS[1]} {CLAIMS[0]} It is an invented plan."


def whole_row(id="q1", **fields):
    return row(id, **{"reference": REFERENCE, "contexts": CHUNKS} | fields)


def each(specs):
    return pytest.mark.parametrize("spec", specs)


def directly(spec, rows, endpoint, model="mock", **options):
    """The framework's value for each row, with no code of ours in between."""
    seal()
    family, _, name = spec.partition(".")
    with warnings.catch_warnings(action="ignore"):
        if spec == WRAPPER:
            return _wrapper(rows, endpoint)
        if class_name := DEEPEVAL_ON_AGENTS.get(name.partition(":")[0]):
            return call_deepeval(spec, class_name, rows, endpoint)
        if class_name := RAGAS_ON_AGENTS.get(name.partition(":")[0]):
            return call_ragas(spec, class_name, rows, endpoint)
        if family == "deepeval":
            return _deepeval(name, rows, endpoint, model, options)
        name = next(kind for key, kind in RAGAS.items() if name.startswith(key))
        if family == "ragas":
            return asyncio.run(_collections(name, rows, endpoint, options))
        return _legacy(name, rows, endpoint, options)


def _sample(row):
    names = {"user_input": "question", "response": "answer", "retrieved_contexts": "contexts"}
    return {"reference": row["reference"]} | {theirs: row[ours] for theirs, ours in names.items()}


def _case(row):
    from deepeval.test_case import LLMTestCase

    return LLMTestCase(
        input=row["question"],
        actual_output=row["answer"],
        retrieval_context=row["contexts"],
        expected_output=row["reference"],
    )


def _langchain_embeddings(endpoint):
    from langchain_openai import OpenAIEmbeddings

    return OpenAIEmbeddings(base_url=endpoint.url, api_key="-", check_embedding_ctx_length=False)


def _llm(endpoint):
    from openai import OpenAI
    from ragas.llms import llm_factory

    return llm_factory("mock", client=OpenAI(base_url=endpoint.url, api_key="-"))


async def _collections(name, rows, endpoint, options):
    import inspect

    from openai import AsyncOpenAI
    from ragas.embeddings import OpenAIEmbeddings
    from ragas.llms import llm_factory
    from ragas.metrics import collections

    async with AsyncOpenAI(base_url=endpoint.url, api_key="-") as client:
        if name == "AnswerRelevancy":
            options = options | {"embeddings": OpenAIEmbeddings(client=client)}
        metric = getattr(collections, name)(llm=llm_factory("mock", client=client), **options)
        fields = inspect.signature(metric.ascore).parameters
        return [
            (await metric.ascore(**{field: _sample(row)[field] for field in fields})).value
            for row in rows
        ]


def _legacy(name, rows, endpoint, options):
    import ragas.metrics

    result = ragas.evaluate(
        ragas.EvaluationDataset.from_list(list(map(_sample, rows))),
        [getattr(ragas.metrics, name)(**options)],
        llm=_llm(endpoint),
        embeddings=_langchain_embeddings(endpoint),
        show_progress=False,
    )
    return [value for scores in result.scores for value in scores.values()]


def _wrapper(rows, endpoint):
    import ragas.metrics
    from deepeval.metrics.ragas import RagasMetric

    for name in ("context_precision", "context_recall", "faithfulness"):
        getattr(ragas.metrics, name).llm = None  # as in a process that evalapp has not been in
    metric = RagasMetric(model=_llm(endpoint), embeddings=_langchain_embeddings(endpoint))
    return [metric.measure(_case(fields)) for fields in rows]


def _deepeval(name, rows, endpoint, model, options):
    import deepeval.metrics
    from deepeval.models import OpenAIModel
    from deepeval.models.system_one import TypeSafeModel
    from deepeval.test_case import SingleTurnParams

    client = {"api_key": "-", "http_client": httpx2.Client()}
    options = options | {"model": OpenAIModel(model, base_url=endpoint.url, **client)}
    if name.startswith("g_eval"):
        params = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT]
        options |= {
            "name": "Mine",
            "criteria": "Is it right, and kind?",
            "evaluation_params": params,
        }
    if "eval_mode" in name:
        options["eval_mode"] = "hybrid" if "hybrid" in name else "system_one"
        options["system_one_model"] = TypeSafeModel("jev", base_url=endpoint.root, **client)
    kind = getattr(deepeval.metrics, DEEPEVAL.get(name.partition(":")[0], "GEval"))
    return [kind(async_mode=False, **options).measure(_case(fields), False) for fields in rows]
