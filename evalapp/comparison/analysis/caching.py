"""Analyses are kept by the version of their data. A large one is left to a worker."""

import io
import os
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone
from pydantic import TypeAdapter

import evalapp
import labeling
from evalapp.comparison.analysis.analysing import Analysis, analyse, load
from evalapp.comparison.analysis.figures import Figures
from evalapp.comparison.loading.bad_answers import rule_of
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.models import Cache, PinSetting, Review
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin, Score
from evalapp.judging.runs.jobs import worker_name
from evalapp.judging.runs.progress import living_workers
from labeling.annotation.models import RowState, Sampling
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

SMALL = 2500  # rows and scores together, which take a page well under a second to analyse
_KEPT = 12  # scopes for each dataset
_GRID = [one.name for one in fields(Grid)]


@dataclass(frozen=True)
class Cached:
    analysis: Analysis | None  # None until the first is done
    read: datetime | None
    is_current: bool


def latest(dataset: Dataset, scope: Scope) -> Cached:
    """The analysis of the data as it stands or, while a worker makes that, the one before."""
    if (cached := last(dataset, scope)).is_current:
        return cached
    own = (RowState.objects.filter(dataset=dataset), Score.objects.filter(dataset=dataset))
    if sum(one.order_by()[: SMALL + 1].count() for one in own) <= SMALL:
        return Cached(refresh(dataset, scope), timezone.now(), True)
    _store(dataset, scope, is_wanted=True)
    return cached


def last(dataset: Dataset, scope: Scope) -> Cached:
    """Whatever there is. It asks for nothing."""
    if (entry := _entry(dataset, scope).first()) is None:
        return Cached(None, None, False)
    return Cached(_unpack(entry, scope), entry.read, entry.version == data_version(dataset))


def stored(dataset: Dataset, scope: Scope) -> Analysis | None:
    """However old, so that a queue keeps its order while someone works through it."""
    entry = _entry(dataset, scope).first()
    return _unpack(entry, scope) if entry else None


def is_coming(dataset: Dataset, scope: Scope, since: datetime) -> bool:
    """Whether a worker has yet to deliver the data of that moment."""
    in_hand = _entry(dataset, scope).filter(Q(is_wanted=True) | ~Q(worker=""))
    return in_hand.exclude(read__gte=since).exists()


def refresh(dataset: Dataset, scope: Scope) -> Analysis:
    # The version first: what changes while the data is read then outdates the result.
    read, version = timezone.now(), data_version(dataset)
    analysis = analyse(load(dataset, scope), scope)
    _keep(dataset, analysis, read, version)
    return analysis


def current(dataset: Dataset, scope: Scope) -> tuple[Overview, Analysis]:
    """The rows as they stand and the analysis of just those, for a caller who can wait."""
    read, version = timezone.now(), data_version(dataset)
    whole = load(dataset, scope)
    entry = _entry(dataset, scope).filter(version=version).first()
    if entry and version == data_version(dataset) and (analysis := _unpack(entry, scope)):
        return whole, analysis
    analysis = analyse(whole, scope)
    _keep(dataset, analysis, read, version)
    return whole, analysis


def refresh_wanted() -> None:
    me = worker_name(os.getpid())
    busy = living_workers().exclude(name=me).values("name")
    waiting = Cache.objects.filter(Q(is_wanted=True) | ~Q(worker="")).exclude(worker__in=busy)
    for entry in waiting.select_related("dataset").defer("document", "arrays").order_by("used"):
        same = Cache.objects.filter(pk=entry.pk)
        if not same.filter(worker=entry.worker).update(worker=me, is_wanted=False):
            continue
        try:
            if entry.version != data_version(entry.dataset):
                refresh(entry.dataset, Scope(**entry.scope))
        finally:
            same.filter(worker=me).update(worker="")


def data_version(dataset: Dataset) -> str:
    rows = RowState.objects.of(dataset).aggregate(
        count=Count("pk"),
        last=Max("pk"),
        changes=Sum("revision"),
        reached=Count("pk", filter=Q(sampling=Sampling.IN_TURN)),
    )
    scores = Score.objects.filter(dataset=dataset).aggregate(
        count=Count("pk"), last=Max("pk"), priced=Count("cost")
    )
    reviews = Review.objects.filter(dataset=dataset).aggregate(count=Count("pk"), last=Max("pk"))
    # A pin is renamed when its judge is edited, or when another would have the same name.
    renamed = Pin.objects.exclude(judge_changed=False, mark="").order_by("pk")
    names = list(renamed.values_list("pk", "judge_changed", "mark"))
    rule = rule_of(dataset)
    settings = PinSetting.objects.filter(dataset=dataset).order_by("pin")
    readings = list(settings.values_list("pin", "direction", "paired_with"))
    traces = dataset.traces.aggregate(count=Count("pk"), drawn=Count("chance"))
    return digest(rows, scores, reviews, names, rule.kind, rule.bar, readings, traces)


def _entry(dataset: Dataset, scope: Scope) -> QuerySet[Cache]:
    return Cache.objects.filter(dataset=dataset, key=_key(scope))


def _keep(dataset: Dataset, analysis: Analysis, read: datetime, version: str) -> None:
    document, arrays = _adapter().dump_json(analysis.figures).decode(), _pack(analysis)
    _store(dataset, analysis.scope, version=version, read=read, document=document, arrays=arrays)


def _store(dataset: Dataset, scope: Scope, **values: object) -> None:
    values["used"] = timezone.now()
    if not _entry(dataset, scope).update(**values):
        entry = Cache(dataset=dataset, key=_key(scope), scope=asdict(scope), **values)
        Cache.objects.bulk_create([entry], ignore_conflicts=True)
        own = Cache.objects.filter(dataset=dataset).order_by("-used").values_list("pk", flat=True)
        Cache.objects.filter(pk__in=list(own[_KEPT:])).only("pk").delete()


def _key(scope: Scope) -> str:
    return digest(asdict(scope), _code())


@cache
def _code() -> str:
    """So that an upgrade never shows what an older formula found."""
    folders = (Path(package.__path__[0]) for package in (evalapp, labeling))
    sources = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    return digest([path.read_text("utf-8") for path in sources])


@cache
def _adapter() -> TypeAdapter[Figures]:
    return TypeAdapter(Figures)


def _pack(analysis: Analysis) -> bytes:
    arrays: dict[str, Any] = {}
    for number, grid in enumerate(analysis.grids):
        arrays |= {f"{number} {name}": getattr(grid, name) for name in _GRID}
        arrays |= {f"{number} rows {name}": rows for name, rows in grid.row_sets.items()}
    np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
    return packed.getvalue()


def _unpack(entry: Cache, scope: Scope) -> Analysis | None:
    if not entry.document:
        return None
    figures, arrays = _adapter().validate_json(entry.document), np.load(io.BytesIO(entry.arrays))
    grids = [Grid(*(arrays[f"{n} {name}"] for name in _GRID)) for n in range(len(figures.oracles))]
    for name in arrays.files:
        number, is_a_set, its_name = name.partition(" rows ")
        if is_a_set:
            grids[int(number)].row_sets[its_name] = arrays[name]
    return Analysis(scope, figures, grids)
