"""Checks that both SQLite and PostgreSQL can store a text, and makes digests of values."""

import hashlib
import json
import math
import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

Json = dict[str, Any]

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SORTING_ENCODER = json.JSONEncoder(sort_keys=True)
MAX_TEXT = 1_000_000
MAX_NAME = 200


def require_storable(text: str) -> str:
    if _is_storable(text):
        return text
    character = _UNSTORABLE.findall(text)[0]
    raise ValueError(f"holds the character U+{ord(character):04X}, which cannot be stored")


def _is_storable(text: str) -> bool:
    """Encoding a text is several times quicker than searching it."""
    try:
        return 0 not in text.encode()
    except UnicodeEncodeError:
        return False


def _require_no_nul(text: str) -> str:
    """It is enough after `StringConstraints`, with which pydantic refuses half a surrogate pair."""
    return require_storable(text) if "\0" in text else text


def _require_filled(name: str) -> str:
    if not name:
        raise ValueError("is empty")
    return _require_no_nul(name)


def text_or_json(value: Any) -> str:
    """A text as it is, None as an empty text, and any other value printed as JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def make_storable(value: Any) -> Any:
    """Replaces what cannot be stored, in JSON that we cannot refuse, such as a judge's reply."""
    if isinstance(value, str):
        return value if _is_storable(value) else _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {make_storable(key): make_storable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [make_storable(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT), AfterValidator(_require_no_nul)]
_NAME_LIMITS = StringConstraints(strip_whitespace=True, max_length=MAX_NAME)
Name = Annotated[str, _NAME_LIMITS, AfterValidator(_require_no_nul)]
FilledName = Annotated[
    str, _NAME_LIMITS, AfterValidator(_require_filled), Field(json_schema_extra={"minLength": 1})
]


class Record(BaseModel):
    """Data that arrives from a file or a browser."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")


class FileRecord(Record):
    """Part of a file. Null is the same as absent, and a key that we do not know is no error."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: value for key, value in data.items() if value is not None}
        return data

    def __reduce__(self) -> tuple[Any, ...]:
        """An import pickles every record, and pydantic's own way takes half as long again."""
        parts = (self.__dict__, self.__pydantic_extra__, self.__pydantic_fields_set__)
        return _unpickled, (type(self), *parts)


def _unpickled(kind: type[FileRecord], values: Json, extra: Json, given: set[str]) -> FileRecord:
    record = object.__new__(kind)
    object.__setattr__(record, "__dict__", values)
    object.__setattr__(record, "__pydantic_extra__", extra)
    object.__setattr__(record, "__pydantic_fields_set__", given)
    object.__setattr__(record, "__pydantic_private__", None)
    return record


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON values. Stored data depends on it: never change it."""
    return hashlib.sha256(_SORTING_ENCODER.encode(parts).encode()).hexdigest()
