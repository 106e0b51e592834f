"""A window's sampled traces with their weights, and each pin's latest score on them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from evalapp.comparison.inference.figures import Floats, Mask
from evalapp.comparison.traits import Slice, load_traits
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.reusing import CURRENT
from evalapp.production.trend.window import Window
from labeling.annotation.ledger import in_batches
from labeling.datasets.models import Row


class Sampled(NamedTuple):
    row_id: int
    started: datetime
    finished: datetime
    rag_version: str
    chance: float | None


@dataclass
class Scores:
    """One pin's. Each array has a place for each sampled trace."""

    pin: Pin
    values: Floats  # NaN unless it is usable
    outcomes: list[str]  # empty where there is no score
    failed: Mask
    waiting: Mask  # for a reference
    costs: Floats  # NaN if it is unknown


@dataclass
class Sample:
    traces: list[Sampled]  # the oldest first
    weights: Floats
    slices: list[list[Slice]]
    answers: Floats  # 1, or 0 where it declines
    pins: list[Scores]


def load_sample(window: Window) -> Sample:
    columns = ("row", "started", "finished", "row__rag_version", "chance")
    listed = window.traces().filter(is_sampled=True).order_by("started").values_list(*columns)
    traces = list(map(Sampled._make, listed.iterator(10_000)))
    traits = load_traits({one.row_id for one in traces})
    if window.slice:
        inside = {pk for pk, of in traits.items() if any(s.key == window.slice for s in of.slices)}
        traces = [one for one in traces if one.row_id in inside]
    pins = _scores(traces)
    # As in the comparison, an answer in which a judge finds no claim has declined.
    silent = {n for of in pins for n, one in enumerate(of.outcomes) if one == Outcome.NO_CLAIMS}
    declines = [n in silent or traits[one.row_id].sounds_declining for n, one in enumerate(traces)]
    weights = 1 / np.array([one.chance or 1 for one in traces], float)
    slices = [traits[one.row_id].slices for one in traces]
    return Sample(traces, weights, slices, 1 - np.array(declines, float), pins)


def _scores(traces: list[Sampled]) -> list[Scores]:
    first: dict[int, int] = {}  # the trace that a row's cost goes to
    for place, trace in enumerate(traces):
        first.setdefault(trace.row_id, place)
    latest: dict[int, dict[int, tuple[str, float | None, bool]]] = defaultdict(dict)
    costs: dict[int, Floats] = defaultdict(lambda: np.zeros(len(traces)))
    referenced: set[int] = set()
    columns = ("pin", "row", "outcome", "value", "reference_version", "created")
    for batch in in_batches(first):
        with_one = Row.objects.filter(pk__in=batch).exclude(reference="")
        referenced.update(with_one.values_list("pk", flat=True))
        scores = Score.objects.filter(CURRENT, row__in=batch, gold="")
        listed = scores.values_list(*columns, "cost", "input_tokens")
        for pin_id, pk, outcome, value, version, created, cost, tokens in listed:
            waits = version is not None and pk not in referenced
            latest[pin_id][pk] = outcome, value if outcome == Outcome.SCORED else None, waits
            # What was paid before the trace came belongs to an earlier one.
            if created >= traces[first[pk]].finished and tokens != 0:
                costs[pin_id][first[pk]] += np.nan if cost is None else cost
    found = []
    for pin in Pin.objects.filter(pk__in=latest).order_by("pk"):
        own = [latest[pin.pk].get(one.row_id, ("", None, False)) for one in traces]
        outcomes = [outcome for outcome, _, _ in own]
        values = np.array([value for _, value, _ in own], float)
        waiting = np.array([waits for _, _, waits in own], bool)
        failed = np.array(list(map(bool, outcomes))) & np.isnan(values) & ~waiting
        found.append(Scores(pin, values, outcomes, failed, waiting, costs[pin.pk]))
    return found
