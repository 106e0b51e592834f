"""Lets the job of this thread say what it waits for, and learn that its run was cancelled.

The worker sets both variables for each job, so that code inside a framework needs no database.
"""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)
cancellation: ContextVar[Callable[[], bool]] = ContextVar("cancellation", default=lambda: False)


def waits_for(what: str) -> None:
    """The worker stores this at its next tick, and the run's page shows it."""
    listener.get()(what)


def is_cancelled() -> bool:
    """Whether the job's run has been cancelled, as of the worker's last tick."""
    return cancellation.get()()
