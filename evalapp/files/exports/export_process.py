"""Writes a large export in a process of its own, at a low priority.

In a thread of the server, the export would slow every request and afterwards keep its memory.
"""

import gc
import os
import pickle
import subprocess
import sys
from typing import IO, TYPE_CHECKING

import django

from evalapp.logs import log_uncaught_errors

if TYPE_CHECKING:  # The new process can import no model until Django is set up.
    from evalapp.files.exports.selection import Selection


def write_apart(format_name: str, selection: "Selection", out: IO[bytes]) -> None:
    """`out` becomes the standard output of the process, so it must have a file descriptor."""
    # -P: a file in the working directory must not stand in for a module.
    command = [sys.executable, "-P", "-m", __name__]
    request = pickle.dumps((format_name, selection))
    subprocess.run(command, input=request, stdout=out, check=True)


def _write_requested_export() -> None:
    os.nice(10)
    # The collector would walk the loaded modules again and again. It is off while they load, and
    # `freeze` then hides them from it.
    gc.disable()
    log_uncaught_errors()
    django.setup()
    from evalapp.files.exports.exporting import FORMATS

    format_name, selection = pickle.load(sys.stdin.buffer)
    gc.freeze()
    gc.enable()
    FORMATS[format_name].write(selection, sys.stdout.buffer)


if __name__ == "__main__":
    _write_requested_export()
