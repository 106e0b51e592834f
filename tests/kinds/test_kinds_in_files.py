import json

import pytest

from evalapp.files.imports.undoing import undo
from labeling.annotation.leading.notes import find_notes
from labeling.annotation.leading.renaming import list_kinds, merge_kind, split_kind
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from tests.cast import dataset_of, import_bytes, import_rows, jsonl, labelled, ledger, row
from tests.files.exported import export, imported, tables_of
from tests.kinds.scene import bad, good, with_kinds

pytestmark = pytest.mark.django_db


def labels_by_kind(dataset):
    dataset.refresh_from_db()
    return {kind.name: kind.labels for kind in list_kinds(dataset)}


@pytest.fixture
def merged():
    dataset = dataset_of(bad("q1", "=wrong number"), bad("q2", "bad figure"), bad("q3"))
    merge_kind(dataset, "bad figure", "=wrong number")
    return dataset


def test_the_row_format_keeps_a_merge_and_its_way_back(merged):
    data = export(merged)
    assert json.loads(data.splitlines()[1])["labelling"]["kinds"] == ["=wrong number"]
    assert import_bytes(data).unchanged == 3
    copy = import_bytes(data, "copy").dataset
    assert export(copy) == data
    split_kind(copy, "bad figure")
    assert labels_by_kind(copy) == {"=wrong number": 1, "bad figure": 1}


def test_an_undo_takes_back_the_kinds_that_an_import_added():
    dataset = dataset_of(labelled())
    assert import_rows([bad("q1", "wrong number")]).updated == 1
    assert ledger(dataset).state.kinds == {"support": ["wrong number"]}
    undo(dataset.imports.latest("pk"))
    assert ledger(dataset).state.kinds == {} and labels_by_kind(dataset) == {}


def test_an_undo_takes_back_the_renames_that_an_import_brought(merged):
    copy = import_bytes(export(merged), "copy").dataset
    undo(copy.imports.get())
    assert labels_by_kind(copy) == {}


def test_a_file_with_kinds_that_cannot_count_is_refused():
    with pytest.raises(InputError, match="says supported cannot have `kinds`"):
        import_rows([with_kinds(good("q1"), "wrong number")])
    with pytest.raises(InputError, match="in a circle"):
        import_rows([good("q1", dataset_decisions={"kind_renames": {"a": "b", "B": "A"}})])


def test_the_csv_has_the_present_names_and_reads_back(merged):
    data = export(merged, "csv")
    header, *lines = data.decode("utf-8-sig").splitlines()
    assert header.endswith(",kinds of error")
    assert [line.rpartition(",")[2] for line in lines] == ["'=wrong number", "'=wrong number", ""]
    copy = imported(data, "rows.csv", "copy").dataset
    assert labels_by_kind(copy) == {"=wrong number": 2} and ledger(copy).row.tags == {}


def test_the_workbook_has_each_claims_kinds_and_the_counts(merged):
    data = export(merged, "xlsx")
    _, tables = tables_of(data)
    assert list(tables["Claims"][0])[7:] == ["notes", "by a1", "kinds of error"]
    assert [line["kinds of error"] for line in tables["Claims"]][3::4] == [
        *["=wrong number"] * 2,
        None,
    ]
    assert [list(line.values()) for line in tables["Kinds"]] == [
        ["=wrong number", None, 2, 3],
        ["Bad answers without a kind", None, 1, 3],
    ]
    assert imported(data, "book.xlsx", "copy").added == 3


def test_a_labelling_sheet_brings_kinds_and_keeps_a_stray_one_as_a_note(command, tmp_path):
    dataset = dataset_of(bad("q1", "wrong number; telling"), bad("q2", "wrong number"), row("q3"))
    book, tables = tables_of(export(dataset, "labelling", filters={"q": "q3"}))
    assert "in use: wrong number." in str(tables["Guidelines"]) and "telling" not in str(tables)
    claims = book["Claims"]
    assert [cell.value for cell in claims[1][3:-1]] == [
        *("note", "question", "answer", "chunk 1", "chunk 2", "chunk 3", "kinds of error")
    ]
    claims["B2"], claims["J2"] = "Unsupported", "Wrong Number; invented"
    claims["B3"], claims["J3"] = "Supported", "stray"
    claims["J4"] = "no verdict"
    book.save(path := tmp_path / "filled.xlsx")
    arguments = ("import-labels", path, "--dataset", "support", "--annotator", "expert", "--store")
    assert "was kept as a note" in command(*arguments)
    assert "2 as before" in command(*arguments)
    assert labels_by_kind(dataset) == {"invented": 1, "telling": 1, "wrong number": 3}
    assert len(find_notes(dataset, "kinds of error")) == 2


def test_masking_reaches_the_kinds_and_their_renames(command, tmp_path):
    kind = "mails ann@example.org"
    renamed = bad("q1", kind, dataset_decisions={"kind_renames": {kind: "leak"}})
    (tmp_path / "rows.jsonl").write_text(jsonl([renamed]))
    command("import", "rows.jsonl", "--dataset", "masked", "--mask")
    dataset = Dataset.objects.get()
    assert labels_by_kind(dataset) == {"leak": 1} and b"ann@" not in export(dataset)
