"""Leases on jobs. A result is stored only by the attempt that still holds its job."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from evalapp.judging.models import Job, Run

LEASE = timedelta(seconds=30)


class LeaseLost(Exception):
    """Another worker has the job now, and it will store the result."""


def openings() -> dict[int, int]:
    """For each running run, oldest first, how many more of its jobs could start now."""
    running = Run.objects.filter(state=Run.State.RUNNING).order_by("pk")
    free = {
        pk: _free(pk, concurrency) for pk, concurrency in running.values_list("pk", "concurrency")
    }
    return {pk: count for pk, count in free.items() if count}


def _free(run_id: int, concurrency: int) -> int:
    jobs = Job.objects.filter(run_id=run_id)
    room = concurrency - jobs.filter(state=Job.State.WORKING).count()
    return jobs.filter(state=Job.State.QUEUED)[:room].count() if room > 0 else 0


def take() -> Job | None:
    for run_id in openings():
        with transaction.atomic():
            # The lock on the run keeps its concurrency across workers.
            run = Run.objects.select_for_update().get(pk=run_id)
            if run.state != Run.State.RUNNING or not _free(run_id, run.concurrency):
                continue
            queued = run.jobs.filter(state=Job.State.QUEUED)
            job = queued.select_related("row", "pin").earliest("pk")
            job.attempt += 1
            lease = {"attempt": job.attempt, "lease_until": timezone.now() + LEASE}
            if queued.filter(pk=job.pk).update(state=Job.State.WORKING, **lease):
                return job
    return None


def renew(jobs: Iterable[Job]) -> None:
    if jobs := list(jobs):
        with transaction.atomic():
            for job in jobs:
                _held(job).update(lease_until=timezone.now() + LEASE)


def release(job: Job) -> None:
    _held(job).update(state=Job.State.QUEUED, lease_until=None)


def requeue_expired() -> None:
    expired = Job.objects.filter(lease_until__lt=timezone.now())
    if expired.exists():
        expired.update(state=Job.State.QUEUED, lease_until=None, lapses=F("lapses") + 1)


@contextmanager
def finishing(job: Job) -> Iterator[None]:
    """What the body stores is committed together with the end of the job, or not at all."""
    with transaction.atomic():
        # Of two last jobs that end at once, the second must see that the first is done.
        Run.objects.select_for_update().get(pk=job.run_id)
        if not _held(job).update(state=Job.State.DONE, lease_until=None):
            raise LeaseLost
        yield
        job.save(update_fields=["outcome", "reused", "score", "transcript"])
        finish_if_done(job.run_id)


def finish_if_done(run_id: int) -> None:
    unfinished = (Job.State.QUEUED, Job.State.WORKING)
    if not Job.objects.filter(run_id=run_id, state__in=unfinished).exists():
        Run.objects.filter(pk=run_id, finished=None).update(
            state=Run.State.FINISHED, reason="", finished=timezone.now()
        )


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.WORKING, attempt=job.attempt)
