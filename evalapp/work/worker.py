"""Runs Celery's worker in this process, with a pool of threads that its queues share out."""

import logging
import os
import signal
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker import state as celery_state
from django.db import connection

from evalapp.work import places
from evalapp.work.celery import SCORING_QUEUE, app, queue_of, send
from evalapp.work.connections import release_connection
from evalapp.work.outages import OUTAGE
from evalapp.work.shutdown import stopping
from evalapp.work.tasks import TaskSpec

_NICENESS = 5  # A busy core then gives the web server three times the share of a worker.

log = logging.getLogger(__name__)
_threads_outside_the_pool: dict[str, threading.Thread] = {}  # by the name of their task


class _StopAtOnce(BaseException):
    """Celery would catch a KeyboardInterrupt, and go on waiting for its threads."""


def prepare(scoring_threads: int, tasks: Sequence[TaskSpec]) -> None:
    """Call it before any thread starts, since a thread may send a message or a signal."""
    _lower_priority()
    # Celery's advice against running as root names an option that our command does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    places.add(SCORING_QUEUE, scoring_threads)
    for task in tasks:
        places.add(queue_of(task.name))
        _register(task)
    signals.task_received.connect(_take_a_place)
    signals.task_postrun.connect(_free_the_place)
    signals.worker_shutting_down.connect(_stop)
    signal.signal(signal.SIGTERM, _stop_while_starting)


def consume(name: str, scoring_threads: int, tasks: Sequence[TaskSpec]) -> None:
    """Takes messages until a signal comes, and returns once the work in hand has ended.

    After a second Ctrl-C it returns at once, and the caller has to end the process.
    """
    try:
        with suppress(_StopAtOnce):
            app.Worker(
                pool="threads",
                concurrency=scoring_threads + len(tasks),
                queues=[SCORING_QUEUE, *(queue_of(task.name.value) for task in tasks)],
                hostname=name,
                quiet=True,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
            ).start()
            for thread in list(_threads_outside_the_pool.values()):
                thread.join()
    finally:
        stopping.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def wake_needed_tasks(tasks: Sequence[TaskSpec]) -> None:
    """Makes up for lost messages, and finds the work that a dead worker has left."""
    with_room = [task for task in tasks if places.has_room(queue_of(task.name))]
    needed = [task for task in with_room if task.is_needed()]
    release_connection()  # The broker may take seconds to fail.
    for task in needed:
        if not send(task.name.value):
            _run_without_the_broker(task)


def _lower_priority() -> None:
    """Lets the web server go first. Threads that start later inherit the priority.

    SQLite has one lock for all writers. A worker that held it while it waited for a core would keep
    every annotator waiting, so there it keeps the usual priority.
    """
    if connection.vendor != "sqlite":
        os.nice(_NICENESS)


def _register(task: TaskSpec) -> None:
    def run() -> None:
        _run(task)

    app.task(run, name=task.name.value)


def _run(task: TaskSpec) -> None:
    try:
        task.work()
    except OUTAGE as error:  # The work stays in the database, and a later message finds it.
        log.warning("The database failed: %s", error)
    finally:
        release_connection()


def _run_without_the_broker(task: TaskSpec) -> None:
    """Someone is waiting for this work, and it needs nothing but the database."""
    places.take(queue_of(task.name))
    # `apply` sends `task_postrun` as a thread of the pool does, which frees the place.
    thread = threading.Thread(target=app.tasks[task.name].apply, daemon=True)
    thread.start()
    _threads_outside_the_pool[task.name] = thread


def _take_a_place(request: Any, **_: Any) -> None:
    """Celery calls this in the thread that reads the queues, before it reads them again."""
    places.take(queue_of(request.name))


def _free_the_place(task: Any, **_: Any) -> None:
    places.add(queue_of(task.name))


def _stop(sig: str, **_: Any) -> None:
    stopping.set()
    if sig == "SIGINT":  # Celery's own answer to a second Ctrl-C cannot cut a thread short.
        signal.signal(signal.SIGINT, _stop_at_once)


def _stop_at_once(*_: Any) -> None:
    raise _StopAtOnce


def _stop_while_starting(*_: Any) -> None:
    """Stands in for Celery's handler of the signal until Celery has put that in place."""
    stopping.set()
    celery_state.should_stop = os.EX_OK
