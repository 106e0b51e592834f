"""Saves the fields of stored instances."""

from collections.abc import Collection, Sequence
from itertools import chain

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, Model

from labeling.sql.columns import AnyField, columns_of, to_database
from labeling.sql.statements import slots

_RECORDS_IN_A_STATEMENT = 200


def update(instance: Model, names: Collection[str] = ()) -> None:
    """Saves the named fields, or else every field."""
    update_all([instance], names)


def update_all(instances: Sequence[Model], names: Collection[str] = ()) -> None:
    """Saves the named fields, or else every field, of instances of one model."""
    if not instances:
        return
    meta = instances[0]._meta
    database = connections[DEFAULT_DB_ALIAS]
    changed: list[AnyField] = [
        field
        for field in meta.concrete_fields
        if not field.primary_key and (not names or field.name in names)
    ]
    fields = [*changed, meta.pk]
    columns = [
        to_database(field, column, database)
        for field, column in zip(fields, columns_of(instances, fields), strict=True)
    ]
    records = list(zip(*columns, strict=True))
    with database.cursor() as cursor:
        for first in range(0, len(records), _RECORDS_IN_A_STATEMENT):
            some = records[first : first + _RECORDS_IN_A_STATEMENT]
            statement = _statement(meta.db_table, fields, len(some), database)
            cursor.execute(statement, list(chain.from_iterable(some)))


def _statement(
    table: str, fields: list[AnyField], record_count: int, database: BaseDatabaseWrapper
) -> str:
    """The last of the fields is the primary key."""
    *changed, key = fields
    if record_count == 1:
        changes = ", ".join(f'"{field.column}" = %s' for field in changed)
        return f"UPDATE {table} SET {changes} WHERE {key.column} = %s"
    changes = ", ".join(
        f'"{field.column}" = {_typed(f"given.column{number}", field, database)}'
        for number, field in enumerate(changed, 1)
    )
    records = ", ".join([slots(fields)] * record_count)
    return (
        f"UPDATE {table} SET {changes} FROM (VALUES {records}) AS given "
        f"WHERE {table}.{key.column} = given.column{len(fields)}"
    )


def _typed(value: str, field: AnyField, database: BaseDatabaseWrapper) -> str:
    """PostgreSQL takes JSON and NULL in a list of values for text. A cast would cut a long text."""
    if database.vendor != "postgresql" or isinstance(field, CharField):
        return value
    return f"CAST({value} AS {field.db_type(database)})"
