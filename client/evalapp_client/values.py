"""Turns the values of a row into those that JSON has."""

import dataclasses
import math
import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any
from uuid import UUID

from evalapp_client.connection import Json
from evalapp_client.libraries import is_a

_MAX_DEPTH = 90  # The server takes 100 levels, of which the request itself uses some.
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class UnfitValue(ValueError):
    """A value that cannot be sent. `place` is the path to it, such as `.contexts[2]`."""

    place = ""


def fields_of(record: Any) -> Json:
    """The fields of a dataclass or a pydantic model that are not None."""
    if dataclasses.is_dataclass(record):
        pairs = [(field.name, getattr(record, field.name)) for field in dataclasses.fields(record)]
    else:
        pairs = list(record)
    return {name: value for name, value in pairs if value is not None}


class Converter:
    """Counts the texts that it has had to mend."""

    def __init__(self) -> None:
        self.mended_texts = 0

    def as_json(self, value: Any, depth: int = 0) -> Any:
        """Every kind of missing value, such as NaN or NaT, becomes None."""
        if depth > _MAX_DEPTH:
            raise UnfitValue("is nested too deeply, or holds itself")
        value = _without_library_type(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self._storable(value)
        if isinstance(value, Integral):
            return int(value)
        if isinstance(value, Real | Decimal):
            return _finite_or_none(float(value))
        if isinstance(value, Mapping):
            return {
                self._storable(str(key)): self._inner(inner, f".{key}", depth)
                for key, inner in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._inner(item, f"[{index}]", depth) for index, item in enumerate(value)]
        raise UnfitValue(f"is of the type {type(value).__name__}. Make it text, or leave it out")

    def _inner(self, value: Any, step: str, depth: int) -> Any:
        try:
            return self.as_json(value, depth + 1)
        except UnfitValue as error:
            error.place = step + error.place
            raise

    def _storable(self, text: str) -> str:
        """Text from a PDF often has a NUL, and text that was cut short may end in half an emoji."""
        mended = _HALF_A_CHARACTER.sub("\ufffd", text.replace("\0", ""))
        self.mended_texts += mended != text
        return mended


def _without_library_type(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bool, list, dict):
        return value
    if is_a(value, "numpy", "generic") or is_a(value, "numpy", "ndarray"):
        # As a Python value, a time in nanoseconds would be a bare number.
        is_time = value.dtype.kind == "M"
        value = (value.astype("datetime64[us]") if is_time else value).tolist()
    if is_a(value, "pandas.api.typing", "NaTType") or is_a(value, "pandas.api.typing", "NAType"):
        return None
    if isinstance(value, Enum) or is_a(value, "ragas.metrics.result", "MetricResult"):
        return value.value
    if is_a(value, "deepeval.test_case", "RetrievedContextData"):
        return value.context  # DeepEval's own result has only this part too.
    if is_a(value, "pydantic", "BaseModel") or dataclasses.is_dataclass(value):
        return fields_of(value)
    if is_a(value, "pandas", "Series"):
        return value.to_dict()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta | UUID | PurePath) or is_a(value, "pandas", "Period"):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)  # The order must be the same in every push.
    return value


def _finite_or_none(number: float) -> float | None:
    if math.isinf(number):
        raise UnfitValue("is infinite")
    return None if math.isnan(number) else number
