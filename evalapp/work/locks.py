"""Locks for work that spans many transactions. Each is freed when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection
from filelock import Timeout

from evalapp.home import lock
from evalapp.work.outages import OUTAGE
from labeling import sql


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Waits for the lock. PostgreSQL holds it itself, as its users may have no folder in common."""
    if connection.vendor != "postgresql":
        with lock(settings.HOME, name):
            yield
        return
    sql.run("SELECT pg_advisory_lock(hashtextextended(%s, 0))", name)
    try:
        yield
    finally:
        with suppress(*OUTAGE):  # the lock has gone with the connection
            sql.run("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", name)


def is_held(name: str) -> bool:
    """Whether `exclusively` would have to wait."""
    if connection.vendor == "postgresql":
        ((is_free,),) = sql.run("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", name)
        return not is_free
    try:
        with lock(settings.HOME, name).acquire(blocking=False):
            return False
    except Timeout:
        return True
