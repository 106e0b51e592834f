"""What passes between the job of this thread and the worker's tick, while the job waits."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)
cancellation: ContextVar[Callable[[], bool]] = ContextVar("cancellation", default=lambda: False)


def waits_for(what: str) -> None:
    """The tick passes it on to the run's page."""
    listener.get()(what)


def is_cancelled() -> bool:
    """Whether the job's run has been cancelled, as of the last tick."""
    return cancellation.get()()
