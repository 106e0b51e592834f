"""Text that both SQLite and PostgreSQL can hold."""

import hashlib
import json
import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
MAX_TEXT = 1_000_000
MAX_NAME = 200


def require_storable(text: str) -> str:
    if found := _UNSTORABLE.search(text):
        raise ValueError(f"holds the character U+{ord(found[0]):04X}, which cannot be stored")
    return text


def make_storable(text: str) -> str:
    """For text that cannot be refused, such as a judge's reply."""
    return _UNSTORABLE.sub("\ufffd", text)


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT), AfterValidator(require_storable)]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_NAME),
    AfterValidator(require_storable),
]


class Record(BaseModel):
    """Data that arrives from a file or a browser."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON values. Stored data depends on it: never change it."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
