"""Inserting many records in one statement, where `bulk_create` spends its time on each value."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, JSONField, Model

from labeling import sql

_AS_THEY_ARE = {str, int, float, bool, type(None)}
_MAX_VALUES = 30_000  # SQLite takes 32,766 in a statement


def insert_all(instances: Iterable[Model]) -> None:
    """For one model, with no `auto_now` field and nothing unsaved to point at. Sets their ids."""
    if not (new := list(instances)):
        return
    meta, database = new[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    values_of = attrgetter(*(field.attname for field in fields))
    prepared = [_preparing(field) for field in fields]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    size = _MAX_VALUES // len(fields)
    for batch in (new[start : start + size] for start in range(0, len(new), size)):
        values = [
            prepare(value)
            for instance in batch
            for prepare, value in zip(prepared, values_of(instance), strict=True)
        ]
        rows = ", ".join([sql.slots(fields)] * len(batch))
        with database.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({columns}) VALUES {rows} RETURNING {meta.pk.column}",
                values,
            )
            for instance, (pk,) in zip(batch, cursor.fetchall(), strict=True):
                instance.pk, instance._state.adding, instance._state.db = pk, False, database.alias


def _preparing(field: Field[Any, Any]) -> Callable[[Any], Any]:
    database = connections[DEFAULT_DB_ALIAS]
    if not isinstance(field, JSONField):
        return lambda value: (
            value if type(value) in _AS_THEY_ARE else field.get_db_prep_save(value, database)
        )
    empty = {kind: field.get_db_prep_save(kind(), database) for kind in (list, dict)}
    return lambda value: (
        empty[type(value)]
        if not value and type(value) in empty
        else field.get_db_prep_save(value, database)
    )


@contextmanager
def synced_later() -> Iterator[None]:
    """These commits do not wait for the disk. The next ordinary one makes them durable too."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    sql.run("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        sql.run("PRAGMA synchronous = FULL")
