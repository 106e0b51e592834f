"""Own questions in the labelling sheet, the workbook and the CSV."""

import csv
import io
import json

import pytest
from openpyxl import load_workbook

from evalapp.files.imports.importing import import_file
from evalapp.files.imports.undoing import imports_of, undo
from evalapp.files.labelling_sheet.applying import store_sheet
from evalapp.files.labelling_sheet.reading import read_sheet
from evalapp.files.rows.row_file import RowFile
from evalapp.own_questions.changing import edit_question, restore_question
from labeling.errors import InputError
from tests.cast import dataset_of, import_rows, labelled, ledger, row
from tests.own_questions.scene import CITES, ask, exported, oracles, said, today

pytestmark = pytest.mark.django_db
ANSWERS = {"Q1 cites": [True], "Q2 clear": [5, 4.0, "2", 1], "Q3 stale": ["No", "y", "no"]}


@pytest.fixture
def dataset():
    dataset = dataset_of(row())
    ask(dataset, guidelines="Open each cited chunk.")
    ask(dataset, "clear", "Is it clear?", per="claim", scale="1-5")
    ask(dataset, "stale", "Is it out of date?", per="chunk", good="no")
    return dataset


@pytest.fixture
def book(dataset):
    return load_workbook(io.BytesIO(exported(dataset, "labelling")))


@pytest.fixture
def store(dataset, book, tmp_path):
    def store(answers):
        for title, verdicts in answers.items():
            for line, verdict in enumerate(verdicts, 2):
                book[title].cell(line, 2, verdict)
        book.save(tmp_path / "filled.xlsx")
        lines = read_sheet(tmp_path / "filled.xlsx", "filled.xlsx")
        return store_sheet(today(dataset), "Ann", lines, "filled.xlsx")

    return store


def test_an_expert_answers_each_question_on_a_worksheet_of_its_own(dataset, book, store):
    assert book.sheetnames == ["Guidelines", "Claims", *ANSWERS]
    assert ("Open each cited chunk.",) in book["Guidelines"].values
    edit_question(dataset, "cites", text="Is each citation right?", same_meaning=True)
    assert store(ANSWERS).added == 8
    assert oracles(dataset) == {"cites": 1, "clear": 0.5, "stale": 2 / 3}
    assert store(ANSWERS).unchanged == 8
    undo(imports_of(dataset)[0].of)
    assert oracles(dataset) == {}


def test_a_sheet_that_asks_an_earlier_version_answers_that_version(dataset, store):
    edit_question(dataset, "cites", text="Is any citation wrong?")
    (warning,) = store({"Q1 cites": ["Yes"]}).warnings
    assert "asks version 1 of cites" in warning
    assert (oracles(dataset), ledger(today(dataset)).claims) == ({}, [])
    restore_question(dataset, "cites", 1)
    assert oracles(dataset) == {"cites": 1}


def test_a_sheet_with_a_wrong_answer_or_a_missorted_line_is_refused(dataset, book, store):
    with pytest.raises(InputError, match=r"Q2 clear.*'yes' is not an answer"):
        store({"Q1 cites": ["Yes"], "Q2 clear": ["Yes"]})
    book["Q3 stale"]["C2"] = book["Q3 stale"]["C3"].value
    with pytest.raises(InputError, match="its chunk is not the one"):
        store({"Q2 clear": [3], "Q3 stale": ["No"]})
    assert ledger(today(dataset)).history == []


def test_the_workbook_and_the_csv_show_the_labels_of_every_version(tmp_path):
    dataset = dataset_of(labelled())
    ask(dataset)
    import_rows([row(row_labels=[said("no", "ann")])])
    edit_question(dataset, "cites", text="Are they there?")
    import_rows([row(row_labels=[said("yes", "ann")])])
    book = load_workbook(io.BytesIO(exported(dataset, "xlsx")))
    assert [line[2:6] for line in list(book["Claims"].values)[5:]] == [
        ("cites@2", "Are they there?", "yes", "ann: yes"),
        ("cites", CITES, "replaced version", "ann: no"),
    ]
    assert list(book["Own questions"].values)[1][:4] == ("cites", 1, "replaced", CITES)
    table = exported(dataset, "csv", no_names=True)
    (line,) = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
    assert line["human oracle: cites"] == "1.0"
    assert json.loads(line["labels on: cites"]) == [
        {"annotator": "annotator 2", "verdict": "no", "question_version": 1},
        {"annotator": "annotator 2", "verdict": "yes", "question_version": 2},
    ]
    (tmp_path / "rows.csv").write_bytes(table)
    copy = import_file(RowFile(tmp_path / "rows.csv", "rows.csv"), "copy")
    assert ledger(copy.dataset).row.tags == {}
    assert "labels on own questions were left out" in " ".join(copy.warnings)
