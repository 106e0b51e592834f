"""Each format, as libraries write it and as people save it."""

import json
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.files.formats import limits
from evalapp.files.formats.cells import sheets_of
from evalapp.files.imports import checking
from labeling.errors import InputError
from tests.files.reading import CELLS, HEADER, ROWS, Read, csv_text, workbook, written

TABLE = [HEADER, *CELLS]
FRAME = pd.DataFrame(ROWS).assign(faithfulness=[0.5, np.nan], lang=["en", "ru"])
WRITERS = {
    "index.csv": FRAME.to_csv,
    "twice.csv": lambda path: FRAME.reset_index(names="Unnamed: 0").to_csv(path),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "rows.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "numpy.csv": FRAME.assign(
        contexts=[np.array(chunks, object) for chunks in FRAME.contexts]
    ).to_csv,
    "rows.xlsx": FRAME.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=3, startcol=2),
    "rows.parquet": FRAME.to_parquet,
    "index.parquet": FRAME.set_axis([7, 3]).to_parquet,
    "lines.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    **{
        f"{orient}.json": lambda path, orient=orient: FRAME.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("name", WRITERS)
def test_all_that_pandas_writes_reads_the_same(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    for read in (Read(path), Read(path.rename(tmp_path / "no-suffix"))):
        assert (read.rows, read.warnings) == (ROWS, [])
        assert read.scores == [{"faithfulness": 0.5}, {"faithfulness": None}]
        assert read.tags == [{"lang": "en"}, {"lang": "ru"}]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Results, May; draft"], [], ["Model:", "mini"], *TABLE],
        [["Questions", "", "", ""], HEADER, [], CELLS[0], ["", " ", "", ""], CELLS[1], []],
        [[" QUESTION ", "RetrievedContexts", "LLM Answer", "GROUNDTRUTH"], *CELLS],
        [["", *row, "", ""] for row in TABLE],
        [HEADER, CELLS[0], HEADER, CELLS[1]],
    ],
)
def test_ordinary_mess_in_a_text_file(tmp_path, rows, separator):
    read = Read(written(tmp_path, csv_text(rows, delimiter=separator)))
    assert (read.rows, read.warnings, read.tags) == (ROWS, [], [{}, {}])


@pytest.mark.parametrize(
    "text",
    [
        'question, answer\nQ?, "A, b."',
        "sep=^\nquestion^answer\nQ?^A, b.",
        'question,answer\rQ?,"A, b."\r',
        "Question;Answer\nQ?;A, b.\nAverage;\n",
    ],
)
def test_a_typed_file(tmp_path, text):
    assert [
        (record.question, record.answer) for record in Read(written(tmp_path, text)).records
    ] == [("Q?", "A, b.")]


storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30)


@settings(max_examples=150)
@given(storable, st.lists(storable, min_size=2, max_size=4), st.sampled_from(",;\t|"), st.data())
def test_any_text_comes_through_a_csv(tmp_path_factory, answer, chunks, separator, data):
    spell = data.draw(
        st.sampled_from([repr, json.dumps, lambda chunks: str(np.array(chunks, object))])
    )
    text = csv_text([HEADER[:3], ["Q?", spell(chunks), answer]], delimiter=separator)
    (record,) = Read(written(tmp_path_factory.getbasetemp(), text)).records
    assert (record.contexts, record.answer) == (chunks, answer)


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"{}[]\",:;\n\r'|", "question", "answer", '"question":', "1", "é"])),
    st.sampled_from(["rows.csv", "rows.json", "rows"]),
    st.sampled_from(["", "question,answer,contexts\n", "PK\x03\x04", "PAR1"]),
)
def test_any_file_is_read_or_refused_by_name(tmp_path_factory, parts, name, start):
    path = written(tmp_path_factory.getbasetemp(), start + "".join(parts), name)
    try:
        assert Read(path).rows
    except InputError as error:
        assert str(error).startswith(f"{name}: ")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["rows.csv", "rows.json"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding):
    text = {
        "rows.csv": "question,answer\nQ?,Blå",
        "rows.json": '{"question":"Q?",\n"answer":"Blå"}',
    }
    path = written(tmp_path, text[name].encode(encoding), name)
    line = 2 if encoding == "cp1252" else 1
    with pytest.raises(InputError, match=f"line {line}: not UTF-8 text.*give its encoding"):
        Read(path)
    assert Read(path, encoding=encoding).records[0].answer == "Blå"
    with pytest.raises(InputError, match="'zip' is no encoding"):
        Read(path, encoding="zip")


def test_the_quotes_of_a_tsv_that_was_joined_with_tabs_are_text(tmp_path):
    text = 'question\tanswer\nWhat?\t"Tern" is a ferry\nWhich?\t"Tern"\n'
    rows = Read(written(tmp_path, text, "rows.tsv")).rows
    assert [row["answer"] for row in rows] == ['"Tern" is a ferry', '"Tern"']


def test_an_id_that_pandas_made_a_float(tmp_path):
    rows = {"id": [1, None], "question": ["A?", "B?"], "answer": "Yes."}
    pd.DataFrame(rows).to_parquet(tmp_path / "rows.parquet")
    assert Read(tmp_path / "rows.parquet").records[0].id == "1"


