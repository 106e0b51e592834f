"""Caches analyses by the version of their data, and leaves large ones to a worker.

A caller whose scope names a snapshot is inside `as_of`, as every page of a snapshot is.
"""

import io
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

import evalapp
import labeling
from evalapp.comparison.analysis.analysing import Analysis, analyse, load_overview
from evalapp.comparison.analysis.figures import Figures
from evalapp.comparison.deciding.aims import aims_of
from evalapp.comparison.declines.phrases import phrases_of
from evalapp.comparison.loading.bad_answers import rule_of
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.models import Cache, PinSetting, Review
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin, Score
from evalapp.judging.runs.jobs import worker_name
from evalapp.judging.runs.progress import living_workers
from evalapp.snapshots.reading import as_of, shown_snapshot
from evalapp.work.leases import claim
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import digest

SMALL = 2500  # rows and scores together, which take a page well under a second to analyse
_SCOPES_KEPT = 12  # for each dataset
_GRID_ARRAYS = [field.name for field in fields(Grid)]
_PENDING = Q(is_wanted=True) | ~Q(worker="")


@dataclass(frozen=True)
class Cached:
    analysis: Analysis | None  # None until the first is done
    read: datetime | None  # when its data was read
    is_current: bool


def get_or_request(dataset: Dataset, scope: Scope) -> Cached:
    """The analysis of the data as it stands or, while a worker makes that, the previous one."""
    if (cached := look_up(dataset, scope)).is_current:
        return cached
    tables = (RowState.objects.filter(dataset=dataset), Score.objects.filter(dataset=dataset))
    if sum(table.order_by()[: SMALL + 1].count() for table in tables) <= SMALL:
        return Cached(refresh(dataset, scope), timezone.now(), True)
    _upsert(dataset, scope, is_wanted=True)
    return cached


def look_up(dataset: Dataset, scope: Scope) -> Cached:
    """The cached analysis, current or not. Unlike `get_or_request`, it never starts a new one."""
    if (entry := _entry(dataset, scope).first()) is None:
        return Cached(None, None, False)
    return Cached(_unpack(entry, scope), entry.read, entry.version == data_version(dataset))


def stored_analysis(dataset: Dataset, scope: Scope) -> Analysis | None:
    """The cached analysis however old, so that a queue keeps its order during a review."""
    entry = _entry(dataset, scope).first()
    return _unpack(entry, scope) if entry else None


def is_coming(dataset: Dataset, scope: Scope, since: datetime) -> bool:
    """Whether a worker has yet to deliver an analysis of the data as it was at `since`."""
    return _entry(dataset, scope).filter(_PENDING).exclude(read__gte=since).exists()


def refresh(dataset: Dataset, scope: Scope) -> Analysis:
    # The version is taken first, so that a change during the analysis outdates the result.
    read, version = timezone.now(), data_version(dataset)
    analysis = analyse(load_overview(dataset, scope), scope)
    _save_analysis(dataset, analysis, read, version)
    return analysis


def load_and_analyse(dataset: Dataset, scope: Scope) -> tuple[Overview, Analysis]:
    """The rows as they stand and the analysis of just those, for a caller who can wait."""
    read, version = timezone.now(), data_version(dataset)
    overview = load_overview(dataset, scope)
    entry = _entry(dataset, scope).filter(version=version).first()
    if entry and version == data_version(dataset) and (analysis := _unpack(entry, scope)):
        return overview, analysis
    analysis = analyse(overview, scope)
    _save_analysis(dataset, analysis, read, version)
    return overview, analysis


def refresh_wanted() -> None:
    """A worker's chore: makes the analyses that pages want, or that a dead worker left."""
    worker = worker_name(os.getpid())
    other_workers = living_workers().exclude(name=worker).values("name")
    waiting = Cache.objects.filter(_PENDING).exclude(worker__in=other_workers)
    for entry in waiting.select_related("dataset").defer("document", "arrays").order_by("used"):
        this_entry = Cache.objects.filter(pk=entry.pk)
        if not claim(this_entry.filter(worker=entry.worker), worker=worker, is_wanted=False):
            continue
        scope = Scope(**entry.scope)
        try:
            # The scope's snapshot, RAG version or slice may be gone, which the page will then say.
            with suppress(InputError), as_of(entry.dataset, scope.snapshot) as dataset:
                if entry.version != data_version(dataset):
                    refresh(dataset, scope)
        finally:
            this_entry.filter(worker=worker).update(worker="")


