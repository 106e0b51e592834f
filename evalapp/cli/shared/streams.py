"""Standard output and error that survive a reader which leaves early, as `head` does."""

import io
import os
from typing import TextIO


class PipeSafeStream(io.TextIOWrapper):
    """Drops the text that nobody reads, so that a command ends its work and keeps its exit code."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(
            stream.buffer,
            stream.encoding,
            stream.errors,
            line_buffering=bool(stream.line_buffering),
            write_through=getattr(stream, "write_through", False),
        )

    def write(self, text: str, /) -> int:
        try:
            return super().write(text)
        except BrokenPipeError:
            discard(self)
            return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except BrokenPipeError:
            discard(self)


def discard(stream: TextIO) -> None:
    """Points the stream at the null device."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
