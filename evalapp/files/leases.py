"""Taking a task, and keeping it. Workers may be several, and any may be killed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from django.db import DatabaseError, connection
from django.db.models import Q
from django.utils import timezone

from evalapp.files.models import Task
from evalapp.judging.jobs import LEASE, LeaseLost

MAX_LAPSES = 3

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
