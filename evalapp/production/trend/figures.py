"""The figures of a window: for all of it, and for each period, RAG version and slice."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np
from django.db.models import Count

from evalapp.production.trend.agreement import Agreement, agreements
from evalapp.production.trend.sample import Sample, Scores, load_sample
from evalapp.production.trend.window import Window
from evalapp.stats.figure import Figure, Floats, Ints, known, rate_difference, rate_of
from evalapp.stats.weighted import weighted_mean

MAX_SLICES = 60
Key = TypeVar("Key", bound=Hashable)


@dataclass
class Cell:
    """One pin on one group of traces."""

    mean: Figure
    failed: Figure  # of the traces that it has tried
    unscored: int  # sampled, and not tried
    waiting: int  # for a reference
    cost: float | None
    change: Figure | None = None  # from the RAG version before


@dataclass
class Group:
    name: str
    traces: int | None  # unknown for a slice, since only the sample's text is read
    sampled: int
    answered: Figure
    cells: list[Cell]  # by pin
    asked: dict[str, str] = field(default_factory=dict)  # what narrows the window to it
    period: int = 0  # in which it begins


@dataclass
class Trend:
    window: Window
    sample: Sample
    whole: Group
    periods: list[Group]
    versions: list[Group]  # in the order in which they came
    slices: list[Group]
    agreements: list[Agreement]  # by pin


def trend(window: Window) -> Trend:
    sample = load_sample(window)
    traces, arrived = sample.traces, _arrived(window)

    def group(name: str, key: Hashable, places: Sequence[int], **asked: str) -> Group:
        index = np.array(places, int)
        answered = _mean(sample.answers[index], sample.weights[index], "none is sampled")
        cells = [_cell(sample, scores, index) for scores in sample.pins]
        first = window.period_of(traces[places[0]].started) if places else 0
        count = None if window.slice or key is None else arrived[key]
        return Group(name, count, len(places), answered, cells, asked, first)

    by_period = _places([window.period_of(one.started)] for one in traces)
    periods = []
    for period in sorted({*by_period, *(key for key in arrived if isinstance(key, int))}):
        start = window.start_of(period)
        last = min(window.start_of(period + 1), window.end) - window.step.resolution
        name = f"{start:%Y-%m-%d %H:%M}" if window.unit == "hour" else f"{start:%Y-%m-%d}"
        days = {"since": str(start.date()), "until": str(last.date())}
        periods.append(group(name, period, by_period.get(period, []), **days))
        periods[-1].period = period
    by_version = _places([one.rag_version] for one in traces)
    versions = [group(name, name, own, rag_version=name) for name, own in by_version.items()]
    for before, version in pairwise(versions):
        for old, new in zip(before.cells, version.cells, strict=True):
            new.change = rate_difference(new.mean, old.mean)
    by_slice = _places([one for one in own if one.kind != "version"] for own in sample.slices)
    largest = sorted(by_slice, key=lambda one: -len(by_slice[one]))[:MAX_SLICES]
    slices = [
        group(f"{one.by}: {one.words}", None, by_slice[one], slice=one.key)
        for one in sorted(largest, key=lambda one: (one.kind != "tag", one.name))
    ]
    rows, pins = {one.row_id for one in traces}, [one.pin for one in sample.pins]
    whole = group("All", (), range(len(traces)))
    return Trend(window, sample, whole, periods, versions, slices, agreements(window, pins, rows))


def _places(keys_of_each: Iterable[Iterable[Key]]) -> dict[Key, list[int]]:
    places = defaultdict(list)
    for place, keys in enumerate(keys_of_each):
        for key in keys:
            places[key].append(place)
    return places


def _arrived(window: Window) -> Counter[Hashable]:
    """Traces, sampled or not: by period, by RAG version, and under `()` all of them."""
    arrived: Counter[Hashable] = Counter()
    if window.slice:
        return arrived
    for period in range(window.periods):
        during = {
            "started__gte": window.start_of(period),
            "started__lt": window.start_of(period + 1),
        }
        counts = (
            window.traces().filter(**during).values_list("row__rag_version").annotate(Count("pk"))
        )
        for version, count in counts:
            arrived.update(dict.fromkeys((period, version, ()), count))
    return arrived


def _mean(values: Floats, weights: Floats, why: str) -> Figure:
    """Hour by hour most cells lack an interval, so their reason is kept short."""
    mean = weighted_mean(values, weights, why)
    return replace(mean, why="too few for an interval") if mean.n and mean.why else mean


def _cell(sample: Sample, scores: Scores, index: Ints) -> Cell:
    values, cost = scores.values[index], float(scores.costs[index].sum())
    usable, failed, waiting = (
        int(mask.sum()) for mask in (known(values), scores.failed[index], scores.waiting[index])
    )
    return Cell(
        _mean(values, sample.weights[index], "no usable score"),
        rate_of(failed, usable + failed, "nothing was tried"),
        len(index) - usable - failed - waiting,
        waiting,
        None if np.isnan(cost) else cost,
    )
