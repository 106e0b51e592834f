"""Taking a task, and keeping it. Workers may be several, and any may be killed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection, models
from django.db.models import Q
from django.utils import timezone

LEASE = timedelta(seconds=settings.LEASE)
MAX_LAPSES = 3


class LeaseLost(Exception):
    """Another worker has the job now, and it will store the result."""


class Task(models.Model):
    """Work for a worker's chore, which holds it by a lease."""

    class State(models.TextChoices):
        HELD = "held"  # until its owner starts it
        QUEUED = "queued"
        WORKING = "working"
        DONE = "done"

    state = models.CharField(max_length=10, choices=State, default=State.HELD, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    lapses = models.PositiveIntegerField(default=0)  # attempts whose worker went silent
    lease_until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_live(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.WORKING)


T = TypeVar("T", bound=Task)


def take(model: type[T], **only: object) -> T | None:
    """The oldest that is queued, or whose worker has gone silent."""
    lapsed = Q(state=Task.State.WORKING, lease_until__lt=timezone.now())
    free = model._default_manager.filter(Q(state=Task.State.QUEUED) | lapsed, **only)
    for task in free.order_by("pk")[:5]:
        if free.filter(pk=task.pk, attempt=task.attempt).update(
            state=Task.State.WORKING,
            attempt=task.attempt + 1,
            lapses=task.lapses + (task.state == Task.State.WORKING),
            lease_until=timezone.now() + LEASE,
        ):
            task.refresh_from_db()
            return task
    return None


def update(task: Task, **values: Any) -> None:
    """Only while this attempt holds the task, which its owner may also have cancelled."""
    tasks = type(task)._default_manager
    if not tasks.filter(pk=task.pk, state=Task.State.WORKING, attempt=task.attempt).update(
        **values
    ):
        raise LeaseLost


@contextmanager
def holding(task: Task) -> Iterator[None]:
    """Renews the lease through a long wait, as for a judge. Losing it just ends the work."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError, LeaseLost):  # the work itself will find out
                update(task, lease_until=timezone.now() + LEASE)
            connection.close()  # it may be broken, or shared

    threading.Thread(target=renew, daemon=True).start()
    try:
        with suppress(LeaseLost):
            yield
    finally:
        over.set()
