"""Lets one of several workers take a task, and hands it to another if that worker dies."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection, models
from django.db.models import Q, QuerySet
from django.utils import timezone

from evalapp.work.outages import OUTAGE
from evalapp.work.shutdown import stopping

LEASE = timedelta(seconds=settings.LEASE)
MAX_LAPSES = 3  # a task fails once this many workers have died or gone silent on it
_CANDIDATES = 5  # other workers may win the oldest tasks first


class LeaseLost(Exception):
    """Another worker holds the task or job now, and that worker will store the result."""


class Task(models.Model):
    """A piece of work that a worker holds by a lease while it works on it."""

    class State(models.TextChoices):
        HELD = "held"  # until its owner starts it
        QUEUED = "queued"
        WORKING = "working"
        DONE = "done"

    state = models.CharField(max_length=10, choices=State, default=State.HELD, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    lapses = models.PositiveIntegerField(default=0)  # attempts whose worker went silent
    lease_until = models.DateTimeField(null=True)
    worker = models.TextField(blank=True)  # the process that took it last
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_live(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.WORKING)


AnyTask = TypeVar("AnyTask", bound=Task)


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def claim(free: QuerySet[Any], **changes: object) -> bool:
    """Whether this caller won the rows, by changing them in one conditional update.

    The changes must take the rows out of `free`, so that a second caller finds none.
    """
    return free.update(**changes) > 0


def free_tasks(model: type[AnyTask], **filters: object) -> QuerySet[AnyTask]:
    """The tasks that are queued, or whose worker has gone silent."""
    lapsed = Q(state=Task.State.WORKING, lease_until__lt=timezone.now())
    return model._default_manager.filter(Q(state=Task.State.QUEUED) | lapsed, **filters)


def take(model: type[AnyTask], **filters: object) -> AnyTask | None:
    """Leases the oldest free task. A worker that is stopping gets none."""
    if stopping.is_set():
        return None
    free = free_tasks(model, **filters)
    for task in free.order_by("pk")[:_CANDIDATES]:
        has_lapsed = task.state == Task.State.WORKING
        if claim(
            free.filter(pk=task.pk, attempt=task.attempt),
            state=Task.State.WORKING,
            attempt=task.attempt + 1,
            lapses=task.lapses + int(has_lapsed),
            lease_until=timezone.now() + LEASE,
            worker=worker_name(os.getpid()),
        ):
            task.refresh_from_db()
            return task
    return None


def end_leases_of(worker: str, *, died: bool) -> None:
    """Frees the tasks of a worker that is known to be gone, so that nobody waits for it.

    A task is not to blame if its worker was stopped on purpose, so only a death counts as a lapse.
    """
    state = Task.State.WORKING if died else Task.State.QUEUED
    with suppress(*OUTAGE):  # The leases then end by themselves.
        for model in Task.__subclasses__():
            tasks: QuerySet[Any] = model._default_manager.all()
            held = tasks.filter(state=Task.State.WORKING, worker=worker)
            if held.exists():  # On SQLite even an update of no rows waits for other writers.
                held.update(state=state, lease_until=timezone.now())


def update(task: Task, **values: Any) -> None:
    """Stores the values. Raises LeaseLost if the task was cancelled or went to another worker."""
    tasks = type(task)._default_manager
    held = tasks.filter(pk=task.pk, state=Task.State.WORKING, attempt=task.attempt)
    if not held.update(**values):
        raise LeaseLost


@contextmanager
def holding(task: Task) -> Iterator[None]:
    """Renews the lease while the body runs. If the body raises LeaseLost, it just ends."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError, LeaseLost):  # the body's next update meets the same error
                update(task, lease_until=timezone.now() + LEASE)
            connection.close()  # it may be broken, or another thread may need it

    threading.Thread(target=renew, daemon=True).start()
    try:
        with suppress(LeaseLost):
            yield
    finally:
        ended.set()
