"""Plain SQL for the statements that run on every submit, for every score and every imported row.

Django takes several times as long to build a simple queryset as the database takes to answer it.
Sessions, locks and backups use this module too. A condition is always a literal, and values go in
as parameters.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, LiteralString, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model
from django.http import Http404

AnyModel = TypeVar("AnyModel", bound=Model)
_NEED_NO_PREPARING = {str, int, float, bool, type(None)}
_MAX_VALUES = 30_000  # SQLite takes 32,766 in a statement


def select(
    model: type[AnyModel], condition: LiteralString, *values: Any, lock: bool = False
) -> list[AnyModel]:
    statement = f"SELECT * FROM {model._meta.db_table} WHERE {condition}"
    if lock and connection.features.has_select_for_update:  # SQLite has one writer at a time
        statement += " FOR NO KEY UPDATE"  # Others may still insert records that point at it.
    try:
        return list(model._default_manager.raw(statement, values))
    except OverflowError:  # An id from a URL can be too long for SQLite.
        return []


def one_or_404(model: type[AnyModel], condition: LiteralString, *values: Any) -> AnyModel:
    instances = select(model, condition, *values)
    if not instances:
        raise Http404
    return instances[0]


def insert(instances: Iterable[AnyModel]) -> list[AnyModel]:
    """Stores instances of one model, and sets their ids.

    The model may have no `auto_now` field, and no instance may point at an unsaved one.
    """
    new = list(instances)
    if not new:
        return new
    meta = new[0]._meta
    database = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    size = _MAX_VALUES // len(fields)
    for start in range(0, len(new), size):
        batch = new[start : start + size]
        rows = ", ".join([slots(fields)] * len(batch))
        with database.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({columns}) VALUES {rows} RETURNING {meta.pk.column}",
                _values(batch, fields),
            )
            for instance, (pk,) in zip(batch, cursor.fetchall(), strict=True):
                instance.pk = pk
                instance._state.adding = False
                instance._state.db = database.alias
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
    preparers = [_preparer_for(field, database) for field in fields]
    return [
        prepare(value)
        for instance in instances
        for prepare, value in zip(preparers, values_of(instance), strict=True)
    ]


def _preparer_for(field: Field[Any, Any], database: BaseDatabaseWrapper) -> Callable[[Any], Any]:
    """Prepares values as Django does, but skips that slow work for the commonest ones."""
    if not isinstance(field, JSONField):
        return lambda value: (
            value if type(value) in _NEED_NO_PREPARING else field.get_db_prep_save(value, database)
        )
    empty = {kind: field.get_db_prep_save(kind(), database) for kind in (list, dict)}
    return lambda value: (
        empty[type(value)]
        if not value and type(value) in empty
        else field.get_db_prep_save(value, database)
    )
