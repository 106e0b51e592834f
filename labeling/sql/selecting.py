"""Reads whole records of one table."""

from functools import cache
from typing import Any, LiteralString

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.http import Http404

from labeling.sql.columns import AnyField, Column, converters_of, from_database
from labeling.sql.instances import AnyModel, as_stored


def select(
    model: type[AnyModel], condition: LiteralString, *values: Any, lock: bool = False
) -> list[AnyModel]:
    database = connections[DEFAULT_DB_ALIAS]
    statement = f"{_select_from(model)} WHERE {condition}"
    if lock and database.features.has_select_for_update:  # SQLite has one writer at a time
        statement += " FOR NO KEY UPDATE"  # Others may still insert records that point at it.
    with database.cursor() as cursor:
        try:
            cursor.execute(statement, values)
        except OverflowError:  # An id from a URL can be too long for SQLite.
            return []
        records = cursor.fetchall()
    if not records:
        return []
    columns: list[Column] = list(zip(*records, strict=True))
    for place, field in _fields_to_convert(model):
        columns[place] = from_database(field, columns[place], database)
    names = [field.attname for field in model._meta.concrete_fields]
    return [
        as_stored(model, dict(zip(names, record, strict=False)))
        for record in zip(*columns, strict=True)
    ]


def one_or_404(model: type[AnyModel], condition: LiteralString, *values: Any) -> AnyModel:
    instances = select(model, condition, *values)
    if not instances:
        raise Http404
    return instances[0]


@cache
def _select_from(model: type[Model]) -> str:
    names = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    return f"SELECT {names} FROM {model._meta.db_table}"


@cache
def _fields_to_convert(model: type[Model]) -> list[tuple[int, AnyField]]:
    """Each with its place among the model's fields."""
    database = connections[DEFAULT_DB_ALIAS]
    return [
        (place, field)
        for place, field in enumerate(model._meta.concrete_fields)
        if converters_of(field, database)
    ]
