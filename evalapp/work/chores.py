"""Repeats a function in a thread of its own, so that a slow chore holds up no other work."""

import logging
import threading
from collections.abc import Callable

from evalapp.work.connections import release_connection

log = logging.getLogger(__name__)


def repeat(chore: Callable[[], None], every: float, until: threading.Event) -> threading.Thread:
    """Starts the thread, which pauses `every` seconds between calls and outlives their errors."""

    def loop() -> None:
        while not until.is_set():
            try:
                chore()
            except Exception as error:
                log.warning("%s failed: %s", chore.__name__, error)
            release_connection()
            until.wait(every)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    return thread
