"""Worksheets in which text stays text."""

import re
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

MAX_CELL = 32_767
MAX_ROWS = 1_048_576
_CUT = " [cut: the row format has the whole text]"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Excel reads `_x0041_` as "A" unless its first underscore is itself written that way.
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_TOP = Alignment(vertical="top")
_WRAPPED = Alignment(vertical="top", wrap_text=True)
_FILLS = {
    word: PatternFill("solid", fgColor=colour)
    for word, colour in (
        ("supported", "E2F4EA"),
        ("unsupported", "FDF1D6"),
        ("contradicted", "FDE7E5"),
        ("NaN", "FDE7E5"),
    )
}


class Sheet:
    """Goes on in a further sheet when Excel's last row is reached."""

    def __init__(self, book: Workbook, title: str, columns: Sequence[tuple[str, int]]) -> None:
        self._book, self._title, self._columns = book, title, columns
        self._parts = 0
        self._begin()

    def _begin(self) -> None:
        self._parts += 1
        self._rows = 1
        self._sheet = self._book.create_sheet(self._title + f" {self._parts}" * (self._parts > 1))
        self._sheet.freeze_panes = "A2"
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._columns))}{MAX_ROWS}"
        for number, (_, width) in enumerate(self._columns, 1):
            self._sheet.column_dimensions[get_column_letter(number)].width = width
        header = [self._cell(name) for name, _ in self._columns]
        for cell in header:
            cell.font = Font(bold=True)
        self._sheet.append(header)

    def add(self, *values: object) -> None:
        if self._rows == MAX_ROWS:
            self._begin()
        self._rows += 1
        self._sheet.append([None if value in (None, "") else self._cell(value) for value in values])

    def _cell(self, value: Any) -> Any:
        if not isinstance(value, str):
            cell = WriteOnlyCell(self._sheet, value)
            cell.alignment = _TOP
            return cell
        cell = WriteOnlyCell(self._sheet, _fit(value))
        cell.data_type = "s"  # else "=1+1" is a formula and "#N/A" an error
        cell.alignment = _WRAPPED
        if fill := _FILLS.get(value):
            cell.fill = fill
        return cell


def _fit(text: str) -> str:
    text = _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    text = _LIKE_AN_ESCAPE.sub("_x005F_", text)
    units = text.encode("utf-16-le")  # Excel counts as UTF-16 does
    if len(units) <= 2 * MAX_CELL:
        return text
    return units[: 2 * (MAX_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
