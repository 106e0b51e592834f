"""Reads JSON Lines, and JSON that is spread over lines: a list, or objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Self

from evalapp.files.formats import text_file
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.limits import MAX_CELL_TO_READ
from labeling.errors import InputError

_MAX_SPREAD = 256 * 2**20  # Spread JSON has a limit of its own, because it is read whole.
# Commas between rows are skipped like spaces. One too many or too few cannot change the rows.
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


class SpelledFloat(float):
    """A float that keeps its spelling, since an answer or a version of 3.10 is not 3.1."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


class _InvalidJson(InputError):
    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}.")
        self.place = place
        self.cause = cause


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Like `dict`, but refuses a key that has two values, where `dict` would keep the last."""
    values_by_key = dict(pairs)
    if len(values_by_key) < len(pairs):
        for key, value in pairs:
            if values_by_key[key] != value:
                raise InputError(f"`{key}` is given twice, with different values")
    return values_by_key


_DECODER = json.JSONDecoder(
    object_pairs_hook=without_repeats,
    parse_float=SpelledFloat,
    # Python writes a missing value as a bare NaN.
    parse_constant=lambda word: None if word == "NaN" else SpelledFloat(word),
)


def read(path: Path, encoding: str) -> Iterator[Entry]:
    """Each value in the file. In JSON Lines, a bad line becomes an entry with a fault."""
    lines = map(_blank_if_fence, text_file.lines(path, encoding, newline="\n"))
    numbered_lines = enumerate(lines, 1)
    filled_lines = ((number, line) for number, line in numbered_lines if line.strip())
    first_number, first_line = next(filled_lines, (1, ""))
    if _ends_inside_a_value(first_line.rstrip()):
        yield from _entries_in(_whole_text(first_line, lines), first_number)
        return
    first_fault = None
    for number, line in chain([(first_number, first_line)], numbered_lines):
        try:
            yield from _entries_in(line.rstrip(), number)
        except _InvalidJson as error:
            holds_many_rows = len(line) > MAX_CELL_TO_READ or line.lstrip().startswith("[{")
            if holds_many_rows:
                raise
            first_fault = first_fault or error
            yield Entry(error.place, line.rstrip(), error.cause)
        except InputError as error:
            # A comment above a list that is spread over lines makes the list look cut short.
            # The comment is the real fault.
            raise (first_fault or error) from None


def is_list_item(entry: Entry) -> bool:
    """Whether `read` took the entry out of a list, as its place "line 1, row 2" shows."""
    return ", row" in entry.place


def is_first_list_item(entry: Entry) -> bool:
    return entry.place.endswith(", row 1")


def _blank_if_fence(line: str) -> str:
    """JSON that was copied from a chat often has Markdown's fence, ```json, around it."""
    return "\n" if line.startswith("```") else line


def _ends_inside_a_value(line: str) -> bool:
    """Whether the line is valid as far as it goes, but unfinished, as `[` or `{"id": 1,` is."""
    try:
        json.loads(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        return not error.doc[error.pos :].strip(", ")
    except (RecursionError, ValueError):
        return False
    return False


def _whole_text(first_line: str, later_lines: Iterator[str]) -> str:
    lines, size = [first_line], len(first_line)
    for line in later_lines:
        lines.append(line)
        size += len(line)
        if size > _MAX_SPREAD:
            raise InputError(
                "its first line is not a whole row, and such a file may have "
                f"{_MAX_SPREAD >> 20} MB. Write one row a line."
            )
    return "".join(lines).rstrip()


def _entries_in(text: str, first_line: int) -> Iterator[Entry]:
    """The values of a text that begins on `first_line`, and the items of its lists.

    A list is taken apart here, and not by `json`, so that a message can name each item's line.
    """
    line = first_line
    start = end = 0  # of the last value or bracket
    is_in_list, row_number = False, 0
    while next_value := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, next_value.start())
        start = next_value.start()
        expected_bracket = "]" if is_in_list else "["
        if text[start] == expected_bracket:
            is_in_list, row_number = not is_in_list, 0
            end = start + 1
            continue
        row_number += 1
        place = f"line {line}, row {row_number}" if is_in_list else f"line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _syntax_fault(error, first_line, line) from error
        except (RecursionError, ValueError) as error:
            raise _InvalidJson(place, "nested too deeply, or a number too long") from error
        except InputError as error:
            raise _InvalidJson(place, str(error)) from error
        yield Entry(place, value)
    if is_in_list:
        last_line = first_line + text.count("\n")
        raise InputError(f"line {last_line}: the list has no closing `]`. Was the file cut short?")


def _syntax_fault(error: json.JSONDecodeError, first_line: int, row_line: int) -> _InvalidJson:
    line = first_line + error.lineno - 1
    excerpt = error.doc[error.pos : error.pos + 20].partition("\n")[0].rstrip()
    where = f"near {excerpt!r}" if excerpt else "where the line ends"
    cause = f"not valid JSON at column {error.colno}, {where}: {error.msg.removesuffix(' at')}"
    if row_line != line:
        cause += f". The row begins on line {row_line}"
    if line == 1:
        cause += ". The file must hold one JSON object a line, or one list"
    return _InvalidJson(f"line {line}", cause)
