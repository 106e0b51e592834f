"""Whether each pin responds to the control rows as it should."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.disagreements.matching import PASSES
from evalapp.comparison.loading.grid import gaps
from evalapp.comparison.models import Control
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import latest_scores
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import Figure, known, only
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, context_precision

STILL = 0.05  # a mean move of no more than this, beyond the pin's noise, is none
STAY, MOVE, FALL = "stay", "move", "fall by half or more"


@dataclass(frozen=True)
class Response:
    pin: str
    name: str
    control: str
    should: str
    before: Figure
    after: Figure
    moved: Figure  # the mean distance, row by row
    unusable: int  # controls left out, since one of their two scores is
    responds: bool | None  # None while the interval allows either answer

    @property
    def words(self) -> str:
        return str(Control.Kind(self.control).label)


class _Scored(NamedTuple):
    value: float | None  # None unless usable
    chunk_verdicts: list[dict[str, str]] | None

    @property
    def can_move(self) -> bool:
        """By the pin's own verdicts. With all chunks useful, no order changes the precision."""
        own = [
            "relevant" if PASSES.get(one["verdict"]) else "" for one in self.chunk_verdicts or ()
        ]
        return not own or context_precision(own) != context_precision(own[::-1])


class _Trial(NamedTuple):
    question: str
    before: _Scored
    after: _Scored


def expected(pin: Pin, kind: str) -> str | None:
    """Nothing, of a metric that reads no chunks or that mixes several questions."""
    metric = pin.metric
    if not metric or "contexts" not in metric.needs:
        return None
    if metric.oracle == Oracle.RATING and "answer" in metric.needs:
        return None
    if kind == Control.Kind.SWAPPED:
        return FALL
    return MOVE if metric.oracle == Oracle.CONTEXT_PRECISION else STAY


def responses(dataset: Dataset, analysis: Analysis) -> list[Response]:
    controls = Control.objects.filter(dataset=dataset).order_by("pk")
    either = Q(row__in=controls.values("row")) | Q(row__in=controls.values("source"))
    columns = ("outcome", "value", "transcript__findings__chunk_verdicts")
    latest: dict[int, dict[int, _Scored]] = defaultdict(dict)
    for pin_id, of_pin in latest_scores(Score.objects.filter(either), *columns).items():
        for row_id, (outcome, value, chunks) in of_pin.items():
            latest[pin_id][row_id] = _Scored(value if outcome == Outcome.SCORED else None, chunks)
    trials: dict[tuple[int, str], list[_Trial]] = defaultdict(list)
    listed = controls.values_list("kind", "source", "row", "source__question_digest")
    for kind, source, row, question in listed:
        for pin_id, own in latest.items():
            if source in own and row in own:
                trials[pin_id, kind].append(_Trial(question, own[source], own[row]))
    figures = (one for found in analysis.figures.oracles for one in found.pins)
    noises = {one.pin: one.noise.distance.value or 0 for one in figures if one.noise}
    return [
        _response(pin, kind, should, trials[pin.pk, kind], noises.get(pin.short, 0))
        for pin in Pin.objects.filter(pk__in=latest).order_by("pk")
        for kind in Control.Kind.values
        if (should := expected(pin, kind)) and trials[pin.pk, kind]
    ]


def _response(pin: Pin, kind: str, should: str, trials: list[_Trial], noise: float) -> Response:
    trials = [one for one in trials if should != MOVE or one.before.can_move]
    questions = np.unique([one.question for one in trials], return_inverse=True)[1]
    before = np.array([one.before.value for one in trials], np.float64)
    after = np.array([one.after.value for one in trials], np.float64)
    both = known(before, after)
    columns = only(both, np.array([before, after, abs(gaps(after, before)), after - before / 2]))
    old, new, moved, over_half = means(questions, *columns, why="no row can show it")
    side = -over_half.sign if should == FALL else moved.side_of(STILL + noise)
    responds = None if side == 0 else (side > 0) != (should == STAY)
    return Response(
        pin.short, pin.name, kind, should, old, new, moved, int((~both).sum()), responds
    )
