"""Reads CSV and TSV. The separator and the way of quoting are guessed from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from evalapp.files.formats import text_file
from evalapp.files.formats.entries import NumberedRows
from evalapp.files.formats.limits import MAX_CELL_TO_READ
from labeling.errors import InputError

_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 200
# Excel obeys a first line such as `sep=;`.
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

HeaderTest = Callable[[list[str]], bool]

csv.field_size_limit(max(MAX_CELL_TO_READ, csv.field_size_limit()))


def read(path: Path, encoding: str, is_header: HeaderTest) -> NumberedRows:
    """Each row has the number of the line on which it begins."""
    lines = text_file.lines(path, encoding)
    sample = list(islice(lines, _SAMPLE_LINES))
    declaration = _DECLARED_SEPARATOR.fullmatch(sample[0]) if sample else None
    if declaration:
        separator = declaration[1]
        sample[0] = "\n"  # An empty line in its place keeps the numbers of the other lines.
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _rank(candidate, sample, is_header))
    quotes_are_text = separator == "\t" and _is_unquoted_tsv(sample)
    reader = csv.reader(
        chain(sample, lines),
        delimiter=separator,
        skipinitialspace=_has_spaces_after(separator, sample, is_header),
        quoting=csv.QUOTE_NONE if quotes_are_text else csv.QUOTE_MINIMAL,
        strict=True,
    )
    line_number = 1
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line_number}: {_explain(error, reader.line_num)}") from error


def _rows_split_by(separator: str, sample: list[str]) -> list[list[str]]:
    """The rows that this separator splits into several cells, up to the first fault."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv.reader(sample, delimiter=separator))
    return [cells for cells in rows if len(cells) > 1]


def _rank(separator: str, sample: list[str], is_header: HeaderTest) -> tuple[bool, int, int]:
    """The best separator finds a header, then gives most rows one width, then gives wide rows."""
    rows = _rows_split_by(separator, sample)
    if not rows:
        return False, 0, 0
    usual_width, rows_of_that_width = Counter(map(len, rows)).most_common(1)[0]
    return any(map(is_header, rows)), rows_of_that_width, usual_width


def _has_spaces_after(separator: str, sample: list[str], is_header: HeaderTest) -> bool:
    """Whether the header is typed as `a, b, c`, so that a space after a separator is not text."""
    rows = _rows_split_by(separator, sample)
    if not rows:
        return False
    header = next(filter(is_header, rows), rows[0])
    return all(cell.startswith(" ") for cell in header[1:])


def _is_unquoted_tsv(sample: list[str]) -> bool:
    """Whether a script only joined the cells with tabs, so that a cell may be `"Tern" is a ferry`.

    Such a file has as many tabs on every line, and cannot be read by the rules for quotes.
    """
    tab_counts = {line.count("\t") for line in sample if "\t" in line}
    if len(tab_counts) > 1:
        return False
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:
        return "expected after" in str(error)  # The csv module's words for text after a quote.
    return False


def _explain(error: csv.Error, last_line: int) -> str:
    if "field limit" in str(error):
        return f"a cell may have {MAX_CELL_TO_READ:,} characters. Is a quote left open?"
    if "end of data" in str(error):
        return "a quote is never closed. Was the file cut short?"
    return (
        f"a quoted cell goes on after its closing quote, on line {last_line}. "
        'Inside a cell, write a quote as "".'
    )
