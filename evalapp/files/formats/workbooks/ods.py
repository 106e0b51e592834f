"""Reads the sheets of an ods file.

Calamine gives the values. The merged cells, and how each number is shown, come from the XML.
"""

from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell, NumberedRows
from evalapp.files.formats.limits import check_unpacked
from evalapp.files.formats.workbooks.sheet_rows import (
    Extent,
    MergedRange,
    calamine_rows,
    with_merged_cells,
)

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_BYTES_PER_CELL = 32


@dataclass
class Outline:
    """What the XML says of one sheet."""

    extent: Extent = field(default_factory=Extent)
    size: int = 0  # in bytes, once each repeated cell is written out
    merged: list[MergedRange] = field(default_factory=list)
    shown_numbers: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column

    def add_row(self, element: ElementTree.Element, rows: range) -> None:
        """The XML writes equal neighbours once, so one element may stand for several `rows`."""
        column = 0
        for cell in element:
            copies = int(cell.get(_TABLE + "number-columns-repeated", 1))
            if cell.get(_VALUE_TYPE):
                self._add_filled_cells(cell, rows, range(column, column + copies))
            height = int(cell.get(_TABLE + "number-rows-spanned", 1))
            if height > 1:
                self.merged.append(((rows.start, column), (rows.start + height - 1, column)))
            column += copies

    def _add_filled_cells(self, cell: ElementTree.Element, rows: range, columns: range) -> None:
        text = "".join("".join(paragraph.itertext()) for paragraph in cell.iterfind("{*}p"))
        cell_count = (rows.stop - rows.start) * (columns.stop - columns.start)
        self.extent = Extent(
            rows=rows.stop,
            columns=max(self.extent.columns, columns.stop),
            filled=self.extent.filled + cell_count,
        )
        self.size += cell_count * (_BYTES_PER_CELL + len(text))
        check_unpacked(self.size)
        if cell.get(_VALUE_TYPE) in ("float", "percentage", "currency"):
            for row in rows:
                for column in columns:
                    self.shown_numbers[row, column] = text


def read_outlines(archive: ZipFile) -> dict[str, Outline]:
    """Each sheet's outline, by its name.

    This refuses a sparse sheet. Call it first, since calamine lays out every sheet on opening.
    """
    outlines_by_name = {}
    outline, next_row = Outline(), 0
    with archive.open("content.xml") as part:
        for _, element in ElementTree.iterparse(part):
            if element.tag == _TABLE + "table-row":
                copies = int(element.get(_TABLE + "number-rows-repeated", 1))
                outline.add_row(element, range(next_row, next_row + copies))
                next_row += copies
                element.clear()
            elif element.tag == _TABLE + "table":  # An element is reported when it ends.
                name = element.get(_TABLE + "name", "")
                outline.extent.require_dense(f"`{name}`")
                outlines_by_name[name] = outline
                outline, next_row = Outline(), 0
    return outlines_by_name


def rows(sheet: CalamineSheet, outline: Outline) -> NumberedRows:
    return with_merged_cells(_with_shown_numbers(calamine_rows(sheet), outline), outline.merged)


def _with_shown_numbers(rows: NumberedRows, outline: Outline) -> NumberedRows:
    for number, cells in rows:
        for column, cell in enumerate(cells):
            if isinstance(cell, NumberCell):
                cell.shown = outline.shown_numbers.get((number - 1, column)) or str(cell)
        yield number, cells
