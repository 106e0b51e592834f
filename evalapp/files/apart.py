"""Calls a function in a process of its own, to parse an upload or to write a large export.

A file that makes a parser abort, or fill the memory, then costs only its own request.
"""

import logging
import multiprocessing
import multiprocessing.forkserver
import multiprocessing.util
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from labeling.errors import InputError

T = TypeVar("T")

# The first call starts a fork server, which loads the code that they need. Each call forks it.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["evalapp.files.apart_setup"])
_STARTING = threading.Lock()
_FAILED = "Reading the file failed. It may be damaged, or too large for this machine's memory."

log = logging.getLogger(__name__)


class ProcessFailed(InputError):
    """The process crashed or was killed."""


def start_fork_server() -> None:
    """Returns at once. A call that comes a few seconds later then finds the code loaded."""
    with _safe_path():
        multiprocessing.forkserver.ensure_running()


def remove_fork_servers_socket() -> None:
    """For a process that ends with `os._exit`. At an ordinary exit, multiprocessing does this."""
    with suppress(OSError):
        shutil.rmtree(multiprocessing.util.get_temp_dir())


def call_apart(function: Callable[..., T], *arguments: Any) -> T:
    """Returns what `function(*arguments)` returns, or raises the InputError that it raises.

    The function, its arguments and its result are pickled. It is outside any transaction.
    """
    receiver, sender = _PROCESSES.Pipe(duplex=False)
    process = _PROCESSES.Process(
        target=_call_and_send, args=(sender, function, arguments), daemon=True
    )
    with receiver:
        with sender, _safe_path():
            process.start()
        try:
            answer = receiver.recv()
        except (EOFError, OSError):  # The process ended before it had sent all of its answer.
            answer = None
    process.join()
    if process.exitcode:
        log.error("The process for an upload or an export ended with code %s.", process.exitcode)
    if answer is None:
        raise ProcessFailed(_FAILED)
    result, refusal = answer
    if refusal is not None:
        raise InputError(refusal)
    return cast(T, result)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keeps a new process from importing a file in the working directory as a module."""
    with _STARTING:
        before = os.environ.get("PYTHONSAFEPATH", "")
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            yield
        finally:
            os.environ["PYTHONSAFEPATH"] = before


def _call_and_send(
    sender: Connection, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    threading.Thread(target=_end_with_caller, daemon=True).start()
    try:
        sender.send((function(*arguments), None))
    except InputError as error:
        sender.send((None, str(error)))
    except BaseException:  # A panic in a library that is written in Rust is no Exception.
        # multiprocessing would print the traceback with text from the file. Our log omits that.
        log.exception("Reading an upload or writing an export failed.")


def _end_with_caller() -> None:
    """A caller that is killed cannot stop this process, which might otherwise go on for minutes."""
    if caller := multiprocessing.parent_process():
        caller.join()
        os._exit(1)
