"""Reads a workbook: xlsx, xls or ods, whatever the file is named."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from evalapp.files.formats.limits import check_unpacked
from evalapp.files.formats.workbooks import ods, xls
from evalapp.files.formats.workbooks.sheet_rows import Rows
from evalapp.files.formats.workbooks.xlsx import Xlsx
from labeling.errors import InputError

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# What the archive, XML and workbook libraries raise for a damaged file.
_DAMAGE = (BadZipFile, CalamineError, EOFError, RuntimeError, zlib.error)
_BAD_CONTENT = (LookupError, SyntaxError, TypeError, ValueError)


def is_workbook(path: Path) -> bool:
    return _signature(path) in (_ZIP, _OLD_OFFICE)


def sheet_names(path: Path) -> list[str]:
    return [name for name, _, _ in read(path)] if is_workbook(path) else []


def read(path: Path) -> list[tuple[str, bool, Rows]]:
    """Each sheet's name, whether it is hidden, and its rows, which are read when asked for."""
    with _plain_errors():
        book, rows_of = _opened_archive(path) if _signature(path) == _ZIP else _opened_xls(path)
    return [
        (sheet.name, sheet.visible != SheetVisibleEnum.Visible, _guarded(rows_of, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _book(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:  # given a path, calamine would trust its suffix
        return CalamineWorkbook.from_filelike(file)


def _opened_archive(path: Path) -> tuple[CalamineWorkbook, Callable[[str], Rows]]:
    with ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            book = _book(path)
            return book, Xlsx(path, book).rows
        if "content.xml" not in archive.namelist():
            raise InputError("this is an archive, but no workbook. Unpack it, or save it as .xlsx.")
        outlines = ods.outlines(archive)
    book = _book(path)
    return book, lambda name: ods.rows(book.get_sheet_by_name(name), outlines[name])


def _opened_xls(path: Path) -> tuple[CalamineWorkbook, Callable[[str], Rows]]:
    xls.check_extents(path)
    try:
        book = _book(path)
    except CalamineError as error:  # an xlsx with a password is in the same old container
        raise InputError(
            "the workbook has a password, or is damaged. Save it as a plain .xlsx."
        ) from error
    return book, lambda name: xls.rows(book.get_sheet_by_name(name))


def _guarded(rows_of: Callable[[str], Rows], name: str) -> Rows:
    with _plain_errors():
        yield from rows_of(name)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except _DAMAGE + _BAD_CONTENT as error:
        raise InputError(f"the workbook cannot be read: {str(error).rstrip('.')}.") from error
