"""Reads JSON Lines, and JSON that is spread over lines: a list, or objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Self

from labeling.errors import InputError

MAX_LINE = 256 * 2**20  # a whole list may be on one line
MAX_SPREAD = 256 * 2**20  # spread JSON is read whole, and lines one by one
# A comma too many or too few between two rows cannot change what they say.
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")


class Number(float):
    """Keeps its spelling, since an answer or a version of 3.10 is not 3.1."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`dict` alone would silently keep the last of two values."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] != value:
                raise InputError(f"`{key}` is given twice, with different values")
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=without_repeats,
    parse_float=Number,
    # Python writes a missing value as a bare NaN.
    parse_constant=lambda word: None if word == "NaN" else Number(word),
)


def read(path: Path) -> Iterator[tuple[str, Any]]:
    """Each value in the file, with its place as a message would name it."""
    with path.open("rb") as file:
        lines = _lines(file)
        number, first = next(lines, (1, ""))
        if _goes_on(first):
            file.seek(0)
            yield from _values(_whole(file), 1)
            return
        yield from _values(first, number)
        for number, line in lines:
            yield from _values(line, number)


def _lines(file: BinaryIO) -> Iterator[tuple[int, str]]:
    for number, data in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
        if len(data) > MAX_LINE:
            raise InputError(f"line {number}: a line may have {MAX_LINE >> 20} MB.")
        if line := _text(data, number).rstrip():
            yield number, line


def _whole(file: BinaryIO) -> str:
    data = file.read(MAX_SPREAD + 1)
    if len(data) > MAX_SPREAD:
        raise InputError(
            f"its first line is not a whole row, and such a file may have {MAX_SPREAD >> 20} MB. "
            "Write one row a line."
        )
    return _text(data, 1).rstrip()


def _text(data: bytes, first_line: int) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise InputError(f"line {line}: not UTF-8 text. Save the file in UTF-8.") from error


def _goes_on(line: str) -> bool:
    """Whether the line is valid as far as it goes, but ends inside a value."""
    try:
        json.loads(line.lstrip("\ufeff"))
    except (RecursionError, ValueError) as error:
        return isinstance(error, json.JSONDecodeError) and not error.doc[error.pos :].strip(", ")
    return False


def _values(text: str, first_line: int) -> Iterator[tuple[str, Any]]:
    """A list is taken apart here, and not by `json`, so that each of its rows has a line."""
    line, start, end = first_line, 0, 0
    rows: Iterator[int] | None = None  # counts inside a list
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if text[start] == ("]" if rows else "["):
            rows, end = None if rows else count(1), start + 1
            continue
        place = f"line {line}, row {next(rows)}" if rows else f"line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(_fault(error, first_line, line)) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{place}: nested too deeply, or a number too long.") from error
        except InputError as error:
            raise InputError(f"{place}: {error}.") from error
        yield place, value
    if rows:
        last_line = first_line + text.count("\n")
        raise InputError(f"line {last_line}: the list has no closing `]`. Was the file cut short?")


def _fault(error: json.JSONDecodeError, first_line: int, row_line: int) -> str:
    line = first_line + error.lineno - 1
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0].rstrip()
    return (
        f"line {line}: not valid JSON at column {error.colno}, "
        f"{f'near {found!r}' if found else 'where the line ends'}: {error.msg.removesuffix(' at')}."
        + f" The row begins on line {row_line}." * (row_line != line)
        + " The file must hold one JSON object a line, or one list, in UTF-8." * (line == 1)
    )
