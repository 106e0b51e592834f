"""Leases on jobs. A result is stored only by the attempt that still holds its job."""

import os
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from evalapp.judging.models import Job, Judge, Run, Worker

LEASE = timedelta(seconds=30)
_RESULT = ("outcome", "reused", "score_id", "transcript_id", "waits_for")

# Threads that wait here go on at once. Waiting for SQLite's lock, they would sleep and poll.
_writing = threading.Lock()


class LeaseLost(Exception):
    """Another worker has the job now, and it will store the result."""


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def openings() -> int:
    """About how many more jobs could start now."""
    total = 0
    for run in Run.objects.filter(state=Run.State.RUNNING):
        total += run.jobs.filter(state=Job.State.QUEUED)[: _room(run)].count()
    return total


def take() -> Job | None:
    with _writing, transaction.atomic():
        # The lock on the run keeps its concurrency and its cap across workers.
        running = Run.objects.filter(state=Run.State.RUNNING).select_for_update(of=["self"])
        for run in running.select_related("judge").order_by("pk"):
            if not _room(run):
                continue
            queued = run.jobs.filter(state=Job.State.QUEUED)
            job = queued.select_related("row", "pin").order_by("pk").first()
            if job is None or _is_full(run.judge) or _is_full(job.helper):
                continue
            if run.max_cost is not None and run.spent >= run.max_cost:
                reason = f"The run has spent {run.spent:.4g}, and its cap is {run.max_cost:g}."
                halt(run, Run.State.PAUSED, f"{reason} Raise the cap to go on.")
                continue
            job.attempt, job.outcome, job.waits_for = job.attempt + 1, "", ""
            if queued.filter(pk=job.pk).update(
                state=Job.State.WORKING,
                attempt=job.attempt,
                lease_until=timezone.now() + LEASE,
                worker=worker_name(os.getpid()),
                outcome="",
                waits_for="",
            ):
                return job
    return None


def _room(run: Run) -> int:
    working = Job.objects.filter(run=run, state=Job.State.WORKING).count()
    allowed = 1 if run.needs_check else run.concurrency
    if run.max_cost is not None and run.spent and run.paid_jobs:
        # No more in flight than the rest of the cap is likely to pay for.
        affordable = (run.max_cost - run.spent) * run.paid_jobs / run.spent
        allowed = int(min(allowed, max(1, affordable)))
    elif run.max_cost is not None and not run.paid_jobs:
        allowed = 1
    return max(0, allowed - working)


def _is_full(judge: Judge | None) -> bool:
    """Under a limit a row makes its requests in turn, so rows in flight are requests in flight."""
    if judge is None or judge.max_concurrency is None:
        return False
    Judge.objects.filter(pk=judge.pk).update(next_turn=F("next_turn"))  # locks it
    working = Job.objects.filter(lease_until__isnull=False)
    return working.filter(Q(run__judge=judge) | Q(helper=judge)).count() >= judge.max_concurrency


def halt(run: Run, state: Run.State, reason: str) -> None:
    """Jobs in flight still finish, since they are paid for."""
    Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=state, reason=reason)


def renew(jobs: Iterable[Job]) -> None:
    if jobs := list(jobs):
        with _writing, transaction.atomic():
            for job in jobs:
                _held(job).update(lease_until=timezone.now() + LEASE, waits_for=job.waits_for)


def release(job: Job) -> None:
    _held(job).update(state=Job.State.QUEUED, lease_until=None)


def requeue_expired() -> None:
    expired = Job.objects.filter(lease_until__lt=timezone.now())
    if expired.exists():
        expired.update(state=Job.State.QUEUED, lease_until=None, lapses=F("lapses") + 1)


def forget_worker(worker: str, *, died: bool) -> None:
    """For a worker that is known to be gone, so that nobody waits for its leases to end."""
    Worker.objects.filter(name=worker).delete()
    Job.objects.filter(lease_until__isnull=False, worker=worker).update(
        state=Job.State.QUEUED, lease_until=None, lapses=F("lapses") + int(died)
    )


@contextmanager
def finishing(job: Job, cost: float | None = None, *, pause: str = "") -> Iterator[None]:
    """What the body stores is committed together with the end of the job, or not at all.

    With a reason to pause, the run does, and the job waits to be tried again when it resumes.
    """
    with _writing, transaction.atomic():
        # This also locks the run: of two last jobs, the second must see that the first is done.
        Run.objects.filter(pk=job.run_id).update(
            spent=F("spent") + (cost or 0), paid_jobs=F("paid_jobs") + int(cost is not None)
        )
        job.waits_for = ""
        yield
        if not _held(job).update(
            state=Job.State.QUEUED if pause else Job.State.DONE,
            lease_until=None,
            **{name: getattr(job, name) for name in _RESULT},
        ):
            raise LeaseLost
        if pause:
            halt(job.run, Run.State.PAUSED, pause)
            return
        if job.run.gold and not job.gold:
            its_gold = job.run.jobs.filter(row=job.row_id, pin=job.pin_id, gold=True)
            its_gold.filter(state=Job.State.BLOCKED).update(state=Job.State.QUEUED)
        finish_if_done(job.run_id)


def finish_if_done(run_id: int) -> None:
    unfinished = (Job.State.QUEUED, Job.State.WORKING)
    if not Job.objects.filter(run_id=run_id, state__in=unfinished).exists():
        Run.objects.filter(pk=run_id, finished=None).update(
            state=Run.State.FINISHED, reason="", finished=timezone.now()
        )


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.WORKING, attempt=job.attempt)
