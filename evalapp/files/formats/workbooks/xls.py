"""Reads the sheets of an xls file, whose number formats calamine does not give."""

import re
import struct
from pathlib import Path

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell
from evalapp.files.formats.workbooks.sheet_rows import Extent, Rows, dense_rows, with_merged_cells

# The Dimensions record of a sheet: its type and length, then its rows and columns from and to.
_DIMENSIONS = re.compile(
    rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL
)
_SMALLEST_CELL = 6  # bytes


def check_extents(path: Path) -> None:
    """Calamine lays out every sheet as it opens the file, so this comes first."""
    content = path.read_bytes()
    for record in _DIMENSIONS.findall(content):
        _, rows, _, columns = struct.unpack("<IIHH", record)
        Extent(rows, columns, len(content) // _SMALLEST_CELL).require_dense("a sheet")


def rows(sheet: CalamineSheet) -> Rows:
    for number, cells in with_merged_cells(dense_rows(sheet), sheet.merged_cell_ranges or []):
        for cell in cells:
            if isinstance(cell, NumberCell):
                cell.shown = None
        yield number, cells
