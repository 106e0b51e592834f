"""Works out a window's figures: for all of it, and for each period, RAG version and slice.

A "place" is the index of a trace in the sample's lists and arrays.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
from django.db.models import Count

from evalapp.production.trend.agreement import Agreement, measure_agreements
from evalapp.production.trend.sample import PinScores, TraceSample, load_sample
from evalapp.production.trend.window import Window
from evalapp.stats.figure import Figure, Floats, Ints, known, rate_difference, rate_of
from evalapp.stats.weighted import weighted_mean

MAX_SLICES = 60


@dataclass
class Cell:
    """One pin on one group of traces. The fields are keys of `evalapp trend --json`."""

    mean: Figure
    failed: Figure  # of the traces that it has tried
    unscored: int  # sampled, and not tried
    waiting: int  # for a reference
    cost: float | None
    change: Figure | None = None  # from the RAG version before


@dataclass
class Group:
    """The figures of a period, a RAG version, a slice, or the whole window."""

    name: str
    traces: int | None  # sampled or not. It is None for a slice, as only the sample's text is read.
    sampled: int
    answered: Figure  # the share that does not decline
    cells: list[Cell]  # by pin
    query: dict[str, str] = field(default_factory=dict)  # the parameters that select this group
    period: int = 0  # for a period its number, and for a RAG version that of its first period


@dataclass
class Trend:
    window: Window
    sample: TraceSample
    overall: Group
    periods: list[Group]
    versions: list[Group]  # in the order in which they came
    slices: list[Group]
    agreements: list[Agreement]  # by pin


def compute_trend(window: Window) -> Trend:
    sample = load_sample(window)
    by_period, by_version = _count_traces(window)
    overall = _summarise_group(sample, "All", range(len(sample.traces)))
    periods = _period_groups(window, sample, by_period)
    versions = _version_groups(window, sample)
    if not window.slice:
        overall.traces = by_period.total()
        for group in periods:
            group.traces = by_period[group.period]
        for group in versions:
            group.traces = by_version[group.name]
    pins = [scores.pin for scores in sample.pins]
    return Trend(
        window=window,
        sample=sample,
        overall=overall,
        periods=periods,
        versions=versions,
        slices=_slice_groups(sample),
        agreements=measure_agreements(window, pins, {trace.row_id for trace in sample.traces}),
    )


def _count_traces(window: Window) -> tuple[Counter[int], Counter[str]]:
    """All traces, sampled or not, by period and by RAG version. A slice's cannot be counted."""
    by_period = Counter[int]()
    by_version = Counter[str]()
    if window.slice:
        return by_period, by_version
    for period in range(window.period_count):
        during = window.traces().filter(
            started__gte=window.start_of(period), started__lt=window.start_of(period + 1)
        )
        for version, count in during.values_list("row__rag_version").annotate(Count("pk")):
            by_period[period] += count
            by_version[version] += count
    return by_period, by_version


def _period_groups(window: Window, sample: TraceSample, with_traces: Iterable[int]) -> list[Group]:
    """A period that has traces is listed even if none of them was sampled."""
    places: dict[int, list[int]] = defaultdict(list)
    for place, trace in enumerate(sample.traces):
        places[window.period_of(trace.started)].append(place)
    groups = []
    for period in sorted({*places, *with_traces}):
        start = window.start_of(period)
        last_moment = min(window.start_of(period + 1), window.end) - timedelta.resolution
        name = f"{start:%Y-%m-%d %H:%M}" if window.unit == "hour" else f"{start:%Y-%m-%d}"
        days = {"since": str(start.date()), "until": str(last_moment.date())}
        groups.append(_summarise_group(sample, name, places[period], period, **days))
    return groups


def _version_groups(window: Window, sample: TraceSample) -> list[Group]:
    places_by_version = defaultdict(list)
    for place, trace in enumerate(sample.traces):
        places_by_version[trace.rag_version].append(place)
    groups = []
    for version, places in places_by_version.items():
        first_period = window.period_of(sample.traces[places[0]].started)
        groups.append(_summarise_group(sample, version, places, first_period, rag_version=version))
    for before, after in pairwise(groups):
        for old, new in zip(before.cells, after.cells, strict=True):
            new.change = rate_difference(new.mean, old.mean)
    return groups


def _slice_groups(sample: TraceSample) -> list[Group]:
    """The largest slices, with the tags first. RAG versions have a table of their own."""
    places = defaultdict(list)
    for place, slices_of_trace in enumerate(sample.slices):
        for slice_ in slices_of_trace:
            if slice_.kind != "version":
                places[slice_].append(place)
    largest = sorted(places, key=lambda slice_: -len(places[slice_]))[:MAX_SLICES]
    largest.sort(key=lambda slice_: (slice_.kind != "tag", slice_.name))
    return [
        _summarise_group(sample, f"{slice_.by}: {slice_.words}", places[slice_], slice=slice_.key)
        for slice_ in largest
    ]


def _summarise_group(
    sample: TraceSample, name: str, places: Sequence[int], period: int = 0, **query: str
) -> Group:
    index = np.array(places, int)
    return Group(
        name=name,
        traces=None,
        sampled=len(places),
        answered=_mean(sample, index, sample.answered[index], "none is sampled"),
        cells=[_summarise_pin(sample, scores, index) for scores in sample.pins],
        query=query,
        period=period,
    )


def _mean(sample: TraceSample, index: Ints, values: Floats, why: str) -> Figure:
    """Hour by hour most cells lack an interval, so their reason is kept short."""
    mean = weighted_mean(values, sample.weights[index], why, sample.conversations[index])
    return replace(mean, why="too few for an interval") if mean.n and mean.why else mean


def _summarise_pin(sample: TraceSample, scores: PinScores, index: Ints) -> Cell:
    values = scores.values[index]
    usable = int(known(values).sum())
    failed = int(scores.failed[index].sum())
    waiting = int(scores.waiting[index].sum())
    cost = float(scores.costs[index].sum())
    return Cell(
        mean=_mean(sample, index, values, "no usable score"),
        failed=rate_of(failed, usable + failed, "nothing was tried"),
        unscored=len(index) - usable - failed - waiting,
        waiting=waiting,
        cost=None if np.isnan(cost) else cost,
    )
