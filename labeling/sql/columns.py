"""Converts values between Python and the database as Django does, but a column at a time."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from enum import Enum
from operator import itemgetter
from typing import Any

import pydantic_core
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model

Column = Sequence[Any]  # the values of one field, with one for each record
AnyField = Field[Any, Any]

_NEED_NO_PREPARING = {str, int, float, bool, type(None)}
_EMPTY_JSON: dict[type, str | None] = {list: "[]", dict: "{}", type(None): None}
_JSON_ENCODER = json.JSONEncoder(check_circular=False)


def columns_of(instances: Sequence[Model], fields: Sequence[AnyField]) -> list[Column]:
    """No field of the instances may be deferred."""
    attributes = list(map(vars, instances))
    return [list(map(itemgetter(field.attname), attributes)) for field in fields]


def to_database(field: AnyField, column: Column, database: BaseDatabaseWrapper) -> Column:
    if isinstance(field, JSONField):
        return list(map(_as_json_text, column))
    if _NEED_NO_PREPARING.issuperset(map(type, column)):
        return column
    prepared = {value: _prepared(field, value, database) for value in set(column)}
    return list(map(prepared.__getitem__, column))


def from_database(field: AnyField, column: Column, database: BaseDatabaseWrapper) -> Column:
    if isinstance(field, JSONField):
        return list(map(_parsed_json, column))
    for convert in converters_of(field, database):
        converted = {value: convert(value, field.cached_col, database) for value in set(column)}
        column = list(map(converted.__getitem__, column))
    return column


def converters_of(field: AnyField, database: BaseDatabaseWrapper) -> list[Callable[..., Any]]:
    """What Django applies to each value of the field that it reads."""
    column = field.cached_col
    return [*database.ops.get_db_converters(column), *column.get_db_converters(database)]


def _prepared(field: AnyField, value: Any, database: BaseDatabaseWrapper) -> Any:
    if type(value) is datetime and value.tzinfo is UTC:  # Each label has a time of its own.
        return value if database.vendor == "postgresql" else str(value).removesuffix("+00:00")
    return field.get_db_prep_save(value.value if isinstance(value, Enum) else value, database)


def _as_json_text(value: Any) -> str | None:
    if not value and type(value) in _EMPTY_JSON:
        return _EMPTY_JSON[type(value)]
    return _JSON_ENCODER.encode(value)


def _parsed_json(text: str | None) -> Any:
    if text is None:
        return None
    try:
        return pydantic_core.from_json(text)
    except ValueError:  # It refuses half a surrogate pair and deep nesting, which `json` reads.
        return json.loads(text)
