"""Runs a statement that is written out."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, LiteralString

from django.db import connection


def run(statement: LiteralString, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def slots(values: Collection[Any]) -> LiteralString:
    """The placeholders for `IN`."""
    return "(" + ", ".join(["%s"] * len(values)) + ")" if values else "(NULL)"


@contextmanager
def synced_later() -> Iterator[None]:
    """These commits do not wait for the disk. The next ordinary one makes them durable too."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    run("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        run("PRAGMA synchronous = FULL")
