"""xlsx, xls and ods: what a cell shows, which sheet has the rows, and stray cells."""

import struct
import zipfile
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.files.formats.cells import sheets_of
from evalapp.files.formats.workbooks import xlsx
from evalapp.files.formats.workbooks.number_formats import format_date, format_number
from labeling.errors import InputError
from tests.files.reading import CELLS, HEADER, ROWS, Read, workbook, written

TABLE = [HEADER, *CELLS]


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.125, "0%", "13%"),
        (0.07, "0.00%", "7.00%"),
        (1299.5, '"$"#,##0.00', "$1,299.50"),
        (1299.5, "#,##0.00\\ [$€-407]", "1,299.50 €"),
        (-5, "#,##0.00_);[Red](#,##0.00)", "(5.00)"),
        (-5, "0.0", "-5.0"),
        (12, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$12"),
        (2134, "00000", "02134"),
        (5550100, "000\\-0000", "555-0100"),
        (3.1, '0.00" kg"', "3.10 kg"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (0.5, "#.##", ".5"),
        (0.5, "General", None),
        (0.5, "# ?/?", None),
        (1200, "0.00E+00", None),
    ],
)
def test_a_number_as_its_cell_shows_it(number, number_format, shown):
    assert format_number(number, number_format) == shown


@given(st.integers(0, 10**12))
def test_cents_are_shown_as_python_shows_them(cents):
    assert format_number(cents / 100, "#,##0.00") == f"{cents // 100:,}.{cents % 100:02}"


@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?.,%;"\\[]$-_*x ', max_size=9))
def test_no_format_is_an_error(number, number_format):
    assert format_number(number, number_format) != ""


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [
        ("h:mm", "19:05"),
        ("h:mm AM/PM", "7:05 PM"),
        ("mmm-yy", "Mar-24"),
        ("d mmmm", "1 March"),
        ("dd/mm/yy", None),
    ],
)
def test_a_part_of_a_date_as_its_cell_shows_it(number_format, shown):
    assert format_date(datetime(2024, 3, 1, 19, 5), number_format) == shown


def test_a_text_has_what_the_cell_shows_and_a_score_its_number(tmp_path):
    def show_percentages(book):
        for cell in book["S"][2]:
            cell.number_format = "0%"

    header = ["question", "answer", "context", "reference", "faithfulness", "cost"]
    rows = [header, ["Q?", 0.15, 0.2, 0.25, 0.853, 0.5]]
    read = Read(workbook(tmp_path, show_percentages, S=rows))
    assert read.rows == [
        {"question": "Q?", "answer": "15%", "contexts": ["20%"], "reference": "25%"}
    ]
    assert (read.scores, read.tags) == ([{"faithfulness": 0.853}], [{"cost": "50%"}])


@pytest.mark.parametrize("address", ["CQ1048576", "XFD1048576", "A1048576"])
def test_a_stray_cell_lays_out_no_empty_ones(tmp_path, monkeypatch, address):
    def add_stray(book):
        book["S"][address] = " " if address.startswith("A") else "x"

    monkeypatch.delattr(xlsx, "calamine_rows")
    assert Read(workbook(tmp_path, add_stray, S=TABLE)).rows == ROWS


def test_both_readers_of_xlsx_give_the_same_cells(tmp_path, monkeypatch):
    def merge(book):
        book["S"].merge_cells("B1:B2")

    values = [
        " a\nb ",
        "c_x000D_d",
        42,
        0.1,
        True,
        "#N/A",
        date(2024, 5, 1),
        datetime(2024, 5, 1, 7),
    ]
    path = workbook(tmp_path, merge, S=[[None, *values], [None, None, "z"]])
    texts = [" a\nb ", "c\rd", "42", "0.1", "true", "", "2024-05-01", "2024-05-01 07:00:00"]
    for styles in ({1, 2}, set()):
        monkeypatch.setattr(xlsx.Xlsx, "_styles_with_formats", styles)
        (_, first), (_, second) = sheets_of(path)[0].rows
        assert (first, second[:3]) == (["", *texts], ["", " a\nb ", "z"])


def test_each_row_keeps_its_sheet_where_several_are_read(tmp_path):
    read = Read(workbook(tmp_path, old=TABLE[:2], new=TABLE[:2]))
    assert read.tags == [{"sheet": "old"}, {"sheet": "new"}]


@pytest.mark.parametrize("name", ["README", "Legende", "Read me"])
def test_a_sheet_that_explains_the_columns_has_no_rows(tmp_path, name):
    legend = [HEADER, ["What was asked", "What was found", "What was said", "What is right"]]
    sheets = {name: legend, "Data": TABLE}
    assert Read(workbook(tmp_path, **sheets)).rows == ROWS


def test_the_fullest_sheet_is_the_one_to_map(tmp_path):
    rows = [["Asked", "Said"], ["Q?", "A."], ["R?", "B."]]
    with pytest.raises(InputError, match="The row has: Asked, Said"):
        Read(workbook(tmp_path, Cover=[["Kept by", "The desk"]], Data=rows))


def test_xls(tmp_path):
    read = Read(written(tmp_path, Path(__file__).with_name("rows.xls").read_bytes(), "rows"))
    rows = [(row.rag_version, row.question, row.answer) for row in read.records]
    assert rows == [("v1", "Wo liegt Köln?", "Am Rhein."), ("v1", "What share is left?", "0.25")]
    assert read.scores == [{"faithfulness": 0.5}, {"faithfulness": 1}]
    (warning,) = read.warnings
    assert warning.startswith("`answer` is a number, and its format is not read")


def test_an_xls_sheet_that_reaches_the_last_cell_is_named(tmp_path):
    content = Path(__file__).with_name("rows.xls").read_bytes()
    small, whole = struct.pack("<IIHH", 0, 3, 0, 5), struct.pack("<IIHH", 0, 65_536, 0, 256)
    with pytest.raises(InputError, match="reaches row 65,536 and column 256"):
        Read(written(tmp_path, content.replace(small, whole)))


def ods(folder, *rows):
    """Each row is XML, or a list of texts and of cells in XML."""

    def cell(text):
        plain = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p>'
        return text if text.startswith("<") else plain + "</table:table-cell>"

    body = "".join(
        row
        if isinstance(row, str)
        else f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(folder / "rows.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            '<table:table table:name="S">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return folder / "rows.ods"


EMPTY_ROWS = (
    '<table:table-row table:number-rows-repeated="{}"><table:table-cell/></table:table-row>'
)
EMPTY_CELLS = '<table:table-cell table:number-columns-repeated="94"/>'


def test_ods(tmp_path):
    share = (
        '<table:table-cell office:value-type="percentage" office:value="0.25">'
        "<text:p>25 %</text:p></table:table-cell>"
    )
    header = [EMPTY_CELLS, "question", "answer", "context", "faithfulness"]
    rows = [header, [EMPTY_CELLS, "Q?", share, "c", share]]
    read = Read(ods(tmp_path, EMPTY_ROWS.format(2), *rows, EMPTY_ROWS.format(1_048_000)))
    assert (read.records[0].answer, read.scores) == ("25 %", [{"faithfulness": 0.25}])


def test_a_stray_cell_of_an_ods_file_is_named(tmp_path):
    path = ods(tmp_path, ["question", "answer"], EMPTY_ROWS.format(1_048_574), [EMPTY_CELLS, "x"])
    with pytest.raises(InputError, match="`S` reaches row 1,048,576 and column 95"):
        Read(path)
