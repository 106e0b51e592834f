"""Finds the keys in a validated row that the row format does not have."""

from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel


def unknown_keys(record: BaseModel) -> list[str]:
    """The keys at any depth, such as `claims.weight`."""
    keys = list(record.model_extra or ())
    values = vars(record)
    for name in _fields_for_records(type(record)):
        if value := values[name]:
            for part in value if isinstance(value, list) else [value]:
                for key in unknown_keys(part):
                    keys.append(f"{name}.{key}")
    return keys


@cache
def _fields_for_records(model: type[BaseModel]) -> list[str]:
    """The fields that hold a record or a list of records, if they hold anything."""
    return [name for name, field in model.model_fields.items() if _names_a_record(field.annotation)]


def _names_a_record(annotation: Any) -> bool:
    if get_origin(annotation):
        return any(map(_names_a_record, get_args(annotation)))
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
