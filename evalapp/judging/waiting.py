"""What the job of this thread waits for. The worker's tick passes it on to the run's page."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=lambda _: None)


def waits_for(what: str) -> None:
    listener.get()(what)
