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

# The warnings and errors of these loggers hold nothing private but exceptions, paths and URLs,
# which `SafeFormatter` cleans. celery.app.trace and asyncio are not trusted, because they write
# an exception's text into the message itself.
_TRUSTED_LOGGERS = re.compile(
    r"(evalapp|labeling|django|waitress|psycopg|kombu|celery\.worker)(\.|$)"
)
# The first line of these errors is about a connection, a lock or a disk. Values come only later.
_HARMLESS_ERRORS = {
    "django.db.utils.InterfaceError",
    "django.db.utils.OperationalError",
    "kombu.exceptions.OperationalError",
    "psycopg.OperationalError",
    "redis.exceptions.RedisError",
}
_SIGN_IN_LINK = re.compile(r"(/sign-in/\w+/)[^/\s]+")
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@]*:)\S*@")


class SafeFormatter(logging.Formatter):
    """With `details`, messages are kept whole, and only links and passwords are hidden."""

    def __init__(self, format: str, details: bool = False) -> None:
        super().__init__(format)
        self._details = details

    def format(self, record: logging.LogRecord) -> str:
        shown = record if self._details else _cleaned_copy(record)
        text = _SIGN_IN_LINK.sub(r"\1…", super().format(shown))
        return _PASSWORD_IN_URL.sub(r"\1…@", text)


def cause(error: BaseException) -> str:
    """One line with the error's type, and as much of its message as cannot hold a value."""
    original = error.__cause__ or error  # Django wraps the driver's error.
    if isinstance(original, sqlite3.Error):
        # SQLite's own messages name columns only. An error without a code comes from Python.
        is_harmless = hasattr(original, "sqlite_errorcode")
    else:
        kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
        is_harmless = bool(kinds & _HARMLESS_ERRORS)
    if is_harmless:
        detail = str(error).strip().partition("\n")[0]
    elif getattr(original, "sqlstate", None):
        detail = type(original).__name__  # such as UniqueViolation
    elif isinstance(error, OSError) and error.errno:
        detail = os.strerror(error.errno)
    else:
        return type(error).__name__
    return f"{type(error).__name__}: {detail}"


def log_uncaught_errors() -> None:
    """Logs uncaught errors and warnings, which Python would print with their whole messages."""

    def log(
        kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error and kind is not SystemExit:
            logging.getLogger(__name__).error("Nothing caught this.", exc_info=(kind, error, trace))

    def log_hooked(uncaught: Any) -> None:
        log(uncaught.exc_type, uncaught.exc_value, uncaught.exc_traceback)

    sys.excepthook = log
    threading.excepthook = sys.unraisablehook = log_hooked
    logging.captureWarnings(True)


def _cleaned_copy(record: logging.LogRecord) -> logging.LogRecord:
    """The record itself is left alone, because other handlers get it too."""
    error = record.exc_info[1] if record.exc_info else None
    trace = "\n".join(_safe_traceback(error)) if error else None
    safe = {"msg": _safe_message(record), "args": None, "exc_info": None, "exc_text": trace}
    return logging.makeLogRecord(vars(record) | safe)


def _safe_message(record: logging.LogRecord) -> str:
    if record.name == "py.warnings":
        place_and_category = re.match(r".*?:\d+: \w+", record.getMessage())
        if place_and_category:
            return place_and_category[0]
    if not _TRUSTED_LOGGERS.match(record.name):
        return f"A message from {record.pathname}:{record.lineno} is left out."
    message = str(_safe_value(record.msg))
    if not record.args:
        return message
    if isinstance(record.args, tuple):
        return message % tuple(map(_safe_value, record.args))
    return message % record.args


def _safe_value(value: object) -> object:
    return cause(value) if isinstance(value, BaseException) else value


def _safe_traceback(error: BaseException) -> Iterator[str]:
    chain = [error]
    while (earlier := _earlier_error(chain[0])) and earlier not in chain:
        chain.insert(0, earlier)
    for link in chain:
        yield "Traceback (most recent call last):"
        yield "".join(traceback.format_tb(link.__traceback__)) + cause(link)


def _earlier_error(error: BaseException) -> BaseException | None:
    return error.__cause__ if error.__suppress_context__ else error.__context__
