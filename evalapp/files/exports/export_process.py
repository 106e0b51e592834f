"""A large export is written by a process of its own, which gives way to all others.

In a thread of the server it would hold the interpreter, and afterwards keep its memory.
"""

import gc
import os
import pickle
import subprocess
import sys
from typing import IO, TYPE_CHECKING

import django

from evalapp.logs import catch_strays

if TYPE_CHECKING:  # the child can import no model until Django is set up
    from evalapp.files.exports.selection import Options
    from labeling.datasets.models import Dataset


def write_apart(format_name: str, dataset: "Dataset", out: IO[bytes], options: "Options") -> None:
    """`out` is a real file."""
    # -P: a file in the working directory must not stand in for a module.
    command = [sys.executable, "-P", "-m", __name__]
    order = pickle.dumps((format_name, dataset, options))
    subprocess.run(command, input=order, stdout=out, check=True)


def _write() -> None:
    os.nice(10)
    gc.disable()  # or it would walk what is loaded again and again, and once more at the exit
    catch_strays()
    django.setup()
    from evalapp.files.exports.exporting import FORMATS

    format_name, dataset, options = pickle.load(sys.stdin.buffer)
    gc.freeze()
    gc.enable()
    FORMATS[format_name].write(dataset, None, sys.stdout.buffer, options)


if __name__ == "__main__":
    _write()
