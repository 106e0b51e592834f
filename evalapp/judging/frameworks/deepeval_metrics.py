from typing import Any

from deepeval.metrics import FaithfulnessMetric
from deepeval.models import DeepEvalBaseLLM, OpenAIModel
from deepeval.test_case import LLMTestCase

from evalapp.judging.metrics import Metric
from evalapp.judging.trace import JudgeVerdict, Trace
from labeling.oracle.steps import Verdict

# Each step's reply has one field, named as the step is here.
_STEPS = {
    "Truths": "truths",
    "Claims": "claims",
    "Verdicts": "verdicts",
    "FaithfulnessScoreReason": "reason",
}
_WORDS = {Verdict.SUPPORTED: "yes", Verdict.UNSUPPORTED: "borderline", Verdict.CONTRADICTED: "no"}


def faithfulness(trace: Trace, metric: Metric, options: dict[str, Any]) -> float:
    options = metric.options(**options).model_dump()
    scorer = FaithfulnessMetric(model=_Judge(trace, metric), async_mode=False, **options)
    case = LLMTestCase(
        input=_plain(trace.case.question),
        actual_output=_plain(trace.case.answer),
        retrieval_context=[_plain(chunk) for chunk in trace.case.contexts],
    )
    return float(scorer.measure(case, _show_indicator=False))


def _plain(text: str) -> str:
    """DeepEval reads the file or URL named in `[DEEPEVAL:IMAGE:…]` and sends it to the judge."""
    return text.replace("[DEEPEVAL:", "[DEEPEVAL :")


class _Judge(DeepEvalBaseLLM):
    def __init__(self, trace: Trace, metric: Metric) -> None:
        self.trace = trace
        if trace.endpoint:
            self.inner = OpenAIModel(
                model=trace.endpoint.model,
                **trace.recorder.client_arguments(),
                **metric.family.sampling,
            )
        super().__init__(trace.endpoint.model if trace.endpoint else "local")

    def load_model(self) -> "_Judge":
        return self

    def get_model_name(self) -> str:
        return str(self.name)

    def generate(self, prompt: str, schema: Any = None) -> Any:
        if schema is None:
            # DeepEval swallows a TypeError and asks again without the schema.
            raise self.trace.failure or TypeError("A step was asked without its schema.")
        step = _STEPS[schema.__name__]
        with self.trace.step(step):
            if self.trace.endpoint:
                # Claims and truths come from the judge, so they need the same care as the row.
                reply, _cost = self.inner.generate(_plain(prompt), schema=schema)
            else:
                reply = schema(**{step: self._local(step)})
            found = getattr(reply, step)
        if step == "verdicts":
            found = [JudgeVerdict(one["verdict"], one["reason"]) for one in _as_json(found)]
        setattr(self.trace.findings, step, found)
        return reply

    async def a_generate(self, prompt: str, schema: Any = None) -> Any:
        return self.generate(prompt, schema)

    def _local(self, step: str) -> Any:
        match step:
            case "truths":
                return self.trace.local_truths()
            case "claims":
                return self.trace.local_claims()
            case "verdicts":
                judged = self.trace.local_verdicts()
                return [{"verdict": _WORDS[one.verdict], "reason": one.reason} for _, one in judged]
        return ""


def _as_json(models: list[Any]) -> list[dict[str, Any]]:
    return [model.model_dump(mode="json") for model in models]
