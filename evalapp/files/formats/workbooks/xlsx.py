"""Reads the sheets of an xlsx file.

Calamine is several times quicker than openpyxl, but it lays out a sheet's empty cells too, and
drops number formats and formulas that have no result. A look at the XML shows which is needed.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property, partial
from itertools import repeat
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from evalapp.files.formats.entries import NumberCell
from evalapp.files.formats.workbooks.number_formats import formatted, formatted_date
from evalapp.files.formats.workbooks.sheet_rows import (
    Extent,
    Merged,
    Rows,
    cell_of,
    dense_rows,
    with_merged_cells,
)

_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>])([^<>]*)(?<!/)>")  # one that is not empty
_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,9})["']""")
_STYLE = re.compile(rb"""\bs=["'](\d{1,9})["']""")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})""")
# pandas and openpyxl store a text that begins with = as a formula that has no result.
_NO_RESULT = re.compile(rb"</f><v ?(?:/>|></v>)")
_AS_TYPED = ("0", "49")  # the number formats General and Text


@dataclass
class _Glance:
    """What a search of a sheet's XML finds."""

    last_row: int = 0
    columns: set[bytes] = field(default_factory=set)
    filled: int = 0
    styles: set[int] = field(default_factory=set)
    merged: list[Merged] = field(default_factory=list)
    has_bare_formulas: bool = False
    has_unplaced_cells: bool = False

    @property
    def extent(self) -> Extent:
        return Extent(self.last_row, max(map(_column, self.columns), default=0) + 1, self.filled)

    def add(self, xml: bytes) -> None:
        cells = _CELL.findall(xml)
        attributes = b" ".join(cells)
        addresses = _ADDRESS.findall(attributes)
        self.filled += len(cells)
        self.has_unplaced_cells |= len(addresses) < len(cells)
        self.columns.update(letters for letters, _ in addresses)
        self.last_row = max([self.last_row, *(int(row) for _, row in addresses)])
        self.styles.update(map(int, _STYLE.findall(attributes)))
        self.has_bare_formulas |= bool(_NO_RESULT.search(xml))
        for letters, top, bottom in _MERGED.findall(xml):
            column = _column(letters)
            self.merged.append(((int(top) - 1, column), (int(bottom) - 1, column)))


class Xlsx:
    def __init__(self, path: Path, book: CalamineWorkbook) -> None:
        self._path, self._book = path, book

    def rows(self, name: str) -> Rows:
        with ZipFile(self._path) as archive, archive.open(_part_of(archive, name)) as part:
            glance = _glance_at(part)
        is_plain = not (glance.has_bare_formulas or glance.styles & self._styles_with_formats)
        if is_plain and not (glance.extent.is_sparse or glance.has_unplaced_cells):
            rows = dense_rows(self._book.get_sheet_by_name(name))
        else:
            rows = _streamed_rows(self._path, name, glance.has_bare_formulas)
        yield from with_merged_cells(rows, glance.merged)

    @cached_property
    def _styles_with_formats(self) -> set[int]:
        with ZipFile(self._path) as archive:
            if "xl/styles.xml" not in archive.namelist():
                return set()
            styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        general = {  # LibreOffice gives General a number of its own
            code.get("numFmtId")
            for code in styles.iterfind("{*}numFmts/*")
            if code.get("formatCode", "").lower() == "general"
        }
        formats = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*"))
        return {index for index, key in enumerate(formats) if key not in {*_AS_TYPED, *general}}


def _part_of(archive: ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheet = {sheet.get("name"): sheet for sheet in sheets}[name]
    link_ids = [value for key, value in sheet.items() if key.endswith("}id")]
    return "xl/" + targets[link_ids[0]].removeprefix("/").removeprefix("xl/")


def _glance_at(part: IO[bytes]) -> _Glance:
    glance, rest = _Glance(), b""
    for piece in iter(partial(part.read, 2**20), b""):
        # Cut before a closing tag, which leaves every pattern whole on one side or the other.
        xml = rest + piece
        cut = max(xml.rfind(b"</c>"), xml.rfind(b"<mergeCell"))
        cut = cut if cut > 0 else max(xml.rfind(b"<"), len(xml) - 1000, 0)
        glance.add(xml[:cut])
        rest = xml[cut:]
    glance.add(rest)
    return glance


def _column(letters: bytes) -> int:
    """Counted from 0."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _streamed_rows(path: Path, name: str, with_formulas: bool) -> Rows:
    with ExitStack() as stack:
        results = _openpyxl_rows(stack, path, name, data_only=True)
        written = (
            _openpyxl_rows(stack, path, name, data_only=False) if with_formulas else repeat(())
        )
        for number, (cells, formulas) in enumerate(zip(results, written, strict=False), 1):
            if not cells:
                continue
            texts = ["" if cell.value is None else _text(cell) for cell in cells]
            for column, (formula, result) in enumerate(zip(formulas, cells, strict=False)):
                # A formula whose result is an empty text has the type of that result.
                if formula.data_type == "f" and (result.value, result.data_type) == (None, "n"):
                    texts[column] = str(formula.value)
            if any(texts):
                yield number, texts


def _openpyxl_rows(stack: ExitStack, path: Path, name: str, data_only: bool) -> Iterator[Any]:
    from openpyxl import load_workbook  # here, since most files never need it

    file = stack.enter_context(path.open("rb"))
    with warnings.catch_warnings(action="ignore"):  # of parts that it would lose on saving
        book = load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    sheet: Any = stack.enter_context(closing(book))[name]
    sheet.reset_dimensions()  # or each row would be as wide as the widest
    return iter(sheet.iter_rows())


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":  # such as #N/A, which calamine also reads as empty
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[0-9A-Fa-f]{2})_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, datetime | time) and (shown := formatted_date(value, cell.number_format)):
        return shown
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    text = cell_of(value)
    if isinstance(text, NumberCell):
        text.shown = formatted(value, cell.number_format) or str(text)
    return text
