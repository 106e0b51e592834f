"""Writes a large export in a process of its own, at a low priority.

In a thread of the server or a worker, the export would slow everything else there, and afterwards
keep its memory. The process is a fork of one that has loaded the code already.
"""

import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import IO, Any, TypeVar

from django.db import connection

from evalapp.files.apart import ProcessFailed, call_apart
from labeling.errors import InputError

T = TypeVar("T")
_BUFFER_SIZE = 2**18  # bytes


def write_apart(write: Callable[[IO[bytes]], T], out: IO[bytes]) -> T:
    """Returns `write(out)`, or raises the InputError that it raises.

    `write` and its result are pickled, and `out` must have a file descriptor.
    """
    # multiprocessing hands a file descriptor to a new process only inside a Connection.
    with Connection(os.dup(out.fileno()), readable=False) as carrier:
        try:
            result: T | InputError = call_apart(_write, write, carrier, connection.settings_dict)
        except ProcessFailed as failure:  # Unlike with an upload, the input is not at fault.
            raise ChildProcessError("The process that wrote an export failed.") from failure
    if isinstance(result, InputError):
        raise result
    return result


def _write(
    write: Callable[[IO[bytes]], T], carrier: Connection, database: dict[str, Any]
) -> T | InputError:
    os.nice(10)
    database["OPTIONS"].pop("pool", None)  # A worker's pool would open more than one connection.
    connection.settings_dict.update(database)
    try:
        with open(carrier.fileno(), "wb", _BUFFER_SIZE, closefd=False) as out:
            return write(out)
    except InputError as error:  # `call_apart` would keep its message, but not its place.
        return error
    finally:
        connection.close()
