"""A window's sampled traces with their weights, and each pin's latest score on them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from evalapp.comparison.loading.declining import declines, found_no_claim
from evalapp.comparison.loading.labels import RowLabels, load_labels
from evalapp.comparison.loading.traits import Slice, Traits, load_traits
from evalapp.comparison.loading.weights import trace_weight
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import latest_scores
from evalapp.production.trend.window import Window
from evalapp.stats.figure import Floats, Mask
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset, Row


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
    declining = _declining(window.dataset, traces, traits, pins)
    return Sample(
        traces=traces,
        weights=np.array([trace_weight(trace.chance) for trace in traces], float),
        slices=[traits[trace.row_id].slices for trace in traces],
        answers=np.array([trace.row_id not in declining for trace in traces], float),
        pins=pins,
    )


def _declining(
    dataset: Dataset, traces: list[Sampled], traits: dict[int, Traits], pins: list[Scores]
) -> set[int]:
    without_claims = {
        trace.row_id
        for scores in pins
        for trace, outcome in zip(traces, scores.outcomes, strict=True)
        if found_no_claim(scores.pin, outcome)
    }
    row_ids = {trace.row_id for trace in traces}
    labelled = RowState.objects.of(dataset).filter(is_blank=False).values_list("pk", "verdicts")
    labels = load_labels(dataset, {pk: verdicts for pk, verdicts in labelled if pk in row_ids})
    no_labels = RowLabels({}, {})
    return {
        pk
        for pk in row_ids
        if declines(labels.get(pk, no_labels), traits[pk].sounds_declining, pk in without_claims)
    }


def _scores(traces: list[Sampled]) -> list[Scores]:
    first: dict[int, int] = {}  # the trace that a row's cost goes to
    for place, trace in enumerate(traces):
        first.setdefault(trace.row_id, place)
    latest: dict[int, dict[int, tuple[str, float | None, bool]]] = defaultdict(dict)
    costs: dict[int, Floats] = defaultdict(lambda: np.zeros(len(traces)))
    referenced: set[int] = set()
    for batch in in_batches(first):
        with_one = Row.objects.filter(pk__in=batch).exclude(reference="")
        referenced.update(with_one.values_list("pk", flat=True))
        scores = Score.objects.filter(row__in=batch, gold="")
        for pin_id, of_pin in latest_scores(
            scores, "outcome", "value", "reference_version"
        ).items():
            for pk, (outcome, value, version) in of_pin.items():
                waits = version is not None and pk not in referenced
                latest[pin_id][pk] = outcome, value if outcome == Outcome.SCORED else None, waits
        attempts = scores.values_list("pin", "row", "created", "cost", "input_tokens")
        for pin_id, pk, created, cost, tokens in attempts:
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
