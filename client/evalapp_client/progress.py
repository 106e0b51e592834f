"""Tells the user on standard error how far a long call has got."""

import sys
import time
from contextlib import AbstractContextManager

_SECONDS_BETWEEN_LOG_LINES = 10


class Progress(AbstractContextManager["Progress"]):
    """One line that is rewritten in a terminal or a notebook. A log gets a line now and then."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._can_rewrite = is_shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._latest = ""
        self._written = ""
        self._next_log_time = 0.0

    def show(self, text: str) -> None:
        self._latest = text
        if self._can_rewrite or time.monotonic() >= self._next_log_time:
            self._write()

    def __exit__(self, *_: object) -> None:
        self._write()
        if self._can_rewrite and self._written:
            print(file=sys.stderr)

    def _write(self) -> None:
        if not self._is_shown or self._latest == self._written:
            return
        if self._can_rewrite:
            covering = self._latest.ljust(len(self._written))
            print(f"\r{covering}", end="", file=sys.stderr, flush=True)
        else:
            print(self._latest, file=sys.stderr, flush=True)
            self._next_log_time = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES
        self._written = self._latest
