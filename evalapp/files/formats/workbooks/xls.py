"""Reads the sheets of an xls file with calamine, which cannot tell their number formats."""

import re
import struct
from pathlib import Path

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell, NumberedRows
from evalapp.files.formats.workbooks.sheet_rows import Extent, calamine_rows, with_merged_cells

# A sheet's Dimensions record: its type and length, then where its rows and columns start and end.
_DIMENSIONS = re.compile(
    rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL
)
_FEWEST_BYTES_PER_CELL = 6


def check_extents(path: Path) -> None:
    """Refuses a sparse sheet. Call this first, since calamine lays out every sheet on opening."""
    content = path.read_bytes()
    most_filled_cells = len(content) // _FEWEST_BYTES_PER_CELL
    for record in _DIMENSIONS.findall(content):
        _, rows, _, columns = struct.unpack("<IIHH", record)
        Extent(rows, columns, most_filled_cells).require_dense("a sheet")


def rows(sheet: CalamineSheet) -> NumberedRows:
    for number, cells in with_merged_cells(calamine_rows(sheet), sheet.merged_cell_ranges or []):
        for cell in cells:
            if isinstance(cell, NumberCell):
                cell.shown = None
        yield number, cells
