"""Writes each row as JSON, and groups the rows into batches that a server takes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from evalapp_client.connection import Json
from evalapp_client.errors import Fault, PushError
from evalapp_client.values import Converter, UnfitValue

_SEPARATOR = b", "
_MAX_FIELD_LENGTH = 200


@dataclass
class Batch:
    first_index: int  # of its first row among all that are pushed
    rows: list[bytes] = field(default_factory=list)
    size: int = 0

    @property
    def end_index(self) -> int:
        return self.first_index + len(self.rows)

    def body(self, options: Json) -> bytes:
        """The rows are JSON already, so they are put into the request as they are."""
        others = json.dumps({"first_index": self.first_index} | options).encode()
        return b'{"rows": [' + _SEPARATOR.join(self.rows) + b"], " + others.removeprefix(b"{")


def encode(rows: Iterable[Any], id_column: str, warnings: list[str]) -> list[bytes]:
    converter = Converter()
    encoded = []
    for index, given in enumerate(rows):
        try:
            row = converter.as_json(given)
            if not isinstance(row, dict):
                raise UnfitValue(f"is of the type {type(given).__name__}, but a row is a dict")
        except UnfitValue as error:
            place = error.place.removeprefix(".")[:_MAX_FIELD_LENGTH]
            raise PushError([Fault(str(error), place or None, index)]) from None
        row_id = row.get(id_column)
        # pandas makes floats of whole numbers in a column with a gap in it.
        if isinstance(row_id, float) and row_id.is_integer():
            row[id_column] = int(row_id)
        encoded.append(json.dumps(row, ensure_ascii=False).encode())
    if converter.mended_texts:
        warnings.append("A NUL was dropped from a text, or a broken character became \ufffd.")
    return encoded


def in_batches(rows: Iterable[bytes], max_rows: int, max_bytes: int) -> list[Batch]:
    """A row of more than `max_bytes` is a batch by itself."""
    batches: list[Batch] = []
    for index, row in enumerate(rows):
        size = len(row) + len(_SEPARATOR)
        if not batches or len(batches[-1].rows) >= max_rows or batches[-1].size + size > max_bytes:
            batches.append(Batch(first_index=index))
        batches[-1].rows.append(row)
        batches[-1].size += size
    return batches
