"""Puts a score's stored replies through the framework again. No judge is asked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalapp.judging.endpoints.endpoint import Endpoint
from evalapp.judging.endpoints.stored import playback
from evalapp.judging.measurement import environment
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.measurement.measuring import Measurement, measure
from evalapp.judging.measurement.recording import Trace
from evalapp.judging.metrics.declaration import Helper
from evalapp.judging.models import Judge, Score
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
        was, now = (
            (one.returned, one.outcome, one.value and round(one.value, 9))
            for one in (self.score, self.measured)
        )
        return was == now


def replay_all(dataset: Dataset, row_ids: list[int]) -> Iterator[Replay]:
    """The latest ordinary and gold score of each pin on each row."""
    environment.seal()
    for batch in in_batches(row_ids):
        scores = Score.objects.filter(dataset=dataset, row__in=batch)
        latest = scores.filter(pk__in=latest_ids(scores) + latest_ids(scores, gold=True))
        for score in latest.select_related("row", "pin", "transcript"):
            if score.pin.metric and score.transcript and score.transcript.exchanges:
                yield Replay(score, replay(score))


def replay(score: Score) -> Measurement:
    """A local model has no replies to store in its place, so it is run again."""
    pin, transcript = score.pin, score.transcript
    assert pin.metric and transcript
    stored = playback(transcript.exchanges)

    def endpoint(model: dict[str, Any] | None) -> Endpoint | None:
        if model is None or model.get("kind") == Judge.Kind.LOCAL:
            return None
        unwraps = bool(model.get("unwrap_fences"))
        return Endpoint(_NOWHERE, str(model.get("model")), unwraps_fences=unwraps, stored=stored)

    helper = next((pin.definition[one] for one in Helper if one in pin.definition), None)
    trace = Trace(case_of(score.row), endpoint(pin.definition["judge"]), endpoint(helper))
    trace.prompts = pin.prompts
    if score.gold:
        given = ("claims", "reference_claims", "truths")
        trace.gold = Findings(**{name: transcript.findings.get(name) for name in given})
    return measure(pin.metric, pin.options, trace)
