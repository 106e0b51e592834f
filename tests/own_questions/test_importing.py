"""Own questions in the row format and in mapped columns, and the undo of such an import."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evalapp.files.imports.empty_dataset import make_dataset
from evalapp.files.imports.undoing import imports_of, undo
from evalapp.own_questions.changing import edit_question, restore_question, retire_question
from labeling.annotation.models import Label
from labeling.datasets.access import dataset_named
from labeling.errors import InputError
from tests.api.program import Program, refused
from tests.cast import CLAIMS, Person, dataset_of, import_rows, labelled, ledger, row
from tests.own_questions.scene import CITES, ask, exported_rows, oracles, said, today

pytestmark = pytest.mark.django_db
TABLE = "id,question,answer,Ann,Bob\nq1,Why?,Because.,Yes,y\nq2,How?,So.,FALSE,\nq3,Who?,I.,,\n"


@pytest.fixture
def dataset():
    dataset = dataset_of(labelled())
    ask(dataset)
    return dataset


@pytest.fixture
def rich(dataset):
    """Labels on two versions of one question, and on a question of each other unit."""
    import_rows([row(row_labels=[said("no", note="The second is wrong.")])])
    edit_question(dataset, "cites", text="Is every citation there?", guidelines="Count them.")
    ask(dataset, "clear", "Is it clear?", per="claim", scale="1-5")
    ask(dataset, "stale", "Is it out of date?", per="chunk", good="no")
    claims = [
        {"text": text, "labels": [said(mark, step="clear")]}
        for text, mark in zip(CLAIMS, [5, 4.0, "2", 1], strict=True)
    ]
    chunks = [said(answer, step="stale", chunk=n) for n, answer in enumerate(["No", True, False])]
    import_rows([row(claims=claims, row_labels=[said("yes"), *chunks])])
    retire_question(dataset, "stale")
    return today(dataset)


def undo_last(dataset):
    undo(imports_of(dataset)[0].of, force=True)


def test_each_unit_and_scale_gives_its_oracle(rich):
    assert oracles(rich) == {"faithfulness": 0.5, "cites": 1, "clear": 0.5, "stale": 2 / 3}


@pytest.mark.parametrize("is_made_first", [False, True])
def test_an_export_comes_back_whole(rich, is_made_first):
    if is_made_first:
        make_dataset(None, "copy")
    imported = import_rows(exported_rows(rich), "copy")
    assert imported.warnings == []
    assert today(imported.dataset).own_questions == rich.own_questions
    assert exported_rows(imported.dataset) == exported_rows(rich)
    restore_question(imported.dataset, "cites", 1)
    assert oracles(imported.dataset)["cites"] == 0


def test_masking_reaches_a_questions_words_and_leaves_its_labels_in_place(rich, command):
    edit_question(rich, "cites", guidelines="Ask kari@example.com.", same_meaning=True)
    command("export", "support", "--format", "jsonl", "--out", "all.jsonl")
    command("import", "all.jsonl", "--dataset", "copy", "--mask")
    copy = dataset_named("copy")
    assert "kari@" not in copy.catalogue.steps["cites@2"].guidelines
    assert oracles(copy) == oracles(rich)


def test_an_old_export_changes_nothing_after_a_typo_was_mended(rich):
    before = exported_rows(rich)
    edit_question(rich, "cites", text="Is each citation there?", same_meaning=True)
    assert import_rows(before).unchanged == 1
    assert today(rich).own_questions == rich.own_questions


def test_labels_on_other_words_never_count_for_a_namesake(rich):
    other = dataset_of(row(), name="other")
    ask(other, text="Does it cite at all?")
    warnings = " ".join(import_rows(exported_rows(rich), "other").warnings)
    assert "words of version 3, and this dataset in those of version 1" in warnings
    assert "The question clear came with the file" in warnings
    assert "cites" not in oracles(other)
    assert today(other).catalogue.asked_steps == ["support", "cites"]
    restore_question(other, "cites", 2)
    assert (other.catalogue.questions["cites"].current.text, oracles(other)["cites"]) == (CITES, 0)


def test_an_undo_takes_back_the_questions_and_versions_that_came_with_it(rich):
    other = dataset_of(row(), name="other")
    ask(other, text="Does it cite at all?")
    before = exported_rows(other)
    import_rows(exported_rows(rich), "other")
    undo_last(other)
    assert exported_rows(other) == before


def test_a_question_stays_until_the_last_import_that_brought_it_is_undone(rich):
    (first,) = exported_rows(rich)
    copy = import_rows([first], "copy").dataset
    import_rows([first | {"id": "q2", "question": "And now?"}], "copy")
    undo(copy.imports.earliest("pk"), force=True)
    assert oracles(copy, "q2")["cites"] == 1
    undo_last(copy)
    assert today(copy).own_questions == []


@pytest.mark.parametrize(
    ("label", "fault"),
    [
        (said("yes", step="cite"), "no step or own question 'cite'.*cites. Add the question"),
        (said("yes", question_version=2), "has no version 2"),
        (said("supported"), "Use one of: yes, no, unsure"),
        (said("yes", chunk=0), "`chunk` does not fit"),
    ],
)
def test_a_label_that_does_not_fit_is_refused(dataset, label, fault):
    with pytest.raises(InputError, match=rf"line 1.*row_labels\[0\].*{fault}"):
        import_rows([row(row_labels=[label])])
    assert not Label.objects.exclude(step="support").exists()


def test_a_file_cannot_redefine_a_built_in_step_or_list_two_sets_of_questions(rich):
    listed = [{"key": "rating", "versions": [{"text": "Good?"}]}]
    with pytest.raises(InputError, match="built-in step rating"):
        import_rows([row(dataset_questions=listed)], "copy")
    other = row("q2", dataset_questions=[listed[0] | {"key": "cites"}])
    with pytest.raises(InputError, match="line 2: `dataset_questions` must stand on the first"):
        import_rows([*exported_rows(rich), other], "copy")


def people(dataset):
    labels = Label.objects.filter(row__dataset=dataset, step="cites").order_by("pk")
    return list(labels.values_list("row__key", "annotator", "verdict"))


ANSWERS = [("q1", "Ann", "yes"), ("q1", "Bob", "yes"), ("q2", "Ann", "no")]


@pytest.mark.parametrize("flags", [[], ["--mask"]])
def test_the_command_maps_columns_to_a_question(dataset, command, tmp_path, flags):
    (tmp_path / "t.csv").write_text(TABLE)
    arguments = ["import", "t.csv", "--dataset", "support", *flags]
    assert "own question" in command(*arguments, "--map", "cite=Ann", code=2)
    arguments += ["--map", "cites=Ann", "--map", "Cites=bob", "--json"]
    assert command(*arguments)["added"] == 3
    assert command(*arguments)["unchanged"] == 3
    assert people(dataset) == ANSWERS
    undo_last(dataset)
    assert people(dataset) == []
    assert list(today(dataset).catalogue.questions) == ["cites"]


@pytest.mark.parametrize("fields", [{"row_labels": [said("no")]}, {"Ann": "no"}])
def test_an_old_file_after_a_change_of_meaning_gets_a_warning(dataset, fields):
    mapping = {"labels:cites": "Ann"} if "Ann" in fields else None
    assert import_rows([row(**fields)], mapping=mapping).warnings == []
    edit_question(dataset, "cites", text="Is any citation wrong?")
    (warning,) = import_rows([row(**fields)], mapping=mapping).warnings
    assert "taken to answer version 2: “Is any citation wrong?”" in warning
    assert import_rows([row(row_labels=[said("no", question_version=1)])]).warnings == []


def test_a_column_lists_an_answer_for_each_chunk(dataset):
    ask(dataset, "fresh", "Is it fresh?", per="chunk")
    mapping = {"labels:fresh": "Ann"}
    import_rows([row(Ann="yes; no; y")], mapping=mapping)
    assert oracles(dataset)["fresh"] == 2 / 3
    with pytest.raises(InputError, match=r"`Ann`: .* each chunk, of which this row lists 3"):
        import_rows([row(Ann="yes")], mapping=mapping)


def test_a_column_that_is_named_for_a_question_gets_a_hint(dataset):
    (warning,) = import_rows([row(Cites="yes")]).warnings
    assert "map cites=Cites" in warning


@pytest.mark.embedded_only
def test_the_upload_page_maps_columns_to_a_question(dataset):
    lead = Person("lead", dataset, "lead")
    form = {"dataset": "support", "mapping": "cites=Ann", "preview": ""}
    file = SimpleUploadedFile("t.csv", TABLE.encode())
    page = lead.client.post("/import/", form | {"file": file}, follow=True)
    assert b'value="labels:cites" selected' in page.content
    roles = {"column": ["Ann", "Bob"], "role": ["labels:cites"] * 2}
    lead.client.post(page.request["PATH_INFO"], {"dataset": "support", "start": ""} | roles)
    assert people(dataset) == ANSWERS


def test_the_api_maps_keys_to_a_question(dataset):
    lead = Program("lead", dataset, "lead")
    rows = [row("q1", Ann=True, Bob=1), row("q2", Ann="n", Bob=None)]
    body = {"rows": rows, "map": {"cites": ["Ann", "Bob"]}}
    assert lead.post("rows", body)["warnings"] == []
    assert sorted(people(dataset)) == ANSWERS
    assert refused(lead.send("POST", "rows", body | {"map": {"tone": "Ann"}}))[0] == "map.tone"
    bad = {"rows": [row(row_labels=[said("perhaps")])]}
    assert refused(lead.send("POST", "rows", bad))[0] == "rows[0]"
    assert ledger(today(dataset)).state.stage == "done"
