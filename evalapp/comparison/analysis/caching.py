"""The one way to get an analysis: from the cache while its data is unchanged, and else anew.

A page takes `get_or_request`, and may get an older analysis. Whoever can wait takes `current`.
A caller whose scope names a snapshot is inside `as_of`, as every page of a snapshot is.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from time import sleep

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from evalapp.comparison.analysis.analysing import Analysis, analyse_scope, analyse_tables, load_for
from evalapp.comparison.analysis.entries import Entry
from evalapp.comparison.analysis.storage.versions import data_version as data_version
from evalapp.comparison.analysis.tables.compared import Compared, compared_in
from evalapp.comparison.models import Cache, PinSetting
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Score
from evalapp.judging.runs.progress import a_worker_is_alive, living_workers
from evalapp.snapshots.reading import as_of
from evalapp.work.leases import claim, worker_name
from evalapp.work.shutdown import stopping
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.errors import InputError

SMALL = 2500  # rows and scores together, which take a page well under a second to analyse
_POLL_EVERY = 0.05  # seconds
_PENDING = Q(is_wanted=True) | ~Q(worker="")

_is_left_to_workers: ContextVar[bool] = ContextVar("is_left_to_workers", default=False)


@dataclass(frozen=True)
class Cached:
    analysis: Analysis | None  # None until the first is done
    read: datetime | None  # when its data was read
    is_current: bool


def get_or_request(dataset: Dataset, scope: Scope) -> Cached:
    """The analysis of the data as it stands or, while a worker makes that, the previous one."""
    if (cached := look_up(dataset, scope)).is_current:
        return cached
    if _is_small(dataset):
        return Cached(refresh(dataset, scope), timezone.now(), True)
    _request(Entry(dataset, scope))
    return cached


def look_up(dataset: Dataset, scope: Scope) -> Cached:
    """The cached analysis, current or not. Unlike `get_or_request`, it never starts a new one."""
    return _look_up(Entry(dataset, scope))


def stored_analysis(dataset: Dataset, scope: Scope) -> Analysis | None:
    """The cached analysis however old, so that a queue keeps its order during a review."""
    stored = Entry(dataset, scope).read()
    return stored[0] if stored else None


def is_coming(dataset: Dataset, scope: Scope, since: datetime) -> bool:
    """Whether a worker has yet to deliver an analysis of the data as it was at `since`."""
    return _is_coming(Entry(dataset, scope), since)


def current(dataset: Dataset, scope: Scope, *, with_hidden: bool = False) -> Analysis:
    """An analysis that lacks no change made before this call.

    `with_hidden` is for a caller who names a pin, which may be a hidden one.
    """
    entry = Entry(dataset, scope, with_hidden and _has_hidden_pins(dataset))
    if (cached := _look_up(entry)).is_current and cached.analysis:
        return cached.analysis
    if _is_left_to_workers.get() and (analysis := _wait_for_a_worker(entry)):
        return analysis
    return _refresh(entry)


@contextmanager
def left_to_workers() -> Iterator[None]:
    """Inside it, `current` waits for a worker to analyse a large dataset, if one is alive.

    This is for a request. An analysis in the web process would slow down every annotator.
    """
    before = _is_left_to_workers.set(True)
    try:
        yield
    finally:
        _is_left_to_workers.reset(before)


def of_rows(
    dataset: Dataset, scope: Scope, row_ids: Collection[int], *, with_hidden: bool = False
) -> Analysis:
    """The analysis of just these rows. No entry holds it, but unchanged rows are not read again."""
    with_hidden = with_hidden and _has_hidden_pins(dataset)
    return analyse_scope(dataset, scope, row_ids, with_hidden=with_hidden)


def current_with_tables(dataset: Dataset, scope: Scope) -> tuple[Compared, Analysis]:
    """For an output that also lists each score. The analysis is of just those tables."""
    analysis = current(dataset, scope)
    loaded = load_for(dataset, scope)
    if analysis.version != data_version(dataset):
        analysis = analyse_tables(loaded, scope)
    return compared_in(loaded, scope), analysis


def refresh(dataset: Dataset, scope: Scope) -> Analysis:
    return _refresh(Entry(dataset, scope))


def refresh_wanted() -> None:
    """A worker's task: makes the analyses that are wanted, or that a dead worker has left."""
    worker = worker_name(os.getpid())
    waiting = _free_to_take().select_related("dataset").order_by("used")
    while not stopping.is_set() and (record := waiting.first()):
        this_record = Cache.objects.filter(pk=record.pk)
        if not claim(this_record.filter(worker=record.worker), worker=worker, is_wanted=False):
            continue
        try:
            # The scope's snapshot, RAG version or slice may be gone, which the page will then say.
            with suppress(InputError), as_of(record.dataset, record.scope["snapshot"]) as dataset:
                if record.version != data_version(dataset):
                    _refresh(Entry.of_record(dataset, record))
        finally:
            this_record.filter(worker=worker).update(worker="")


def is_any_wanted() -> bool:
    return _free_to_take().exists()


def _free_to_take() -> QuerySet[Cache]:
    other_workers = living_workers().exclude(name=worker_name(os.getpid())).values("name")
    return Cache.objects.filter(_PENDING).exclude(worker__in=other_workers)


def _look_up(entry: Entry) -> Cached:
    if (stored := entry.read()) is None:
        return Cached(None, None, False)
    analysis, read = stored
    return Cached(analysis, read, analysis.version == data_version(entry.dataset))


def _refresh(entry: Entry) -> Analysis:
    # The version is taken first, so that a change during the analysis outdates the result.
    read, version = timezone.now(), data_version(entry.dataset)
    analysis = analyse_scope(entry.dataset, entry.scope, with_hidden=entry.with_hidden)
    return entry.write(analysis, read, version)


def _request(entry: Entry) -> None:
    from evalapp.work.tasks import TaskName, wake_for  # It imports Celery, which no command needs.

    entry.update(is_wanted=True)
    wake_for(TaskName.ANALYSES)


def _is_coming(entry: Entry, since: datetime) -> bool:
    return entry.record.filter(_PENDING).exclude(read__gte=since).exists()


def _wait_for_a_worker(entry: Entry) -> Analysis | None:
    """None if the caller has to analyse by itself, which also tells it why a worker has failed."""
    # A worker would not see what is written inside a transaction.
    if connection.in_atomic_block or _is_small(entry.dataset) or not a_worker_is_alive():
        return None
    asked = timezone.now()
    _request(entry)
    while _is_coming(entry, asked) and a_worker_is_alive():
        sleep(_POLL_EVERY)
    cached = _look_up(entry)
    is_new_enough = cached.is_current or (cached.read and cached.read >= asked)
    return cached.analysis if is_new_enough else None


def _is_small(dataset: Dataset) -> bool:
    tables = (RowState.objects.filter(dataset=dataset), Score.objects.filter(dataset=dataset))
    return sum(table.order_by()[: SMALL + 1].count() for table in tables) <= SMALL


def _has_hidden_pins(dataset: Dataset) -> bool:
    return PinSetting.objects.filter(dataset=dataset, is_hidden=True).exists()