def data_version(dataset: Dataset) -> str:
    """A digest that changes whenever anything that an analysis reads does."""
    if snapshot := shown_snapshot():
        return digest("snapshot", snapshot.pk)
    rows = LabelSource(dataset).version()
    scores = Score.objects.filter(dataset=dataset).aggregate(
        count=Count("pk"), last=Max("pk"), priced=Count("cost")
    )
    reviews = Review.objects.filter(dataset=dataset).aggregate(count=Count("pk"), last=Max("pk"))
    # A pin is renamed when its judge is edited, or when another would have the same name.
    renamed = Pin.objects.exclude(judge_changed=False, mark="").order_by("pk")
    names = list(renamed.values_list("pk", "judge_changed", "mark"))
    rule = rule_of(dataset)
    aims = asdict(aims_of(dataset))
    settings = PinSetting.objects.filter(dataset=dataset).order_by("pin")
    readings = list(settings.values_list("pin", "direction", "paired_with", "is_hidden"))
    traces = dataset.traces.aggregate(count=Count("pk"), drawn=Count("chance"))
    chosen = rule.kind, rule.bar, aims, readings, dataset.own_questions, phrases_of(dataset)
    return digest(rows, scores, reviews, names, chosen, traces)


def _entry(dataset: Dataset, scope: Scope) -> QuerySet[Cache]:
    return Cache.objects.filter(dataset=dataset, key=_key(scope))


def _save_analysis(dataset: Dataset, analysis: Analysis, read: datetime, version: str) -> None:
    document = _adapter().dump_json(analysis.figures).decode()
    arrays = _pack(analysis)
    _upsert(dataset, analysis.scope, version=version, read=read, document=document, arrays=arrays)


def _upsert(dataset: Dataset, scope: Scope, **values: object) -> None:
    values["used"] = timezone.now()
    if not _entry(dataset, scope).update(**values):
        entry = Cache(dataset=dataset, key=_key(scope), scope=asdict(_as_read(scope)), **values)
        Cache.objects.bulk_create([entry], ignore_conflicts=True)
        entries = Cache.objects.filter(dataset=dataset)
        newest_first = entries.order_by("-used").values_list("pk", flat=True)
        Cache.objects.filter(pk__in=list(newest_first[_SCOPES_KEPT:])).only("pk").delete()


def _key(scope: Scope) -> str:
    snapshot = shown_snapshot()  # Its id is needed too, since a deleted one's name can be reused.
    return digest(asdict(_as_read(scope)), snapshot and snapshot.pk, _source_digest())


def _as_read(scope: Scope) -> Scope:
    """Names the snapshot that is being read, so that its figures never pass for today's."""
    snapshot = shown_snapshot()
    assert snapshot or not scope.snapshot, "A snapshot is read inside `as_of`."
    return replace(scope, snapshot=snapshot.name) if snapshot else scope


@cache
def _source_digest() -> str:
    """A digest of the source code, so that an upgrade never shows an older formula's figures."""
    folders = (Path(package.__path__[0]) for package in (evalapp, labeling))
    sources = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    return digest([path.read_text("utf-8") for path in sources])


@cache
def _adapter() -> TypeAdapter[Figures]:
    return TypeAdapter(Figures)


def _pack(analysis: Analysis) -> bytes:
    arrays: dict[str, Any] = {}
    for number, grid in enumerate(analysis.grids):
        arrays |= {f"{number} {name}": getattr(grid, name) for name in _GRID_ARRAYS}
        arrays |= {f"{number} rows {name}": rows for name, rows in grid.row_sets.items()}
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def _unpack(entry: Cache, scope: Scope) -> Analysis | None:
    if not entry.document:
        return None
    figures = _adapter().validate_json(entry.document)
    arrays = np.load(io.BytesIO(entry.arrays))
    grids = []
    for number in range(len(figures.oracles)):
        grid = Grid(*(arrays[f"{number} {name}"] for name in _GRID_ARRAYS))
        prefix = f"{number} rows "
        for name in arrays.files:
            if name.startswith(prefix):
                grid.row_sets[name.removeprefix(prefix)] = arrays[name]
        grids.append(grid)
    return Analysis(scope, figures, grids)
