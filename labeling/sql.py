"""Plain SQL for the statements that run on every submit, for every score and every imported row.

Django takes several times as long to build a simple queryset as the database takes to answer it.
Everything else uses querysets. A condition is always a literal: values go in as parameters.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, LiteralString, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model
from django.http import Http404

M = TypeVar("M", bound=Model)
_AS_THEY_ARE = {str, int, float, bool, type(None)}
_MAX_VALUES = 30_000  # SQLite takes 32,766 in a statement


def select(model: type[M], condition: LiteralString, *values: Any, lock: bool = False) -> list[M]:
    statement = f"SELECT * FROM {model._meta.db_table} WHERE {condition}"
    if lock and connection.features.has_select_for_update:  # SQLite has one writer at a time
        statement += " FOR NO KEY UPDATE"  # which lets others insert what points at it
    try:
        return list(model._default_manager.raw(statement, values))
    except OverflowError:  # an id from a URL, too long for SQLite
        return []


def one_or_404(model: type[M], condition: LiteralString, *values: Any) -> M:
    for found in select(model, condition, *values):
        return found
    raise Http404


def insert(instances: Iterable[M]) -> list[M]:
    """For one model, with no `auto_now` field and nothing unsaved to point at. Sets their ids."""
    if not (new := list(instances)):
        return new
    meta, database = new[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    size = _MAX_VALUES // len(fields)
    for batch in (new[start : start + size] for start in range(0, len(new), size)):
        rows = ", ".join([slots(fields)] * len(batch))
        with database.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({columns}) VALUES {rows} RETURNING {meta.pk.column}",
                _values(batch, fields),
            )
            for instance, (pk,) in zip(batch, cursor.fetchall(), strict=True):
                instance.pk, instance._state.adding, instance._state.db = pk, False, database.alias
    return new


def update(instance: Model) -> None:
    """Save every field of a stored instance."""
    meta = instance._meta
    fields = [field for field in meta.concrete_fields if not field.primary_key]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {meta.db_table} SET {changes} WHERE {meta.pk.column} = %s",
            [*_values([instance], fields), instance.pk],
        )


def run(statement: LiteralString, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def slots(values: Collection[Any]) -> LiteralString:
    """The placeholders for `IN`."""
    return "(" + ", ".join("%s" for _ in values) + ")" if values else "(NULL)"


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


def _values(instances: Iterable[Model], fields: list[Field[Any, Any]]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for every field
    values_of = attrgetter(*(field.attname for field in fields))
    prepared = [_preparing(field, database) for field in fields]
    return [
        prepare(value)
        for instance in instances
        for prepare, value in zip(prepared, values_of(instance), strict=True)
    ]


def _preparing(field: Field[Any, Any], database: BaseDatabaseWrapper) -> Callable[[Any], Any]:
    """Django's own preparation, but for the commonest values, where it is most of the work."""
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
