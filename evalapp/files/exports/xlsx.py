"""Writes the XML of an xlsx file as a stream, with only the features that our sheets use.

openpyxl and XlsxWriter take several times as long for a cell, and hold every link in memory. The
writers that are built on Rust give a style only to a whole column or row.
"""

import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from string import ascii_uppercase
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

LAST_ROW = 1_048_576
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_RELATIONSHIPS = f'<Relationships xmlns="{_PACKAGE}/relationships">'
_FIRST_OWN_FORMAT = 164  # The lower numbers are those of Excel's built-in number formats.
_BUFFER_SIZE = 2**17  # bytes


class Style(NamedTuple):
    """Every style also wraps its text, and puts it at the top of the cell."""

    bold: bool = False
    underlined: bool = False
    colour: str = ""  # This and the fill are in hexadecimal, such as "3550D4".
    fill: str = ""
    number_format: str = "General"


class Layout(NamedTuple):
    """A worksheet is a table, whose first row stays in view and has filters."""

    widths: Sequence[int]
    frozen_columns: int
    drop_downs: dict[int, Sequence[str]]  # the words to choose from, by the column's index


def text_cell(text: str, style: int) -> bytes:
    """A cell's XML after its address. The text must hold no character that XML forbids."""
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f'" s="{style}" t="inlineStr"><is><t{space}>{_escaped(text)}</t></is></c>'.encode()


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
        self._targets_xml.write(_relationship(self.links, "hyperlink", url).encode())

    def move_into(self, archive: ZipFile) -> None:
        parts: list[str | IO[bytes]] = [self._opening(), self._rows_xml, self._after_rows()]
        if self.links:
            parts += ["<hyperlinks>", self._links_xml, "</hyperlinks>"]
            name = f"xl/worksheets/_rels/sheet{self.number}.xml.rels"
            _store(archive, name, _RELATIONSHIPS, self._targets_xml, "</Relationships>")
        page = (
            '<pageMargins left="0.75" right="0.75" top="1" bottom="1" header="0.5" footer="0.5"/>'
            '<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>'
        )
        _store(archive, f"xl/worksheets/sheet{self.number}.xml", *parts, page)

    def _opening(self) -> str:
        frozen = self.layout.frozen_columns
        split, pane = (f'xSplit="{frozen}" ', "bottomRight") if frozen else ("", "bottomLeft")
        columns = "".join(
            f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
            for number, width in enumerate(self.layout.widths, 1)
        )
        return (
            f'<worksheet xmlns="{_MAIN}" xmlns:r="{_OFFICE}">'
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
            f'<formula1>"{_escaped(",".join(words))}"</formula1></dataValidation>'
            for column, words in self.layout.drop_downs.items()
        ]
        filters = f'<autoFilter ref="A1:{self.letters[-1]}{LAST_ROW}"/>'
        return f"</sheetData>{filters}{_counted('dataValidations', drop_downs)}"


class Workbook:
    """Get one from `writing_workbook`. Rows may be added to its worksheets in any order."""

    def __init__(self, archive: ZipFile, files: ExitStack) -> None:
        self._archive = archive
        self._files = files
        self._worksheets: list[Worksheet] = []  # in the order of their tabs
        self._unfinished: list[Worksheet] = []
        self._styles: dict[Style, int] = {}

    def number_of(self, style: Style) -> int:
        """Number 0 is the style of the cells that are not written."""
        return self._styles.setdefault(style, len(self._styles) + 1)

    def add_worksheet(
        self, title: str, layout: Layout, *, continuing: Worksheet | None = None
    ) -> Worksheet:
        """A worksheet that is continued takes no more rows, and the new one stands after it."""
        worksheet = Worksheet(len(self._worksheets) + 1, title, layout, self._files)
        place = len(self._worksheets)
        if continuing:
            place = self._worksheets.index(continuing) + 1
            self._unfinished.remove(continuing)
            continuing.move_into(self._archive)
        self._worksheets.insert(place, worksheet)
        self._unfinished.append(worksheet)
        return worksheet

    def finish(self) -> None:
        archive = self._archive
        for worksheet in self._unfinished:
            worksheet.move_into(archive)
        numbers = range(1, len(self._worksheets) + 1)
        parts = [("worksheet", f"worksheets/sheet{number}.xml") for number in numbers]
        parts.append(("styles", "styles.xml"))
        _store(archive, "xl/styles.xml", _styles_xml(list(self._styles)))
        _store(archive, "xl/workbook.xml", _workbook_xml(self._worksheets))
        _store(archive, "xl/_rels/workbook.xml.rels", _relationships_xml(parts))
        _store(archive, "_rels/.rels", _relationships_xml([("officeDocument", "xl/workbook.xml")]))
        types = _content_types_xml([("sheet.main", "workbook.xml"), *parts])
        _store(archive, "[Content_Types].xml", types)


