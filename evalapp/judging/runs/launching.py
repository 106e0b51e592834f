"""Stores a new run with its jobs, and wakes the workers.

If the same request has just started a run, which we call its twin, that run is returned instead.
"""

import time
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from evalapp.judging.models import Job, Pin, Run
from evalapp.work.celery import wake
from labeling import sql
from labeling.datasets.locking import lock_dataset

_BATCH = 500
# The same request within this time is a double click, a reload or a colleague's click.
_AT_ONCE = timedelta(minutes=1)
_POLL = 0.05  # seconds


def launch(
    run: Run, pins: Iterable[Pin | int], jobs: Iterable[Job], *, is_retry: bool = False
) -> Run:
    """Saves and starts the run, or returns its twin once that has all its jobs."""
    while twin := _save_unless_twin(run, is_retry):
        if twin.state != Run.State.PREPARING:
            return twin
        time.sleep(_POLL)
    run.pins.set(pins)
    waiting = iter(jobs)
    count = 0
    while batch := list(islice(waiting, _BATCH)):  # a long write would hold up annotators
        for job in batch:
            job.run_id = run.pk
        with transaction.atomic():
            count += len(sql.insert(batch))
    run.state = Run.State.RUNNING
    run.save(update_fields=["state"])
    wake(1 if run.needs_check else min(run.concurrency, count))
    return run


def twin_of(dataset_id: int, request: str, *, is_retry: bool) -> Run | None:
    """The unfinished run of the same request. A retry stands until it ends or is cancelled."""
    under_way = Q(
        state__in=(Run.State.PREPARING, Run.State.RUNNING), created__gt=timezone.now() - _AT_ONCE
    )
    if is_retry:
        under_way |= Q(state__in=(Run.State.RUNNING, Run.State.PAUSED))
    return Run.objects.filter(under_way, dataset=dataset_id, request=request).order_by("pk").last()


@transaction.atomic
def _save_unless_twin(run: Run, is_retry: bool) -> Run | None:
    lock_dataset(run.dataset_id)
    twin = twin_of(run.dataset_id, run.request, is_retry=is_retry)
    if twin is None:
        run.save()
    return twin