def test_a_bad_byte_deep_in_a_file_has_its_line(tmp_path):
    with pytest.raises(InputError, match="line 5002: not UTF-8"):
        Read(written(tmp_path, b"question,answer\n" + b"Q?,A.\n" * 5000 + b"Q?,Bl\xe5\n"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('question,answer\nQ,"A\nB"\nQ,"open\n', "line 4: a quote is never closed"),
        ('question,answer\nQ,"say "hi" now"', "line 2: a quoted cell goes on"),
        ("question,answer\nQ,A, or B", "line 2: the header has 2 cells, and this row 3"),
        ("question,answer\nQ,A\nand more", "line 3: the header has 2 cells, and this row 1"),
        ("Asked;Said\nQ;A\nQ;B", "line 2: there is no question.*Asked, Said. So too line 3"),
        ("question,answer\n", "the file has no rows"),
        (b"\xd0\xcf\x11\xe0", "has a password, or is damaged"),
        (b"PK\x03\x04\xff", "the workbook cannot be read"),
        ("question,answer".encode("utf-16-le"), "line 1: not UTF-8"),
        (b"PAR1 and no more", "the Parquet file cannot be read"),
    ],
)
def test_a_bad_file_has_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        Read(written(tmp_path, content))


def test_a_long_cell_is_read_and_one_that_excel_cut_is_named(tmp_path):
    read = Read(
        written(tmp_path, [HEADER[:3], ["Q", "c" * 500_000, "A"], ["R", "c", "a" * 32_767]])
    )
    (warning,) = read.warnings
    assert len(read.chunks[0][0]) == 500_000
    assert warning.endswith("Excel's limit has probably cut it short (1 row: line 3).")


def test_cells_of_a_workbook_are_read_as_they_were_typed(tmp_path):
    rows = [["question", "answer"], ["a", 42], ["b", 0.25], ["c", date(2024, 5, 1)], ["d", "=1+1"]]
    answers = [record.answer for record in Read(workbook(tmp_path, Sheet=rows)).records]
    assert answers == ["42", "0.25", "2024-05-01", "=1+1"]


def test_a_merged_cell_goes_for_each_of_its_rows(tmp_path):
    rows = [
        ["rag_version", "question", "answer"],
        ["v1", "a", "A"],
        [None, "b", "B"],
        [None, "c", "C"],
    ]
    path = workbook(tmp_path, lambda book: book["Sheet"].merge_cells("A2:A3"), Sheet=rows)
    assert [record.rag_version for record in Read(path).records] == ["v1", "v1", ""]


def test_the_sheet_with_the_rows_is_found(tmp_path):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    path = workbook(tmp_path, hide, Summary=[["Mean", 0.5]], Old=TABLE, Data=TABLE, Empty=[])
    read = Read(path)
    assert (read.rows, read.warnings) == (
        ROWS,
        ["The rows are on `Data`. Left out: `Summary` and `Old`."],
    )


def test_several_sheets_of_rows(tmp_path):
    read = Read(workbook(tmp_path, May=TABLE[:2], June=[HEADER, CELLS[1]]))
    assert (read.rows, "`May` and `June` were all read" in read.warnings[0]) == (ROWS, True)
    path = workbook(tmp_path, Rows=TABLE, Worst=[["input", "response"], ["Q", "A"], ["", "A"]])
    with pytest.raises(InputError, match="`Rows` and `Worst` each hold rows"):
        Read(path)
    with pytest.raises(InputError, match="row 3 of `Worst`: question: is empty"):
        Read(path, sheet="Worst")
    with pytest.raises(InputError, match=r"no sheet `Best`\. It has `Rows` and `Worst`"):
        Read(path, sheet="Best")
    assert Read(path, sheet="rows").rows == ROWS


def test_sheets_of_cells_need_no_known_header(tmp_path):
    rows = [["Claim", "Verdict"], [], ["Yes, it is.", "supported"]]
    for path in (workbook(tmp_path, S=rows), written(tmp_path, csv_text(rows, delimiter=";"))):
        (sheet,) = sheets_of(path)
        assert list(sheet.rows) == [(1, rows[0]), (3, rows[2])]


@pytest.mark.parametrize(
    "value",
    [
        {"questions": ROWS},
        {"input": "questions.csv", "results": ROWS},
        {"output": "report.json", "failed": [{"question": "Q?"}], "results": ROWS},
        {"data": {name: [row[name] for row in ROWS] for name in HEADER}},
        {"first": ROWS[0], "second": ROWS[1]},
    ],
)
def test_rows_inside_an_object(tmp_path, value):
    assert Read(written(tmp_path, json.dumps(value), "rows.json")).rows == ROWS


def test_json_that_was_pasted_with_something_around_it(tmp_path):
    text = json.dumps(ROWS, indent=1)
    assert Read(written(tmp_path, f"```json\n{text}\n```\n", "rows.json")).rows == ROWS
    with pytest.raises(InputError, match=r"line 1: not valid JSON.*near '// May'"):
        Read(written(tmp_path, f"// May\n{text}", "rows.json"))


def test_one_of_several_lists_is_chosen_as_the_sheet(tmp_path):
    path = written(tmp_path, json.dumps({"old": ROWS[:1], "new": ROWS}), "rows.json")
    assert Read(path, sheet="new").rows == ROWS


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="a cell may have 16,777,216 characters"):
        Read(written(tmp_path, "question,answer\nQ," + "a" * (2**24 + 1)))
    with pytest.raises(InputError, match="a file may have 2,000 columns"):
        Read(written(tmp_path, [["question", "answer", *range(1999)]]))
    with pytest.raises(InputError, match="nested too deeply"):
        Read(written(tmp_path, '{"a":' * 200 + "1" + "}" * 200, "rows.json"))
    monkeypatch.setattr(checking, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="a file may have 1 rows"):
        Read(written(tmp_path, TABLE))


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with zipfile.ZipFile(path := workbook(tmp_path, S=TABLE), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 100_000)
    pd.DataFrame([ROWS[0]] * 2000).to_parquet(tmp_path / "rows.parquet")
    for small in (path, tmp_path / "rows.parquet"):
        assert small.stat().st_size < 20_000
        with pytest.raises(InputError, match="once it is unpacked"):
            Read(small)
