"""Tells whether an error comes from a full disk, whichever library raised the error."""

import errno
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
# SQLite gives IOERR_SHMSIZE when it opens a database and cannot make the index of its log.
_SQLITE_NO_ROOM = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE}
_POSTGRESQL_DISK_FULL = "53100"
_ROOM_FOR_A_TRANSACTION = 2**16  # bytes


def is_full_disk(error: BaseException) -> bool:
    return any(map(_says_no_room, chain_of(error)))


def require_room(folder: Path) -> None:
    """Raises on a full disk, which a process that only reads would otherwise never notice."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(bytes(_ROOM_FOR_A_TRANSACTION))


def chain_of(error: BaseException) -> Iterator[BaseException]:
    """The error, then its cause, then the cause of that, and so on."""
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        yield link
        seen.append(link)
        link = link.__cause__ or link.__context__


def _says_no_room(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", None) in _SQLITE_NO_ROOM
    return getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
