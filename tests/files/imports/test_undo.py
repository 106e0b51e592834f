import json

import pytest

from evalapp.cli import execute
from evalapp.files.models import Receipt
from evalapp.judging.models import Run, Score, Transcript
from labeling.annotation.models import Label
from labeling.datasets.models import Row
from tests.cast import Person, dataset_of, import_rows, jsonl, labelled, row, start

pytestmark = pytest.mark.django_db


def undo(lead, imported, **form):
    url = f"/d/{lead.dataset.pk}/imports/{imported.number}/undo/"
    return lead.client.post(url, form, follow=True).text


def keys():
    return [row.key for row in Row.objects.all()]


def test_undoing_removes_what_the_import_added_and_nothing_else():
    lead = Person("lead", dataset_of(row(faithfulness=0.25)), "lead")
    second = [row(faithfulness=0.75), labelled("q2", faithfulness=1)]
    assert "1 removed" in undo(lead, import_rows(second))
    assert (keys(), Score.objects.get().value, Label.objects.count()) == (["q1"], 0.25, 0)
    assert import_rows(second).added == 1


@pytest.mark.parametrize("has_receipt", [True, False])
def test_labels_made_since_are_a_warning_first(has_receipt):
    imported = import_rows([row()])
    if not has_receipt:
        Receipt.objects.all().delete()
    lead = Person("lead", imported.dataset, "lead")
    Person("ann", imported.dataset).label()
    assert "rows.jsonl" in lead.get("imports/").text
    assert "made since, on 1 of its rows: 4" in undo(lead, imported)
    assert keys() == ["q1"]
    undo(lead, imported, force="on")
    assert (keys(), "has no rows" in lead.get("rows/").text) == ([], True)


def test_the_page_says_what_an_undo_would_do_and_takes_a_double_click():
    first = import_rows([row(), row("q2")])
    second = import_rows([row(reference="R.")])
    lead = Person("lead", first.dataset, "lead")
    assert "Stored rows got 1 reference." in lead.get("imports/").text
    assert "It gave stored rows 1 reference." in lead.get(f"imports/{second.number}/undo/").text
    page = lead.get(f"imports/{first.number}/undo/").text
    assert "This deletes 1 row that" in page
    assert "1 row that it added stays" in page
    assert "1 removed, 1 kept because a later import also brought them." in undo(lead, first)
    assert "undone already" in undo(lead, first)
    assert keys() == ["q1"]


def test_runs_on_the_rows(score, judge):
    imported = import_rows([row()])
    lead = Person("lead", imported.dataset, "lead")
    score(imported.dataset, "ragas.faithfulness")
    run = start(imported.dataset, judge, "ragas.faithfulness", fresh=True)
    assert f"Run {run.pk} is at work on these rows" in undo(lead, imported, force="on")
    lead.post(f"runs/{run.pk}/stop/")
    assert "Scores from runs on its rows: 1" in undo(lead, imported)
    undo(lead, imported, force="on")
    assert (keys(), Transcript.objects.count()) == ([], 0)
    assert set(Run.objects.values_list("state", flat=True)) == {"finished"}
    pages = ("compare/", "runs/", f"runs/{run.pk}/", "agreement/", "label/")
    assert {lead.get(page).status_code for page in pages} == {200}


@pytest.mark.django_db(transaction=True)
def test_the_commands(tmp_path, capsys):
    def run(*arguments, code=0):
        assert execute([str(argument) for argument in arguments]) == code
        return capsys.readouterr()

    (file := tmp_path / "rows.jsonl").write_text(jsonl([row()]) + "{oops\n" + jsonl([{"id": "x"}]))
    rejects = tmp_path / "bad.jsonl"
    refusal = run("import", file, "--dataset", "d", code=2).err
    assert ("line 2: not valid JSON" in refusal, "line 3: there is no" in refusal) == (True, True)
    assert "overwrite" in run("import", file, "--dataset", "d", "--rejects", file, code=2).err
    run("import", file, "--dataset", "d", "--rejects", tmp_path / "no" / "folder", code=2)
    assert keys() == []
    said = json.loads(run("import", file, "--dataset", "d", "--rejects", rejects, "--json").out)
    assert (said["added"], said["rejected"]) == (1, 2)
    rejected = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert (rejected[0]["text"], rejected[1]["id"]) == ("{oops", "x")

    (listed,) = json.loads(run("imports", "d", "--json").out)["imports"]
    Person("ann", Row.objects.get().dataset).label()
    assert "Add --force" in run("undo-import", "d", code=2).err
    assert "1 removed" in run("undo-import", "d", listed["import"], "--force").out
    assert "no such import" in run("undo-import", "d", code=2).err
