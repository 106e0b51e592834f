"""What may reach the log. Keys, one-time links and the text of rows must not.

An exception's message can quote anything: PostgreSQL repeats the record that it refuses, and
pydantic its input. So only words that are known to be harmless are written, and for the rest the
log says what was raised and where.
"""

import logging
import os
import re
import sqlite3
import sys
import threading
import traceback
from collections.abc import Iterator
from types import TracebackType
from typing import Any

# Their warnings and errors were read, and hold nothing private but exceptions, paths and URLs.
# celery.app.trace and asyncio are not among them: they write an exception into the message.
_TRUSTED = re.compile(r"(evalapp|labeling|django|waitress|psycopg|kombu|celery\.worker)(\.|$)")
# They speak of connections, locks and disks, in their first line. Values follow in later ones.
_HARMLESS = {
    "django.db.utils.InterfaceError",
    "django.db.utils.OperationalError",
    "kombu.exceptions.OperationalError",
    "psycopg.OperationalError",
    "redis.exceptions.RedisError",
}
_LINK = re.compile(r"(/sign-in/\w+/)[^/\s]+")
_PASSWORD = re.compile(r"(://[^\s:/@]*:)\S*@")


class Discreet(logging.Formatter):
    def __init__(self, format: str, details: bool = False) -> None:
        super().__init__(format)
        self._details = details

    def format(self, record: logging.LogRecord) -> str:
        shown = record if self._details else _discreet(record)
        return _PASSWORD.sub(r"\1…@", _LINK.sub(r"\1…", super().format(shown)))


def cause(error: BaseException) -> str:
    """On one line: its type, and as much of its message as cannot hold a value."""
    original = error.__cause__ or error  # Django wraps the driver's error
    if isinstance(original, sqlite3.Error):
        # SQLite's own messages name columns only. Those without a code are Python's.
        is_harmless = hasattr(original, "sqlite_errorcode")
    else:
        kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
        is_harmless = bool(kinds & _HARMLESS)
    if is_harmless:
        said = str(error).strip().partition("\n")[0]
    elif getattr(original, "sqlstate", None):
        said = type(original).__name__  # such as UniqueViolation
    elif isinstance(error, OSError) and error.errno:
        said = os.strerror(error.errno)
    else:
        return type(error).__name__
    return f"{type(error).__name__}: {said}"


def catch_strays() -> None:
    """Python would print these to standard error by itself, messages and all."""

    def log(
        kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error and kind is not SystemExit:
            logging.getLogger(__name__).error("Nothing caught this.", exc_info=(kind, error, trace))

    def log_hooked(stray: Any) -> None:
        log(stray.exc_type, stray.exc_value, stray.exc_traceback)

    sys.excepthook = log
    threading.excepthook = sys.unraisablehook = log_hooked
    logging.captureWarnings(True)


def _discreet(record: logging.LogRecord) -> logging.LogRecord:
    """A copy, since other handlers get the same record."""
    error = record.exc_info[1] if record.exc_info else None
    trace = "\n".join(_traceback(error)) if error else None
    safe = {"msg": _message(record), "args": None, "exc_info": None, "exc_text": trace}
    return logging.makeLogRecord(vars(record) | safe)


def _message(record: logging.LogRecord) -> str:
    if record.name == "py.warnings" and (place := re.match(r".*?:\d+: \w+", record.getMessage())):
        return place[0]
    if not _TRUSTED.match(record.name):
        return f"A message from {record.pathname}:{record.lineno} is left out."
    message, values = str(_told(record.msg)), record.args
    if not values:
        return message
    return message % (tuple(map(_told, values)) if isinstance(values, tuple) else values)


def _told(value: object) -> object:
    return cause(value) if isinstance(value, BaseException) else value


def _traceback(error: BaseException) -> Iterator[str]:
    chain = [error]
    while (earlier := _earlier(chain[0])) and earlier not in chain:
        chain.insert(0, earlier)
    for one in chain:
        yield "Traceback (most recent call last):"
        yield "".join(traceback.format_tb(one.__traceback__)) + cause(one)


def _earlier(error: BaseException) -> BaseException | None:
    return error.__cause__ if error.__suppress_context__ else error.__context__
