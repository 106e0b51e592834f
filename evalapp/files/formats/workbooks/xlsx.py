"""Reads the sheets of an xlsx file.

Calamine is several times quicker than openpyxl, but it lays out a sheet's empty cells too, and
drops number formats and formulas that have no result. So a quick search of each sheet's XML decides
which of the two libraries reads it.
"""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from evalapp.files.formats.entries import NumberCell, NumberedRows
from evalapp.files.formats.workbooks.number_formats import format_date, format_number
from evalapp.files.formats.workbooks.sheet_rows import (
    Extent,
    MergedRange,
    calamine_rows,
    cell_of,
    with_merged_cells,
)

# The attributes of a cell that is not empty, as in `<c r="B2" s="3">`.
_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>])([^<>]*)(?<!/)>")
_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,9})["']""")
_STYLE = re.compile(rb"""\bs=["'](\d{1,9})["']""")
# <mergeCell ref="A2:A4"/>
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,9}):[A-Z]{1,3}(\d{1,9})""")
# pandas and openpyxl store a text that begins with = as a formula that has no result.
_NO_RESULT = re.compile(rb"</f><v ?(?:/>|></v>)")
_PLAIN_FORMAT_IDS = {"0", "49"}  # General and Text, which show a value as it was typed
_ESCAPED_CHARACTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")  # `_x000D_` is a carriage return.


@dataclass
class _Survey:
    """What a search of a sheet's XML finds, without parsing it."""

    last_row: int = 0
    column_letters: set[bytes] = field(default_factory=set)
    filled: int = 0
    styles: set[int] = field(default_factory=set)
    merged: list[MergedRange] = field(default_factory=list)
    has_bare_formulas: bool = False  # formulas with no stored result
    has_unplaced_cells: bool = False  # cells with no address, which leave the extent unknown

    @property
    def extent(self) -> Extent:
        last_column = max(map(_column_index, self.column_letters), default=0)
        return Extent(self.last_row, last_column + 1, self.filled)

    def add(self, xml: bytes) -> None:
        cells = _CELL.findall(xml)
        attributes = b" ".join(cells)
        addresses = _ADDRESS.findall(attributes)
        self.filled += len(cells)
        self.has_unplaced_cells |= len(addresses) < len(cells)
        self.column_letters.update(letters for letters, _ in addresses)
        last_row = max((int(row) for _, row in addresses), default=0)
        self.last_row = max(self.last_row, last_row)
        self.styles.update(map(int, _STYLE.findall(attributes)))
        self.has_bare_formulas |= bool(_NO_RESULT.search(xml))
        for letters, top, bottom in _MERGED.findall(xml):
            column = _column_index(letters)
            self.merged.append(((int(top) - 1, column), (int(bottom) - 1, column)))


class Xlsx:
    def __init__(self, path: Path, book: CalamineWorkbook) -> None:
        self._path = path
        self._book = book

    def rows(self, name: str) -> NumberedRows:
        with ZipFile(self._path) as archive, archive.open(_xml_path(archive, name)) as xml_file:
            survey = _survey_sheet(xml_file)
        needs_openpyxl = (
            survey.has_bare_formulas
            or survey.styles & self._styles_with_formats
            or survey.extent.is_sparse
            or survey.has_unplaced_cells
        )
        if needs_openpyxl:
            rows = _openpyxl_rows(self._path, name, survey.has_bare_formulas)
        else:
            rows = calamine_rows(self._book.get_sheet_by_name(name))
        yield from with_merged_cells(rows, survey.merged)

    @cached_property
    def _styles_with_formats(self) -> set[int]:
        """The numbers of the cell styles that change how a value is shown."""
        with ZipFile(self._path) as archive:
            if "xl/styles.xml" not in archive.namelist():
                return set()
            styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
        plain_ids = _PLAIN_FORMAT_IDS | {  # LibreOffice gives General an id of its own.
            number_format.get("numFmtId")
            for number_format in styles.iterfind("{*}numFmts/*")
            if number_format.get("formatCode", "").lower() == "general"
        }
        format_ids = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*"))
        return {index for index, format_id in enumerate(format_ids) if format_id not in plain_ids}


def _xml_path(archive: ZipFile, name: str) -> str:
    """Where the sheet with this name is in the archive, such as `xl/worksheets/sheet1.xml`."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets_by_id = {link.get("Id"): link.get("Target", "") for link in links}
    sheets_by_name = {sheet.get("name"): sheet for sheet in sheets}
    link_ids = [value for key, value in sheets_by_name[name].items() if key.endswith("}id")]
    return "xl/" + targets_by_id[link_ids[0]].removeprefix("/").removeprefix("xl/")


def _survey_sheet(xml_file: IO[bytes]) -> _Survey:
    """Searches a megabyte at a time, since a sheet's XML may be too large to hold."""
    survey, rest = _Survey(), b""
    while piece := xml_file.read(2**20):
        xml = rest + piece
        # A cut before one of these tags leaves every pattern whole on one side of it.
        cut = max(xml.rfind(b"</c>"), xml.rfind(b"<mergeCell"))
        if cut <= 0:  # Then only the last tag is carried over, and at most 1,000 bytes of it.
            cut = max(xml.rfind(b"<"), len(xml) - 1000, 0)
        survey.add(xml[:cut])
        rest = xml[cut:]
    survey.add(rest)
    return survey


def _column_index(letters: bytes) -> int:
    """`A` is 0, and `AA` is 26."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number - 1


def _openpyxl_rows(path: Path, name: str, with_formulas: bool) -> NumberedRows:
    """openpyxl gives either the results or the formulas, so it reads the sheet twice for both."""
    with ExitStack() as stack:
        result_rows = _open_sheet(stack, path, name, data_only=True)
        formula_rows: Iterator[Any] = repeat(())
        if with_formulas:
            formula_rows = _open_sheet(stack, path, name, data_only=False)
        both_rows = zip(result_rows, formula_rows, strict=False)
        for number, (results, formulas) in enumerate(both_rows, 1):
            if not results:
                continue
            texts = ["" if cell.value is None else _text_of(cell) for cell in results]
            for column, (formula, result) in enumerate(zip(formulas, results, strict=False)):
                # A missing result has the type "n". A result that is an empty text has another.
                if formula.data_type == "f" and result.value is None and result.data_type == "n":
                    texts[column] = str(formula.value)
            if any(texts):
                yield number, texts


def _open_sheet(stack: ExitStack, path: Path, name: str, data_only: bool) -> Iterator[Any]:
    from openpyxl import load_workbook  # It is imported here, since most files never need it.

    file = stack.enter_context(path.open("rb"))
    with warnings.catch_warnings(action="ignore"):  # It warns of what it would lose on saving.
        book = load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
    sheet: Any = stack.enter_context(closing(book))[name]
    sheet.reset_dimensions()  # Otherwise each row would be as wide as the widest.
    return iter(sheet.iter_rows())


def _text_of(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":  # An error such as #N/A is read as empty, as calamine reads it.
        return ""
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, datetime | time) and (shown := format_date(value, cell.number_format)):
        return shown
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    text = cell_of(value)
    if isinstance(text, NumberCell):
        text.shown = format_number(value, cell.number_format) or str(text)
    return text
