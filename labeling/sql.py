"""Plain SQL for the statements that run on every submit and for every score.

Django takes several times as long to build a simple queryset as the database takes to answer it.
Everything else uses querysets. A condition is always a literal: values go in as parameters.
"""

from collections.abc import Collection, Iterable
from typing import Any, LiteralString, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model
from django.http import Http404

M = TypeVar("M", bound=Model)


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
    """Store new instances, and give them their ids."""
    stored = list(instances)
    with connection.cursor() as cursor:
        for instance in stored:
            table, values = instance._meta.db_table, _values(instance)
            cursor.execute(
                f"INSERT INTO {table} ({', '.join(values)}) VALUES {slots(values)} RETURNING id",
                list(values.values()),
            )
            (instance.pk,) = cursor.fetchone()
            instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return stored


def update(instance: Model) -> None:
    """Save every field of a stored instance."""
    meta, values = instance._meta, _values(instance)
    changes = ", ".join(f"{column} = %s" for column in values)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {meta.db_table} SET {changes} WHERE {meta.pk.column} = %s",
            [*values.values(), instance.pk],
        )


def run(statement: LiteralString, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def slots(values: Collection[Any]) -> LiteralString:
    """The placeholders for `IN`."""
    return "(" + ", ".join("%s" for _ in values) + ")" if values else "(NULL)"


def _values(instance: Model) -> dict[str, Any]:
    """By quoted column, without the primary key."""
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look it up for every field
    return {
        f'"{field.column}"': field.get_db_prep_save(field.value_from_object(instance), database)
        for field in instance._meta.concrete_fields
        if not field.primary_key
    }
