"""Reads CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from evalapp.files.formats import text_file
from evalapp.files.formats.limits import MAX_CELL
from labeling.errors import InputError

SEPARATORS = ",;\t|"
_SAMPLE = 200  # lines
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # a first line that Excel obeys

csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))


def read(
    path: Path, encoding: str, is_header: Callable[[list[str]], bool]
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the line on which it begins."""
    lines = text_file.lines(path, encoding)
    sample = list(islice(lines, _SAMPLE))
    if declared := sample and _DECLARED.fullmatch(sample[0]):
        separator, sample[0] = declared[1], "\n"
    else:
        separator = max(SEPARATORS, key=lambda one: _fit(sample, one, is_header))
    spaced = _is_spaced(sample, separator, is_header)
    reader = csv.reader(
        chain(sample, lines),
        delimiter=separator,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_NONE if separator == "\t" and _is_unquoted(sample) else csv.QUOTE_MINIMAL,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {_cause(error, reader.line_num)}") from error


def _rows(sample: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(sample, delimiter=separator))
    return rows


def _fit(
    sample: list[str], separator: str, is_header: Callable[[list[str]], bool]
) -> tuple[bool, int, int]:
    rows = [cells for cells in _rows(sample, separator) if len(cells) > 1]
    width, even = max(Counter(map(len, rows)).items(), key=lambda one: one[1], default=(0, 0))
    return any(map(is_header, rows)), even, width


def _is_spaced(sample: list[str], separator: str, is_header: Callable[[list[str]], bool]) -> bool:
    """Whether the header is typed as `a, b, c`, so that a space after a separator is no text."""
    rows = [cells for cells in _rows(sample, separator) if len(cells) > 1]
    header = next(filter(is_header, rows), rows[0] if rows else ["", ""])
    return all(cell.startswith(" ") for cell in header[1:])


def _is_unquoted(sample: list[str]) -> bool:
    """A TSV that was joined with tabs has a row on each line, and its quotes are text."""
    if len({line.count("\t") for line in sample if "\t" in line}) > 1:
        return False
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)
    return False


def _cause(error: csv.Error, last_line: int) -> str:
    if "field limit" in str(error):
        return f"a cell may have {MAX_CELL:,} characters. Is a quote left open?"
    if "end of data" in str(error):
        return "a quote is never closed. Was the file cut short?"
    return (
        f"a quoted cell goes on after its closing quote, on line {last_line}. "
        'Inside a cell, write a quote as "".'
    )