@contextmanager
def writing_workbook(out: IO[bytes]) -> Iterator[Workbook]:
    # At the usual level, compressing would take longer than all the rest of an export.
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as archive, ExitStack() as files:
        book = Workbook(archive, files)
        yield book
        book.finish()


def _temporary_file(files: ExitStack) -> IO[bytes]:
    return files.enter_context(TemporaryFile(buffering=_BUFFER_SIZE))


def _store(archive: ZipFile, name: str, *parts: str | IO[bytes]) -> None:
    """Joins texts and temporary files into one file of the archive, and closes those files."""
    size = sum(len(part) if isinstance(part, str) else part.tell() for part in parts)
    # Not every program reads ZIP64, so only a file that comes near the older limit uses it.
    with archive.open(name, "w", force_zip64=size > 0.9 * ZIP64_LIMIT) as stored:
        stored.write(_DECLARATION.encode())
        for part in parts:
            if isinstance(part, str):
                stored.write(part.encode())
            else:
                part.seek(0)
                shutil.copyfileobj(part, stored)
                part.close()


def _workbook_xml(worksheets: list[Worksheet]) -> str:
    tabs, filters = "", ""
    for place, sheet in enumerate(worksheets):
        title = _escaped_attribute(sheet.title)
        tabs += f'<sheet name="{title}" sheetId="{sheet.number}" r:id="rId{sheet.number}"/>'
        quoted_title = title.replace("'", "''")
        filters += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{place}" hidden="1">'
            f"'{quoted_title}'!$A$1:${sheet.letters[-1]}${LAST_ROW}</definedName>"
        )
    return (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{tabs}</sheets><definedNames>{filters}</definedNames></workbook>"
    )


def _styles_xml(styles: list[Style]) -> str:
    """Each style gets a font of its own, and a fill and a number format if it needs them."""
    formats: list[str] = []
    fonts = [_font_xml(Style())]
    # Excel takes the first two fills to be these, whatever the file says.
    fills = [f'<fill><patternFill patternType="{kind}"/></fill>' for kind in ("none", "gray125")]
    plain = '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
    cell_formats = [plain]
    for style in styles:
        format_id, fill_id, font_id = 0, 0, len(fonts)
        fonts.append(_font_xml(style))
        if style.number_format != "General":
            format_id = _FIRST_OWN_FORMAT + len(formats)
            code = _escaped_attribute(style.number_format)
            formats.append(f'<numFmt numFmtId="{format_id}" formatCode="{code}"/>')
        if style.fill:
            fill_id = len(fills)
            colour = f'<fgColor rgb="00{style.fill}"/>'
            fills.append(f'<fill><patternFill patternType="solid">{colour}</patternFill></fill>')
        cell_formats.append(
            f'<xf numFmtId="{format_id}" fontId="{font_id}" fillId="{fill_id}" borderId="0" '
            'xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">'
            '<alignment vertical="top" wrapText="1"/></xf>'
        )
    lists = {
        "numFmts": formats,
        "fonts": fonts,
        "fills": fills,
        "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
        "cellStyleXfs": [plain],
        "cellXfs": cell_formats,
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
    }
    content = "".join(_counted(tag, elements) for tag, elements in lists.items())
    return f'<styleSheet xmlns="{_MAIN}">{content}</styleSheet>'


def _font_xml(style: Style) -> str:
    marks = ("<b/>" if style.bold else "") + ("<u/>" if style.underlined else "")
    colour = f'<color rgb="00{style.colour}"/>' if style.colour else ""
    return f'<font>{marks}<sz val="11"/>{colour}<name val="Calibri"/><family val="2"/></font>'


def _content_types_xml(parts: Iterable[tuple[str, str]]) -> str:
    overrides = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_CONTENT_TYPE}.{kind}+xml"/>'
        for kind, path in parts
    )
    return (
        f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )


def _relationships_xml(parts: Iterable[tuple[str, str]]) -> str:
    listed = (_relationship(number, kind, path) for number, (kind, path) in enumerate(parts, 1))
    return f"{_RELATIONSHIPS}{''.join(listed)}</Relationships>"


def _relationship(number: int, kind: str, target: str) -> str:
    mode = ' TargetMode="External"' if kind == "hyperlink" else ""
    target = _escaped_attribute(target)
    return f'<Relationship Id="rId{number}" Type="{_OFFICE}/{kind}" Target="{target}"{mode}/>'


def _counted(tag: str, elements: list[str]) -> str:
    return f'<{tag} count="{len(elements)}">{"".join(elements)}</{tag}>' if elements else ""


def _column_letters(index: int) -> str:
    """0 is `A`, and 26 is `AA`."""
    before, last = divmod(index, 26)
    return (_column_letters(before - 1) if before else "") + ascii_uppercase[last]


def _escaped(text: str) -> str:
    """A reader of XML would turn a carriage return that is not escaped into a line feed."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("\r", "&#13;")


def _escaped_attribute(text: str) -> str:
    return _escaped(text).replace('"', "&quot;")
