"""Reads JSON Lines, and JSON that is spread over lines: a list, or objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

from evalapp.files.formats import text_file
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.limits import MAX_CELL
from labeling.errors import InputError

MAX_LINE = text_file.MAX_LINE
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
    for entry in entries(path):
        if entry.fault:
            raise InputError(f"{entry.place}: {entry.fault}.")
        yield entry.place, entry.given


def entries(path: Path, encoding: str = text_file.UTF_8) -> Iterator[Entry]:
    """Where each line stands alone, a bad one does not keep the next from being read."""
    lines = enumerate(map(_unless_a_fence, text_file.lines(path, encoding, newline="\n")), 1)
    number, first = next(((n, line) for n, line in lines if line.strip()), (1, ""))
    if _goes_on(first.rstrip()):
        yield from _values(_whole(first, (line for _, line in lines)), number)
        return
    first_fault = None
    for own_number, line in chain([(number, first)], lines):
        try:
            yield from _values(line.rstrip(), own_number)
        except _Broken as error:
            if len(line) > MAX_CELL or line.lstrip().startswith("[{"):  # many rows, not one
                raise
            first_fault = first_fault or error
            yield Entry(error.place, line.rstrip(), error.cause)
        except InputError as error:
            # A comment above a list that is spread over lines makes the list look cut short.
            raise (first_fault or error) from None


def _unless_a_fence(line: str) -> str:
    """JSON that was copied from a chat often has Markdown's fence around it."""
    return "\n" if line.startswith("```") else line


class _Broken(InputError):
    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}.")
        self.place, self.cause = place, cause


def _whole(first: str, rest: Iterator[str]) -> str:
    lines, size = [first], len(first)
    for line in rest:
        lines.append(line)
        if (size := size + len(line)) > MAX_SPREAD:
            raise InputError(
                "its first line is not a whole row, and such a file may have "
                f"{MAX_SPREAD >> 20} MB. Write one row a line."
            )
    return "".join(lines).rstrip()


def _goes_on(line: str) -> bool:
    """Whether the line is valid as far as it goes, but ends inside a value."""
    try:
        json.loads(line.lstrip("\ufeff"))
    except (RecursionError, ValueError) as error:
        return isinstance(error, json.JSONDecodeError) and not error.doc[error.pos :].strip(", ")
    return False


def _values(text: str, first_line: int) -> Iterator[Entry]:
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
            raise _fault(error, first_line, line) from error
        except (RecursionError, ValueError) as error:
            raise _Broken(place, "nested too deeply, or a number too long") from error
        except InputError as error:
            raise _Broken(place, str(error)) from error
        yield Entry(place, value)
    if rows:
        last_line = first_line + text.count("\n")
        raise InputError(f"line {last_line}: the list has no closing `]`. Was the file cut short?")


def _fault(error: json.JSONDecodeError, first_line: int, row_line: int) -> _Broken:
    line = first_line + error.lineno - 1
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0].rstrip()
    return _Broken(
        f"line {line}",
        f"not valid JSON at column {error.colno}, "
        f"{f'near {found!r}' if found else 'where the line ends'}: {error.msg.removesuffix(' at')}"
        + f". The row begins on line {row_line}" * (row_line != line)
        + ". The file must hold one JSON object a line, or one list" * (line == 1),
    )
