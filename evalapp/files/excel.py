"""Reads xlsx."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evalapp.files.limits import check_unpacked
from labeling.errors import InputError

Rows = Iterator[tuple[int, list[str]]]

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# pandas and openpyxl store a text that begins with = as a formula that has no result.
_NO_RESULT = re.compile(rb"</f><v ?(?:/>|></v>)")


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(4)
    if start == _OLD_OFFICE:
        raise InputError("this is an .xls file, or it has a password. Save it as a plain .xlsx.")
    return start == _ZIP


def sheet_names(path: Path) -> list[str]:
    return [name for name, _, _ in read(path)] if is_workbook(path) else []


def read(path: Path) -> list[tuple[str, bool, Rows]]:
    """Each sheet's name, whether it is hidden, and its rows, which are read when asked for."""
    with _plain_errors(), ZipFile(path) as archive, path.open("rb") as file:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("this is an archive, but no workbook. Unpack it, or save it as .xlsx.")
        has_formulas = _has_bare_formulas(archive)
        book = CalamineWorkbook.from_filelike(file)
    return [
        (
            one.name,
            one.visible != SheetVisibleEnum.Visible,
            _rows(book, one.name, path if has_formulas else None),
        )
        for one in book.sheets_metadata
        if one.typ == SheetTypeEnum.WorkSheet
    ]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, CalamineError, EOFError, RuntimeError, zlib.error) as error:
        raise InputError(f"the workbook cannot be read: {str(error).rstrip('.')}.") from error


def _rows(book: CalamineWorkbook, name: str, with_formulas: Path | None) -> Rows:
    with _plain_errors():
        sheet = book.get_sheet_by_name(name)
        merged = sheet.merged_cell_ranges or []
    formulas = _formulas(with_formulas, name) if with_formulas else {}
    margin = [""] * (sheet.start or (0, 0))[1]  # calamine leaves out the empty first columns
    ends: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        ends[top].append((column, bottom))
    spanning: dict[int, tuple[str, int]] = {}
    for index, values in enumerate(sheet.iter_rows()):
        cells = margin + [_text(value) for value in values]
        # A cell that is merged downwards shows on each of its rows, but is stored on the first.
        fills = {column: text for column, (text, bottom) in spanning.items() if index <= bottom}
        for column, text in (fills | formulas.get(index, {})).items():
            cells += [""] * (column + 1 - len(cells))
            cells[column] = cells[column] or text
        spanning.update(
            {at: (cells[at], end) for at, end in ends.get(index, ()) if at < len(cells)}
        )
        yield index + 1, cells


def _text(value: object) -> str:
    if isinstance(value, float):  # Excel has no other numbers, and 42 was not typed as 42.0
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _has_bare_formulas(archive: ZipFile) -> bool:
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as part:
                tail = b""
                for piece in iter(partial(part.read, 2**20), b""):
                    if _NO_RESULT.search(tail + piece):
                        return True
                    tail = piece[-20:]
    return False


def _formulas(path: Path, sheet: str) -> dict[int, dict[int, str]]:
    """The text of each formula that has no result, by row and column. Calamine drops it."""
    from openpyxl import load_workbook

    found: dict[int, dict[int, str]] = defaultdict(dict)
    with (
        path.open("rb") as file,
        closing(load_workbook(file, read_only=True)) as written,
        closing(load_workbook(file, read_only=True, data_only=True)) as computed,
    ):
        pairs = zip(written[sheet].iter_rows(), computed[sheet].iter_rows(), strict=True)
        for index, (cells, results) in enumerate(pairs):
            for column, (cell, result) in enumerate(zip(cells, results, strict=True)):
                # A formula whose result is an empty text has the type of that result.
                if cell.data_type == "f" and (result.value, result.data_type) == (None, "n"):
                    found[index][column] = str(cell.value)
    return found
