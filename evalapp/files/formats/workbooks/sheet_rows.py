"""What the readers of xlsx, xls and ods have in common."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell
from labeling.errors import InputError

Rows = Iterator[tuple[int, list[str]]]  # each with its number, counted from 1
Merged = tuple[tuple[int, int], tuple[int, int]]  # two corners as row and column, counted from 0

_SMALL_SPAN = 1_000_000  # cells; calamine takes 32 bytes for each, empty or not
_SPAN_PER_CELL = 20


class Extent(NamedTuple):
    rows: int = 0
    columns: int = 0
    filled: int = 0

    @property
    def is_sparse(self) -> bool:
        """Whether calamine would spend its memory on the empty cells between the filled ones."""
        return self.rows * self.columns > max(_SMALL_SPAN, _SPAN_PER_CELL * self.filled)

    def require_dense(self, sheet: str) -> None:
        if self.is_sparse:
            raise InputError(
                f"{sheet} reaches row {self.rows:,} and column {self.columns:,}, but is nearly "
                "empty. Delete the stray cells there, or save the file as .xlsx."
            )


def dense_rows(sheet: CalamineSheet) -> Rows:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # calamine leaves out the empty first columns
    for number, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):
            yield number, margin + [cell_of(value) for value in values]


def cell_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):  # Excel has only floats, and 42 was not typed as 42.0
        cell = NumberCell(repr(float(value)).removesuffix(".0"))
        cell.shown = str(cell)
        return cell
    return "" if value is None else str(value)


def with_merged_cells(rows: Rows, merged: Iterable[Merged]) -> Rows:
    """A cell that is merged downwards shows on each of its rows, but is stored on the first."""
    starts: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        starts[top + 1].append((column, bottom + 1))
    spanning: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        spanning = {column: span for column, span in spanning.items() if number <= span[1]}
        for column, (text, _) in spanning.items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = cells[column] or text
        for column, last_number in starts.get(number, ()):
            if column < len(cells):
                spanning[column] = cells[column], last_number
        yield number, cells
