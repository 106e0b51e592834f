"""How the frameworks' own users would call the metrics of conversations and tools."""

import asyncio
import inspect
import json
from urllib.parse import parse_qsl

import httpx2


def _options(spec):
    pairs = parse_qsl(spec.partition(":")[2], separator=",")
    return {name: {"true": True, "false": False}.get(value, value) for name, value in pairs}


def _earlier_and_calls(row):
    messages = list(row.get("unscored_context", ()))
    calls = []
    while messages and messages[-1]["role"] == "tool":
        calls.insert(0, messages.pop())
    return messages, calls


def call_ragas(spec, class_name, rows, endpoint):
    import ragas.metrics
    from langchain_openai import ChatOpenAI
    from openai import OpenAI
    from ragas.llms import llm_factory

    samples = [_ragas_fields(row, class_name) for row in rows]
    if spec.startswith("ragas."):
        return asyncio.run(_collections(class_name, _options(spec), samples, endpoint))
    llm = llm_factory("mock", client=OpenAI(base_url=endpoint.url, api_key="-"))
    if class_name == "ResponseGroundedness":  # It gives NaN with any but a LangChain model.
        closing = {"Connection": "close"}
        llm = ChatOpenAI(model="mock", base_url=endpoint.url, api_key="-", default_headers=closing)
    metric = getattr(ragas.metrics, class_name)(**_options(spec))
    dataset = ragas.EvaluationDataset.from_list(samples)
    result = ragas.evaluate(dataset, [metric], llm=llm, show_progress=False)
    return [value for scores in result.scores for value in scores.values()]


async def _collections(class_name, options, samples, endpoint):
    from openai import AsyncOpenAI
    from ragas.llms import llm_factory
    from ragas.metrics import collections

    async with AsyncOpenAI(base_url=endpoint.url, api_key="-") as client:
        if not class_name.startswith("Tool"):
            options = options | {"llm": llm_factory("mock", client=client)}
        metric = getattr(collections, class_name)(**options)
        names = inspect.signature(metric.ascore).parameters
        return [
            (await metric.ascore(**{name: sample[name] for name in names})).value
            for sample in samples
        ]


def _ragas_fields(row, class_name):
    from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

    if not class_name.startswith(("Tool", "Agent")):
        names = {"user_input": "question", "response": "answer", "retrieved_contexts": "contexts"}
        return {"reference": row["reference"]} | {key: row[ours] for key, ours in names.items()}
    earlier, calls = _earlier_and_calls(row)
    this_turn = [{"role": "user", "text": row["question"]}, *calls]
    messages = []
    for said in [*(earlier if class_name.startswith("Agent") else ()), *this_turn]:
        if said["role"] == "tool":
            call = ToolCall(name=said["name"], args=json.loads(said["arguments"]))
            messages += [
                AIMessage(content="", tool_calls=[call]),
                ToolMessage(content=said["text"]),
            ]
        else:
            kind = HumanMessage if said["role"] == "user" else AIMessage
            messages.append(kind(content=said["text"]))
    expected = [
        ToolCall(name=call["name"], args=call["arguments"]) for call in row["expected_tools"]
    ]
    return {
        "user_input": [*messages, AIMessage(content=row["answer"])],
        "reference": row["reference"],
        "reference_tool_calls": expected,
    }


def call_deepeval(spec, class_name, rows, endpoint):
    import deepeval.metrics
    from deepeval.models import OpenAIModel
    from deepeval.models.system_one import TypeSafeModel
    from deepeval.test_case import ToolCallParams

    client = {"api_key": "-", "http_client": httpx2.Client()}
    options = _options(spec) | {"model": OpenAIModel("mock", base_url=endpoint.url, **client)}
    if "system_one_model" in options:
        options["system_one_model"] = TypeSafeModel("jev", base_url=endpoint.root, **client)
    if "evaluation_params" in options:
        options["evaluation_params"] = [ToolCallParams.INPUT_PARAMETERS]
    if class_name == "TurnFaithfulnessMetric":
        options["window_size"] = 1
    values = []
    for row in rows:
        metric = getattr(deepeval.metrics, class_name)(async_mode=False, **options)
        value = metric.measure(_deepeval_case(row, class_name), False)
        if class_name == "TurnRelevancyMetric":  # Its own score is the mean over all turns.
            value = float(metric.verdicts[-1].verdict == "yes")
        values.append(value)
    return values


def _deepeval_case(row, class_name):
    from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn

    earlier, calls = _earlier_and_calls(row)
    if class_name.startswith("Turn"):
        said = [turn for turn in earlier if turn["role"] != "tool" and "Relevancy" in class_name]
        turns = [Turn(role=turn["role"], content=turn["text"]) for turn in said]
        turns.append(Turn(role="user", content=row["question"]))
        turns.append(
            Turn(role="assistant", content=row["answer"], retrieval_context=row["contexts"])
        )
        return ConversationalTestCase(turns=turns)
    return LLMTestCase(
        input=row["question"],
        actual_output=row["answer"],
        context=row["contexts"],
        tools_called=[
            ToolCall(
                name=call["name"],
                input_parameters=json.loads(call["arguments"]),
                output=call["text"] or None,
            )
            for call in calls
        ],
        expected_tools=[
            ToolCall(name=call["name"], input_parameters=call["arguments"])
            for call in row.get("expected_tools", ())
        ],
    )
