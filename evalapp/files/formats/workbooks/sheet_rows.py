"""Turns a sheet's values into rows of text, for the readers of xlsx, xls and ods.

Calamine is the library that reads the values. It keeps every cell of a sheet in memory, empty or
not, so each reader first measures the sheet's `Extent`.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell, NumberedRows
from labeling.errors import InputError

# The top left and bottom right corners of merged cells, each as row and column counted from 0.
MergedRange = tuple[tuple[int, int], tuple[int, int]]

_HARMLESS_AREA = 1_000_000  # cells, for each of which calamine takes 32 bytes
_MAX_AREA_PER_FILLED_CELL = 20


class Extent(NamedTuple):
    """How far a sheet's filled cells reach, and how many they are."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    @property
    def is_sparse(self) -> bool:
        """Whether empty cells would fill the memory, as with one stray cell at XFD1048576."""
        area = self.rows * self.columns
        return area > max(_HARMLESS_AREA, _MAX_AREA_PER_FILLED_CELL * self.filled)

    def require_dense(self, sheet: str) -> None:
        if self.is_sparse:
            raise InputError(
                f"{sheet} reaches row {self.rows:,} and column {self.columns:,}, but is nearly "
                "empty. Delete the stray cells there, or save the file as .xlsx."
            )


def calamine_rows(sheet: CalamineSheet) -> NumberedRows:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # Calamine leaves out the empty first columns.
    for number, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):
            yield number, margin + [cell_of(value) for value in values]


def cell_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):  # Excel has only floats, but 42 was not typed as 42.0.
        cell = NumberCell(repr(float(value)).removesuffix(".0"))
        cell.shown = str(cell)
        return cell
    return "" if value is None else str(value)


def with_merged_cells(rows: NumberedRows, merged: Iterable[MergedRange]) -> NumberedRows:
    """Copies a cell that is merged downwards, such as A2:A4, from its first row into the rest."""
    merges_by_first_row: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        merges_by_first_row[top + 1].append((column, bottom + 1))
    open_merges: dict[int, tuple[str, int]] = {}  # by column: the text, and the merge's last row
    for number, cells in rows:
        for column, (text, last_row) in list(open_merges.items()):
            if number > last_row:
                del open_merges[column]
                continue
            cells += [""] * (column + 1 - len(cells))
            cells[column] = cells[column] or text
        for column, last_row in merges_by_first_row.get(number, ()):
            if column < len(cells):
                open_merges[column] = cells[column], last_row
        yield number, cells
