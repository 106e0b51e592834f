"""A CSV, TSV or xlsx file as sheets of cells. Every cell is text, and nothing is interpreted."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from evalapp.files.formats import delimited
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.formats.workbooks import excel


class CellSheet(NamedTuple):
    name: str  # empty in a text file
    hidden: bool
    # Those that are not empty, each with its line in a text file or its row number in Excel.
    rows: Iterator[tuple[int, list[str]]]

    def place(self, number: int) -> str:
        return f"row {number} of `{self.name}`" if self.name else f"line {number}"


def sheets_of(
    path: Path, encoding: str = UTF_8, is_header: Callable[[list[str]], bool] = lambda _: False
) -> list[CellSheet]:
    """A text file's separator is the one under which a row `is_header`, or else the most even."""
    if excel.is_workbook(path):
        return [CellSheet(name, hidden, _filled(rows)) for name, hidden, rows in excel.read(path)]
    return [CellSheet("", False, _filled(delimited.read(path, encoding, is_header)))]


def _filled(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    return ((number, cells) for number, cells in rows if any(map(str.strip, cells)))
