"""A worker as a child of the command that needs it, in the same process group."""

import os
import subprocess
import sys
import time
from typing import Self

from evalapp.judging.runs.jobs import forget_worker
from evalapp.work.connections import release_connection
from evalapp.work.leases import worker_name

THREADS = 32
_GRACE = 5  # seconds for the work in hand; what is cut off goes to the next worker
_QUICK_EXIT = 10  # A worker that exits within this many seconds has failed to start.
_MAX_QUICK_EXITS = 3


class WorkerProcess:
    def __init__(self, threads: int = THREADS) -> None:
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._quick_exits = 0

    def keep_running(self) -> bool:
        """Starts the worker unless it runs. Returns False once it has failed to start too often."""
        if self._process and self._process.poll() is None:
            return True
        if self._process:
            _forget(self._process, died=True)
            was_quick = time.monotonic() - self._started < _QUICK_EXIT
            self._quick_exits = self._quick_exits + 1 if was_quick else 0
            self._process = None
        if self._quick_exits >= _MAX_QUICK_EXITS:
            return False
        # -P: a file in the working directory must not stand in for a module.
        command = [sys.executable, "-P", "-m", "evalapp", "worker", f"--parent={os.getpid()}"]
        self._process = subprocess.Popen(
            [*command, f"--concurrency={self._threads}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # Only Celery's remarks on shutting down go there.
        )
        self._started = time.monotonic()
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is None:
            return
        try:
            self._process.terminate()
            self._process.wait(_GRACE)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            self._process.kill()
            self._process.wait()
        _forget(self._process, died=False)


def _forget(worker: subprocess.Popen[bytes], *, died: bool) -> None:
    # This thread's connection may be idle and broken since the database restarted.
    release_connection()
    forget_worker(worker_name(worker.pid), died=died)
