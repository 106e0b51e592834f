"""Helps to read the records of many rows with few queries, and with little work for each record."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import TextField
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast
from pydantic_core import from_json

from labeling.annotation.labels.ledger import in_batches

ROWS_AT_ONCE = 500


def batches(row_ids: Iterable[int]) -> Iterator[list[int]]:
    return in_batches(row_ids, ROWS_AT_ONCE)


def among(ids: Iterable[int]) -> RawSQL:
    """The value for an `__in` lookup. Django would prepare each id as a parameter of its own."""
    listed = ",".join(f"{pk:d}" for pk in ids)
    return RawSQL(listed or "NULL", ())


def as_text(json_field: str) -> Cast:
    """Selects a JSON column as its text, for `parse_each`."""
    return Cast(json_field, TextField())


def parse_each(json_texts: Iterable[str]) -> list[Any]:
    """One call of Pydantic's parser is much quicker than a call of Python's for each text."""
    as_one_list = f"[{','.join(json_texts)}]"
    try:
        values: list[Any] = from_json(as_one_list)
    except ValueError:  # It refuses a lone surrogate and very deep nesting, which Python's takes.
        values = json.loads(as_one_list)
    return values
