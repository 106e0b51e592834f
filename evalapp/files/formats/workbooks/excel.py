"""Opens a workbook with the reader for xlsx, xls or ods, going by its content, not its name."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evalapp.files.formats.entries import NumberedRows
from evalapp.files.formats.limits import check_unpacked
from evalapp.files.formats.workbooks import ods, xls
from evalapp.files.formats.workbooks.xlsx import Xlsx
from labeling.errors import InputError

_ZIP = b"PK\x03\x04"  # the first bytes of an xlsx or ods file
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # the first bytes of an xls file
# What the archive, XML and workbook libraries raise for a damaged file.
_DAMAGE = (BadZipFile, CalamineError, EOFError, RuntimeError, zlib.error)
_BAD_CONTENT = (LookupError, SyntaxError, TypeError, ValueError)

SheetReader = Callable[[str], NumberedRows]  # gives the rows of the sheet with this name


def is_workbook(path: Path) -> bool:
    return _signature(path) in (_ZIP, _OLD_OFFICE)


def sheet_names(path: Path) -> list[str]:
    return [name for name, _, _ in read(path)] if is_workbook(path) else []


def read(path: Path) -> list[tuple[str, bool, NumberedRows]]:
    """Each sheet's name, whether it is hidden, and its rows, which are read when asked for."""
    with _explaining_damage():
        book, read_sheet = _open_archive(path) if _signature(path) == _ZIP else _open_xls(path)
    sheets = []
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            is_hidden = sheet.visible != SheetVisibleEnum.Visible
            sheets.append((sheet.name, is_hidden, _rows_when_asked(read_sheet, sheet.name)))
    return sheets


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _open_with_calamine(path: Path) -> CalamineWorkbook:
    with path.open("rb") as file:  # Given a path, calamine would trust its suffix.
        return CalamineWorkbook.from_filelike(file)


def _open_archive(path: Path) -> tuple[CalamineWorkbook, SheetReader]:
    with ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            book = _open_with_calamine(path)
            return book, Xlsx(path, book).rows
        if "content.xml" not in archive.namelist():
            raise InputError("this is an archive, but no workbook. Unpack it, or save it as .xlsx.")
        outlines = ods.read_outlines(archive)
    book = _open_with_calamine(path)
    return book, lambda name: ods.rows(book.get_sheet_by_name(name), outlines[name])


def _open_xls(path: Path) -> tuple[CalamineWorkbook, SheetReader]:
    xls.check_extents(path)
    try:
        book = _open_with_calamine(path)
    except CalamineError as error:  # An xlsx with a password begins like an xls file.
        raise InputError(
            "the workbook has a password, or is damaged. Save it as a plain .xlsx."
        ) from error
    return book, lambda name: xls.rows(book.get_sheet_by_name(name))


def _rows_when_asked(read_sheet: SheetReader, name: str) -> NumberedRows:
    with _explaining_damage():
        yield from read_sheet(name)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE + _BAD_CONTENT as error:
        raise InputError(f"the workbook cannot be read: {str(error).rstrip('.')}.") from error
