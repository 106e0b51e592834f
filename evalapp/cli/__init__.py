"""The command line. `evalapp` and `python manage.py` both start here."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import django
from django.apps import apps
from django.core.management import execute_from_command_line, get_commands
from django.db import connections

from evalapp.logs import catch_strays
from labeling.errors import InputError

BAD_INPUT = 2


def main() -> NoReturn:
    # Not a default: a variable left over from another Django project must not win.
    os.environ["DJANGO_SETTINGS_MODULE"] = "evalapp.settings"
    # NumPy's products here are small, and its spare threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A full collection walks all of Django and the frameworks, and stalls every thread.
    gc.set_threshold(20_000)
    catch_strays()
    code = execute(sys.argv[1:])
    if apps.ready:
        connections.close_all()  # SQLite then moves its log into the database's own file
    gc.freeze()  # or the exit would take a quarter of a short command's time
    sys.exit(code)


def execute(arguments: Sequence[str]) -> int:
    try:
        django.setup()
        from evalapp.cli.commands import dispatch  # it imports models

        if arguments and arguments[0] in get_commands():
            execute_from_command_line(["evalapp", *arguments])
            return 0
        return dispatch(arguments)
    except InputError as error:
        print(f"evalapp: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `evalapp report D | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
