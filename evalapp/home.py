"""The home folder (EVALAPP_HOME), and the lock files and the secret key that are kept in it."""

import os
import secrets
import shutil
import time
from pathlib import Path

from filelock import FileLock

from labeling.errors import InputError


def make_home(path: str) -> Path:
    home = Path(path).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "locks").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {home} as EVALAPP_HOME: {error.strerror}.") from error
    return home


def lock(home: Path, name: str) -> FileLock:
    """A lock for the processes of one machine. `work.locks` has one that spans machines."""
    return FileLock(home / "locks" / name)


def secret_key(home: Path) -> str:
    """Reads the key, and makes it first if there is none."""
    path = home / "secret_key"
    with lock(home, "secret_key"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def replace_secret_key(home: Path, key: str) -> None:
    """Installs the key of a backup that is being restored.

    The old key is kept in a copy, since it decrypts the judges' keys in the previous database.
    """
    path = home / "secret_key"
    draft = home / "secret_key.new"
    with lock(home, "secret_key"):
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write(key)
            file.flush()
            os.fsync(file)
        if path.exists():
            shutil.copy(path, home / f"secret_key.until-{time.time_ns()}")
        draft.replace(path)
