"""Faithfulness with Vectara's classifier in the place of the judge's verdict step."""

from copy import copy
from functools import cache
from typing import Any

import ragas.metrics

from evalapp.judging.environment import importing
from evalapp.judging.findings import JudgeVerdict
from evalapp.judging.frameworks.ragas_metrics import evaluate
from evalapp.judging.local.loading import cannot_load, one_at_a_time
from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.trace import Trace
from evalapp.judging.waiting import waits_for

MODEL = "vectara/hallucination_evaluation_model"


def faithfulness(trace: Trace, metric: Metric, options: dict[str, Any]) -> float:
    waits_for(f"{MODEL} to load, and the first time to download")
    with importing:
        scorer = copy(_loaded(options["device"]))
    scorer.batch_size = options["batch_size"]
    scorer.nli_classifier = _Classifier(trace, scorer.nli_classifier)
    return evaluate(scorer, trace, metric)


@cache
def _loaded(device: str) -> Any:
    """Ragas loads the model whenever the metric is built."""
    try:
        return ragas.metrics.FaithfulnesswithHHEM(device=device)
    except Exception as error:
        raise cannot_load(MODEL, error) from error


class _Classifier:
    """Keeps the verdicts, which Ragas does not."""

    def __init__(self, trace: Trace, model: Any) -> None:
        self.trace, self.model = trace, model

    def predict(self, pairs: list[tuple[str, str]]) -> Any:
        findings, claims = self.trace.findings, [claim for _, claim in pairs]
        waits_for("HHEM")
        with self.trace.step("verdicts", helped=True) as call, one_at_a_time:
            scores = self.model.predict(pairs)
            # Ragas takes the latest revision, so a new one must show as another model.
            name = f"{MODEL}@{self.model.config._commit_hash}"
            reply = {"model": name, "scores": scores.tolist()}
            call.note({"request": {"claims": claims}, "reply": reply})
        findings.verdicts = (findings.verdicts or []) + [
            JudgeVerdict(str(round(score)), f"HHEM gives it {score:.2f}.", claim)
            for claim, score in zip(claims, scores.tolist(), strict=False)
        ]
        return scores
