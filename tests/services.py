"""A throwaway PostgreSQL and Redis on loopback, which a test may crash and start again."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
import redis

from tests.installation import until


class NotInstalled(Exception):
    pass


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH, and PgBouncer off a user's."""
    versions = Path("/usr/lib/postgresql").glob("*/bin")
    newest_first = sorted(versions, key=lambda path: float(path.parent.name), reverse=True)
    folders = [*os.get_exec_path(), *map(str, newest_first), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not found:
        raise NotInstalled(f"{name} is not installed.")
    return found


@contextlib.contextmanager
def running(service):
    """For a test, which is skipped if the service's programs are missing."""
    try:
        with service:
            yield service
    except NotInstalled as missing:
        pytest.skip(str(missing))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service(contextlib.AbstractContextManager):
    """A server in a folder of its own. It keeps its port when it is started again."""

    user = None

    def __enter__(self):
        self.port = free_port()
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="evalapp-")))
            self.prepare()
            self.start()
            stack.callback(self.crash)
            self._leaving = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._leaving.close()

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = self.spawn(self.command(), stdout=output, stderr=output)
        until(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, log.read_text()

    def spawn(self, command, **streams):
        return subprocess.Popen([*map(str, command)], cwd=self.folder, user=self.user, **streams)

    def crash(self):
        self.process.send_signal(self.fatal_signal)
        self.process.wait()


class Postgres(Service):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    fatal_signal = signal.SIGQUIT  # every backend ends at once, and the next start replays the log
    _numbers = itertools.count(1)

    def __init__(self, *, fsync=False):
        """Only a crash of the machine would show that fsync is off, and it saves time."""
        self.fsync = "on" if fsync else "off"

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        # A language's collation, as on most servers: unlike SQLite's, it does not sort by bytes.
        locale = ["--locale=C", "--encoding=UTF8", "--locale-provider=icu", "--icu-locale=en-US"]
        initdb = [program("initdb"), "data", "--username=evalapp", "--auth=trust", "--no-sync"]
        if "--icu-locale" not in subprocess.check_output([initdb[0], "--help"], text=True):
            raise NotInstalled("PostgreSQL 15 or later is not installed.")
        assert self.spawn([*initdb, *locale], stdout=subprocess.DEVNULL).wait() == 0

    def command(self):
        listening = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        durability = [f"--{name}={self.fsync}" for name in ("fsync", "full_page_writes")]
        return [program("postgres"), "-D", "data", *listening, *durability]

    def answers(self):
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def url(self, database="postgres"):
        return f"postgresql://evalapp@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"evalapp_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Service):
    """It saves nothing, so a crash empties it."""

    fatal_signal = signal.SIGKILL

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def answers(self):
        with contextlib.suppress(redis.ConnectionError), self.client() as client:
            return client.ping()
        return False

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url())
