import asyncio
import warnings
from typing import Any

import ragas
from openai import OpenAI
from ragas.llms import llm_factory
from ragas.llms.base import InstructorBaseRagasLLM
from ragas.metrics import collections

from evalapp.judging.metrics import Metric
from evalapp.judging.trace import JudgeVerdict, Trace
from labeling.oracle.steps import Verdict

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from ragas.metrics import Faithfulness as LegacyFaithfulness

_STEPS = {"StatementGeneratorOutput": "claims", "NLIStatementOutput": "verdicts"}
_NEVER = 10**7  # seconds; the recorder keeps the deadlines

warnings.filterwarnings("ignore", r"a?evaluate\(\) is deprecated", DeprecationWarning)


def faithfulness(trace: Trace, metric: Metric, options: dict[str, Any]) -> float:
    scorer = collections.Faithfulness(llm=_Judge(trace, metric), **options)
    return float(asyncio.run(scorer.ascore(**_fields(trace))).value)


def legacy_faithfulness(trace: Trace, metric: Metric, options: dict[str, Any]) -> float:
    scorer = LegacyFaithfulness(**options)
    result = ragas.evaluate(
        ragas.EvaluationDataset.from_list([_fields(trace)]),
        [scorer],
        llm=_Judge(trace, metric),
        run_config=ragas.RunConfig(timeout=_NEVER),
        raise_exceptions=False,
        show_progress=False,
        allow_nest_asyncio=False,
    )
    return float(result.scores[0][scorer.name])


def _fields(trace: Trace) -> dict[str, Any]:
    case = trace.case
    return {
        "user_input": case.question,
        "response": case.answer,
        "retrieved_contexts": case.contexts,
    }


class _Judge(InstructorBaseRagasLLM):
    is_async = False

    def __init__(self, trace: Trace, metric: Metric) -> None:
        self.trace = trace
        if trace.endpoint:
            client = OpenAI(**trace.recorder.client_arguments(), max_retries=0)
            self.inner = llm_factory(
                trace.endpoint.model, provider="openai", client=client, **metric.family.sampling
            )

    def generate(self, prompt: str, response_model: Any) -> Any:
        step, findings = _STEPS[response_model.__name__], self.trace.findings
        with self.trace.step(step):
            if self.trace.endpoint:
                reply = self.inner.generate(prompt, response_model)
            else:
                reply = response_model(statements=self._local(step))
        if step == "claims":
            findings.claims = reply.statements
        else:
            findings.verdicts = [
                JudgeVerdict(str(one.verdict), one.reason, one.statement)
                for one in reply.statements
            ]
        return reply

    async def agenerate(self, prompt: str, response_model: Any) -> Any:
        # Blocking is harmless: each measurement has a thread and an event loop to itself.
        return self.generate(prompt, response_model)

    def _local(self, step: str) -> list[Any]:
        if step == "claims":
            return self.trace.local_claims()
        return [
            {"statement": claim, "reason": reason, "verdict": int(verdict == Verdict.SUPPORTED)}
            for claim, (verdict, reason, _) in self.trace.local_verdicts()
        ]
