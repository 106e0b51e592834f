"""Puts a score's stored replies through the framework again. No judge is asked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.stored import answer_from_exchanges
from evalapp.judging.measurement import environment
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.measurement.measuring import Measurement, measure
from evalapp.judging.measurement.recording import Recorder
from evalapp.judging.metrics.declaration import Helper
from evalapp.judging.models import Judge, Score
from evalapp.judging.pins.defining import has_another_local_judge
from evalapp.judging.runs.scoring import case_of
from evalapp.judging.scores.latest import latest_ids
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Dataset

_NOWHERE = "http://replay.invalid"


class Replay(NamedTuple):
    score: Score
    measured: Measurement

    @property
    def is_same(self) -> bool:
        return _comparable(self.score) == _comparable(self.measured)


def _comparable(result: Score | Measurement) -> tuple[str, str, float | None]:
    return result.returned, result.outcome, result.value and round(result.value, 9)


def replay_all(dataset: Dataset, row_ids: list[int]) -> Iterator[Replay]:
    """Replays the latest ordinary and gold score of each pin on each row."""
    environment.seal()
    for batch in in_batches(row_ids):
        scores = Score.objects.filter(dataset=dataset, row__in=batch)
        latest = scores.filter(pk__in=latest_ids(scores) + latest_ids(scores, gold=True))
        for score in latest.select_related("row", "pin", "transcript"):
            has_replies = score.pin.metric and score.transcript and score.transcript.exchanges
            if has_replies and not has_another_local_judge(score.pin):
                yield Replay(score, replay(score))


def replay(score: Score) -> Measurement:
    """Only endpoints are replaced by their stored replies. A local model is run again."""
    pin = score.pin
    transcript = score.transcript
    assert pin.metric and transcript
    stored = answer_from_exchanges(transcript.exchanges)

    def endpoint(model: dict[str, Any] | None) -> Endpoint | None:
        if model is None or model.get("kind") == Judge.Kind.LOCAL:
            return None
        unwraps = bool(model.get("unwrap_fences"))
        return Endpoint(
            _NOWHERE, str(model.get("model")), unwraps_fences=unwraps, stored_reply=stored
        )

    helper = next((pin.definition[kind] for kind in Helper if kind in pin.definition), None)
    recorder = Recorder(
        case_of(score.row, pin), endpoint(pin.definition["judge"]), endpoint(helper)
    )
    recorder.prompts = pin.prompts
    if score.gold:
        recorder.gold = Findings(
            claims=transcript.findings.get("claims"),
            reference_claims=transcript.findings.get("reference_claims"),
            truths=transcript.findings.get("truths"),
        )
    return measure(pin.metric, pin.options, recorder)
