"""Runs a statement that is written out."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, LiteralString

from django.db import connection

_SYNCING: dict[str, tuple[LiteralString, LiteralString]] = {
    "sqlite": ("PRAGMA synchronous = NORMAL", "PRAGMA synchronous = FULL"),
    "postgresql": ("SET synchronous_commit = off", "RESET synchronous_commit"),
}


def run(statement: LiteralString, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def slots(values: Collection[Any]) -> LiteralString:
    """The placeholders for `IN`."""
    return "(" + ", ".join(["%s"] * len(values)) + ")" if values else "(NULL)"


def refresh_statistics(table: LiteralString, columns: LiteralString) -> None:
    """Tells PostgreSQL's planner of new records, which autovacuum does only minutes later."""
    if connection.vendor == "postgresql":
        run(f"ANALYZE (SKIP_LOCKED) {table} ({columns})")


@contextmanager
def larger_cache() -> Iterator[None]:
    """SQLite's own 2 MB hold less than a batch of rows changes, so it would write pages twice."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    run("PRAGMA cache_size = -16000")  # A negative size is in kilobytes.
    try:
        yield
    finally:
        run("PRAGMA cache_size = -2000")


@contextmanager
def synced_later() -> Iterator[None]:
    """These commits do not wait for the disk. The next ordinary one makes them durable too."""
    if connection.in_atomic_block:
        yield
        return
    relax, restore = _SYNCING[connection.vendor]
    run(relax)
    try:
        yield
    finally:
        run(restore)
