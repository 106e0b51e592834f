"""The Celery worker. A message only says "look for work": the database says what the work is."""

import logging
import os
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.db import close_old_connections
from django.utils import timezone

from evalapp.celery import LOOK_FOR_WORK, app, wake
from evalapp.judging import drafting, environment, jobs, runs, scoring, waiting
from evalapp.judging.endpoints import throttle
from evalapp.judging.measuring import Measurement, describe
from evalapp.judging.models import Job, Run, Worker
from evalapp.judging.outcomes import CannotRun, Outcome, Returned
from evalapp.judging.trace import Trace
from labeling.text.storable import make_storable

TICK = 2.0
CHORE_POLL = 0.5
MAX_LAPSES = 5

log = logging.getLogger(__name__)
_held: dict[int, Job] = {}  # by thread
_stopping = threading.Event()


@app.task(name=LOOK_FOR_WORK)  # type: ignore[untyped-decorator]
def look_for_work() -> None:
    close_old_connections()
    while not _stopping.is_set() and (job := jobs.take()):
        _held[threading.get_ident()] = job
        waiting.listener.set(partial(setattr, job, "waits_for"))
        try:
            _work_on(job)
        except jobs.LeaseLost:
            log.warning("Job %s went to another worker.", job.pk)
        finally:
            del _held[threading.get_ident()]


def _work_on(job: Job) -> None:
    try:
        if job.lapses >= MAX_LAPSES:
            raise RuntimeError(f"{job.lapses} workers died or went silent on this row.")
        if job.pin:
            scoring.score(job, job.pin)
        elif job.run.prompt:
            drafting.draft(job, job.run.prompt)
    except CannotRun as reason:
        jobs.halt(job.run, Run.State.PAUSED, make_storable(str(reason)))
        jobs.release(job)
    except jobs.LeaseLost:
        raise
    except Exception as error:
        # One row never stops a run. If the database is at fault, this fails too and the lease ends.
        failure = Measurement(
            Returned.ERROR, None, Outcome.UNKNOWN, describe(error), traceback.format_exc()
        )
        scoring.store(job, failure, Trace(scoring.case_of(job.row)))


def tick(name: str, threads: int) -> None:
    close_old_connections()
    Worker.objects.update_or_create(name=name, defaults={"seen": timezone.now()})
    jobs.renew(_held.copy().values())
    jobs.requeue_expired()
    throttle.share_holds()
    runs.pick_up_references()
    if not _stopping.is_set():
        # Makes up for lost messages. A spare one finds no work and costs one query.
        wake(min(threads - len(_held), jobs.openings()))


def _keep_doing(chore: Callable[[], None]) -> None:
    while not _stopping.wait(CHORE_POLL):
        try:
            close_old_connections()
            chore()
        except Exception as error:
            log.warning("%s failed: %s", chore.__name__, error)


def run_worker(
    threads: int, parent: int | None = None, chores: Sequence[Callable[[], None]] = ()
) -> None:
    """Work until a signal comes, or until the process `parent` has died.

    Each chore asks the database for work of its own kind, in a thread that no run can take.
    """
    environment.seal()
    # Its advice against running as root names an option that our command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    name = jobs.worker_name(os.getpid())
    gone = threading.Event()

    def keep_ticking() -> None:
        while not gone.is_set():
            if parent and os.getppid() != parent and not _stopping.is_set():
                os.kill(os.getpid(), signal.SIGTERM)
            try:
                tick(name, threads)
            except Exception as error:
                log.warning("The worker's tick failed: %s", error)
            gone.wait(TICK)

    def stop(**_: Any) -> None:
        _stopping.set()

    signals.worker_shutting_down.connect(stop)
    ticker = threading.Thread(target=keep_ticking, daemon=True)
    ticker.start()
    for chore in chores:
        threading.Thread(target=_keep_doing, args=[chore], daemon=True).start()
    try:
        app.Worker(
            pool="threads",
            concurrency=threads,
            hostname=name,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        _stopping.set()
        gone.set()
        ticker.join()
        jobs.forget_worker(name, died=False)
