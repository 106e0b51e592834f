"""Reads a CSV, a TSV or a workbook as sheets of cells. Each cell is text, and is left as it is."""

from pathlib import Path
from typing import NamedTuple

from evalapp.files.formats import delimited
from evalapp.files.formats.entries import NumberedRows
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.formats.workbooks import excel


class CellSheet(NamedTuple):
    name: str  # A text file is one sheet, whose name is empty.
    hidden: bool
    rows: NumberedRows  # without the empty rows

    def place(self, number: int) -> str:
        return f"row {number} of `{self.name}`" if self.name else f"line {number}"


def sheets_of(
    path: Path, encoding: str = UTF_8, is_header: delimited.HeaderTest = lambda _: False
) -> list[CellSheet]:
    """`is_header` recognises the header's cells, which helps to guess a text file's separator."""
    if excel.is_workbook(path):
        sheets = excel.read(path)
    else:
        sheets = [("", False, delimited.read(path, encoding, is_header))]
    return [CellSheet(name, hidden, _without_empty_rows(rows)) for name, hidden, rows in sheets]


def _without_empty_rows(rows: NumberedRows) -> NumberedRows:
    return ((number, cells) for number, cells in rows if any(map(str.strip, cells)))
