"""Reads the sheets of an ods file: values by calamine, and from the XML what calamine drops."""

from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineSheet

from evalapp.files.formats.entries import NumberCell
from evalapp.files.formats.limits import check_unpacked
from evalapp.files.formats.workbooks.sheet_rows import (
    Extent,
    Merged,
    Rows,
    dense_rows,
    with_merged_cells,
)

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_BYTES_PER_CELL = 32


@dataclass
class Outline:
    """Of one sheet."""

    extent: Extent = field(default_factory=Extent)
    size: int = 0  # bytes, once each repeated cell is written out
    merged: list[Merged] = field(default_factory=list)
    shown: dict[tuple[int, int], str] = field(default_factory=dict)  # numbers, by row and column

    def add_row(self, row: ElementTree.Element, first: int, copies: int) -> None:
        column = 0
        for cell in row:
            width = int(cell.get(_TABLE + "number-columns-repeated", 1))
            if kind := cell.get(_VALUE_TYPE):
                text = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
                self._count(first + copies, column + width, copies * width, len(text))
                if kind in ("float", "percentage", "currency"):
                    for index in range(first, first + copies):
                        self.shown.update({(index, column + step): text for step in range(width)})
            if (height := int(cell.get(_TABLE + "number-rows-spanned", 1))) > 1:
                self.merged.append(((first, column), (first + height - 1, column)))
            column += width

    def _count(self, rows: int, columns: int, cells: int, length: int) -> None:
        self.extent = Extent(rows, max(self.extent.columns, columns), self.extent.filled + cells)
        self.size += cells * (_BYTES_PER_CELL + length)
        check_unpacked(self.size)


def outlines(archive: ZipFile) -> dict[str, Outline]:
    """By sheet. Calamine lays out every sheet as it opens the file, so this comes first."""
    by_name, outline, rows = {}, Outline(), 0
    with archive.open("content.xml") as part:
        for _, element in ElementTree.iterparse(part):
            if element.tag == _TABLE + "table-row":
                copies = int(element.get(_TABLE + "number-rows-repeated", 1))
                outline.add_row(element, rows, copies)
                rows += copies
                element.clear()
            elif element.tag == _TABLE + "table":
                name = element.get(_TABLE + "name", "")
                outline.extent.require_dense(f"`{name}`")
                by_name[name], outline, rows = outline, Outline(), 0
    return by_name


def rows(sheet: CalamineSheet, outline: Outline) -> Rows:
    return with_merged_cells(_as_shown(dense_rows(sheet), outline), outline.merged)


def _as_shown(rows: Rows, outline: Outline) -> Rows:
    for number, cells in rows:
        for column, cell in enumerate(cells):
            if isinstance(cell, NumberCell):
                cell.shown = outline.shown.get((number - 1, column)) or str(cell)
        yield number, cells
