"""The command line. `evalapp` and `python manage.py` both start here."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import django
from django.apps import apps
from django.core.management import execute_from_command_line, get_commands
from django.db import connections

from evalapp.cli.shared.streams import PipeSafeStream, discard
from evalapp.full_disk import chain_of, is_full_disk
from evalapp.logs import cause, log_uncaught_errors
from labeling.errors import InputError

# Exit code 1 means a failed gate, so no refusal, full disk or crash may end in it.
NOT_DONE = 2
CRASHED = 3
INTERRUPTED = 130


def main() -> NoReturn:
    # This overrides the variable, which may be left over from another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "evalapp.settings"
    # NumPy's products here are small, and its spare threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A full collection walks all of Django and the frameworks, and stalls every thread.
    gc.set_threshold(20_000)
    gc.disable()  # Importing makes next to no garbage. Each command switches it on again.
    log_uncaught_errors()
    sys.stdout, sys.stderr = PipeSafeStream(sys.stdout), PipeSafeStream(sys.stderr)
    try:
        code = execute(sys.argv[1:])
        if apps.ready:
            connections.close_all()  # SQLite then moves its log into the database's own file.
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in a library that is written in Rust is no Exception.
        _report_crash(error)
        code = CRASHED
    gc.freeze()  # Otherwise the last collection takes a quarter of a short command's time.
    sys.exit(code)


def execute(arguments: Sequence[str]) -> int:
    """Runs a command, and turns a refusal, a full disk or Ctrl-C into a message and exit code."""
    try:
        code = _run(arguments)
        sys.stdout.flush()  # Python would otherwise meet a full disk only as it exits.
    except KeyboardInterrupt as interruption:
        if _notes_on(interruption):
            _print_error("Interrupted.", interruption)
        return INTERRUPTED
    except Exception as error:
        if is_full_disk(error):
            _print_error(_full_disk_message(error), error)
        elif isinstance(error, InputError):
            _print_error(str(error), error)
        else:
            raise
        return NOT_DONE
    return code


def _run(arguments: Sequence[str]) -> int:
    if not apps.ready:
        django.setup()
    # These two import models, which need Django to be set up.
    from evalapp.cli.commands import dispatch
    from evalapp.operations import schema

    if arguments and arguments[0] in get_commands():  # Django's own commands, such as `migrate`
        if arguments[0] not in ("check", "makemigrations"):  # These work without a database.
            with schema.explaining("The database cannot be opened"):
                schema.require_known_schema()
        gc.enable()
        execute_from_command_line(["evalapp", *arguments])
        return 0
    return dispatch(arguments)


def _report_crash(error: BaseException) -> None:
    """The hook writes the traceback to the log, which leaves out what may be private."""
    sys.excepthook(type(error), error, error.__traceback__)
    _print_error(f"The command failed unexpectedly ({cause(error)}).", error)


def _full_disk_message(error: Exception) -> str:
    """A refusal that comes straight from writing a file names the file and the cause."""
    if isinstance(error, InputError) and isinstance(error.__cause__, OSError):
        return f"{error} Make room, and give the command again."
    return "The disk is full. Make room, and give the command again."


def _notes_on(error: BaseException) -> list[str]:
    """An action that is cut short notes on the error what it has left behind."""
    for link in chain_of(error):
        if notes := getattr(link, "__notes__", None):
            return list(notes)
    return []


def _print_error(message: str, error: BaseException) -> None:
    """On a full disk the streams may fail too, which must not change the exit code."""
    if notes := _notes_on(error):
        message = f"{message.rstrip('.')}. {' '.join(notes)}"
    with suppress(OSError):
        print(f"evalapp: {message}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            discard(stream)
