"""One worksheet and its cells. Its rows and links wait in temporary files until it is complete."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from string import ascii_uppercase
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from zipfile import ZipFile

from evalapp.files.exports.xlsx.parts import (
    MAIN,
    OFFICE,
    RELATIONSHIPS,
    counted,
    escaped,
    relationship,
    store,
)

LAST_ROW = 1_048_576
_BUFFER_SIZE = 2**17  # bytes
# LibreOffice reads the `_x1_` in "pos_x1_y" as a control character, unless a new run of text begins
# inside it. Escaping the underscore would stop that too, but openpyxl would show the escape.
_INSIDE_SHORT_ESCAPE = re.compile("(?<=_)(?=x[0-9A-Fa-f]{1,3}_)")


class Layout(NamedTuple):
    """A worksheet is a table, whose first row stays in view and has filters."""

    widths: Sequence[int]
    frozen_columns: int
    drop_downs: dict[int, Sequence[str]]  # the words to choose from, by the column's index


def text_cell(text: str, style: int) -> bytes:
    """A cell's XML after its address. The text must hold no character that XML forbids."""
    if "_" in text and _INSIDE_SHORT_ESCAPE.search(text):
        content = "".join(f"<r>{_text_xml(run)}</r>" for run in _INSIDE_SHORT_ESCAPE.split(text))
    else:
        content = _text_xml(text)
    return f'" s="{style}" t="inlineStr"><is>{content}</is></c>'.encode()


def _text_xml(text: str) -> str:
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f"<t{space}>{escaped(text)}</t>"


def number_cell(number: float, style: int) -> bytes:
    """A cell's XML after its address. A spreadsheet has no NaN, so that leaves the cell empty."""
    if not math.isfinite(number):
        return b""
    return b'" s="%d"><v>%.16g</v></c>' % (style, number)


class Worksheet:
    def __init__(self, number: int, title: str, layout: Layout, files: ExitStack) -> None:
        self.number = number
        self.title = title
        self.layout = layout
        self.rows = 0
        self.links = 0
        self.letters = [_column_letters(index) for index in range(len(layout.widths))]
        self._cell_starts = [f'<c r="{letters}'.encode() for letters in self.letters]
        self._rows_xml = _temporary_file(files)
        self._links_xml = _temporary_file(files)
        self._targets_xml = _temporary_file(files)

    def add_row(self, cells: Sequence[bytes], height: int | None) -> None:
        """Each cell is from `text_cell` or `number_cell`, or is empty. The height is in points."""
        self.rows += 1
        number = b"%d" % self.rows
        size = b' ht="%d" customHeight="1"' % height if height else b""
        pieces = [b'<row r="%b"%b>' % (number, size)]
        for start, cell in zip(self._cell_starts, cells, strict=False):
            if cell:
                pieces += (start, number, cell)
        pieces.append(b"</row>")
        self._rows_xml.write(b"".join(pieces))

    def link(self, column: int, url: str) -> None:
        """Makes a cell of the last row a link."""
        self.links += 1
        link = f'<hyperlink ref="{self.letters[column]}{self.rows}" r:id="rId{self.links}"/>'
        self._links_xml.write(link.encode())
        self._targets_xml.write(relationship(self.links, "hyperlink", url).encode())

    def move_into(self, archive: ZipFile) -> None:
        parts: list[str | IO[bytes]] = [self._opening(), self._rows_xml, self._after_rows()]
        if self.links:
            parts += ["<hyperlinks>", self._links_xml, "</hyperlinks>"]
            name = f"xl/worksheets/_rels/sheet{self.number}.xml.rels"
            store(archive, name, RELATIONSHIPS, self._targets_xml, "</Relationships>")
        page = (
            '<pageMargins left="0.75" right="0.75" top="1" bottom="1" header="0.5" footer="0.5"/>'
            '<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>'
        )
        store(archive, f"xl/worksheets/sheet{self.number}.xml", *parts, page)

    def _opening(self) -> str:
        frozen = self.layout.frozen_columns
        split, pane = (f'xSplit="{frozen}" ', "bottomRight") if frozen else ("", "bottomLeft")
        columns = "".join(
            f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
            for number, width in enumerate(self.layout.widths, 1)
        )
        return (
            f'<worksheet xmlns="{MAIN}" xmlns:r="{OFFICE}">'
            '<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>'
            f'<sheetViews><sheetView workbookViewId="0"><pane {split}ySplit="1" '
            f'topLeftCell="{_column_letters(frozen)}2" activePane="{pane}" state="frozen"/>'
            f'<selection pane="{pane}"/></sheetView></sheetViews>'
            f'<sheetFormatPr defaultRowHeight="15"/><cols>{columns}</cols><sheetData>'
        )

    def _after_rows(self) -> str:
        drop_downs = [
            '<dataValidation type="list" allowBlank="1" showErrorMessage="1" '
            f'sqref="{self.letters[column]}2:{self.letters[column]}{LAST_ROW}">'
            f'<formula1>"{escaped(",".join(words))}"</formula1></dataValidation>'
            for column, words in self.layout.drop_downs.items()
        ]
        filters = f'<autoFilter ref="A1:{self.letters[-1]}{LAST_ROW}"/>'
        return f"</sheetData>{filters}{counted('dataValidations', drop_downs)}"


def _temporary_file(files: ExitStack) -> IO[bytes]:
    return files.enter_context(TemporaryFile(buffering=_BUFFER_SIZE))


def _column_letters(index: int) -> str:
    """0 is `A`, and 26 is `AA`."""
    before, last = divmod(index, 26)
    return (_column_letters(before - 1) if before else "") + ascii_uppercase[last]
