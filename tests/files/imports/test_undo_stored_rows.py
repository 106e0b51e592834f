"""What an import changes on stored rows, and taking that back after others have worked on them."""

import json
from dataclasses import asdict

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from evalapp.comparison.models import BadAnswer, Calibration
from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.losses import describe_losses
from evalapp.files.imports.storing.merging import would_change
from evalapp.files.imports.undoing import imports_of, undo
from evalapp.files.models import JournalEntry, Receipt
from evalapp.judging.models import Pin, Score
from evalapp.judging.scores.latest import CURRENT
from labeling.accounts.tokens import add_token
from labeling.annotation.leading import actions
from labeling.annotation.models import Label
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset, Import, Row
from labeling.errors import InputError
from labeling.oracle.steps import Part
from tests.cast import (
    CLAIMS,
    FOUR,
    Person,
    dataset_of,
    import_bytes,
    import_rows,
    jsonl,
    labelled,
    ledger,
    row,
    start,
)
from tests.files.exported import export

pytestmark = pytest.mark.django_db
STORED = [row(reference="Old.", tags={"lang": "en"}), row("q2"), row("q3")]
NEWER = [
    labelled(reference="New.", tags={"lang": "de", "topic": "limits"}, faithfulness=0.5),
    row("q2", reference="First."),
    row("q3"),
    labelled("q4", reference="Of a new row."),
]
CHANGES = Changes(
    references=2, replaced_references=1, tags=2, replaced_tags=1, claim_sets=1, labels=4, scores=1
)


def take_back(imported, force=False):
    return undo(Import.objects.get(pk=imported.number), force=force)


def test_the_command_says_what_it_changes_on_stored_rows_and_undo_restores_them(command, tmp_path):
    before = export(dataset := dataset_of(*STORED))
    (tmp_path / "newer.jsonl").write_text(jsonl(NEWER))
    summary = (
        "1 added, 2 updated, 1 unchanged. Stored rows got 2 references (1 overwritten), "
        "2 tags (1 overwritten), 1 claim set, 4 labels, 1 score."
    )
    assert summary in command("import", "newer.jsonl", "--dataset", "support")
    assert summary in Entry.objects.get().text
    assert command("imports", "support", "--json")["imports"][0]["changes"] == asdict(CHANGES)
    assert "1 removed, 2 restored." in command("undo-import", "support")
    assert export(dataset) == before
    again = command("import", "newer.jsonl", "--dataset", "support", "--json")
    assert again["changes"] == asdict(CHANGES)


def test_the_api_says_what_it_changes_on_stored_rows():
    lead = Person("lead", dataset_of(*STORED), "lead")
    reply = Client().post(
        f"/api/v1/datasets/{lead.dataset.pk}/rows",
        {"rows": [row(reference="New.")]},
        "application/json",
        headers={"Authorization": f"Bearer {add_token(lead.user)}"},
    )
    assert reply.json()["changes"] == asdict(Changes(references=1, replaced_references=1))


def test_a_preview_says_the_same_and_stores_nothing():
    lead = Person("lead", dataset_of(*STORED), "lead")
    before = export(lead.dataset)
    score = [{"name": "x", "metric": "faithfulness", "value": 0.5}]
    records = [
        ScoredRow(**NEWER[0], external_scores=score),
        *(ScoredRow(**row) for row in NEWER[1:]),
    ]
    assert would_change(records, "support", lead.user) == CHANGES
    assert (export(lead.dataset), Pin.objects.count(), Import.objects.count()) == (before, 0, 1)
    stranger = Person("stranger", Dataset.objects.create(name="theirs"), "lead")
    assert not would_change(records, "support", stranger.user)
    assert not would_change(records, "new", lead.user)


def test_a_kept_row_has_only_what_the_later_import_gave():
    first = import_rows([labelled(reference="R.", tags={"a": "1", "b": "2"}, faithfulness=0.5)])
    later = import_rows([row(tags={"b": "2"})])
    assert (later.unchanged, take_back(first).kept) == (1, 1)
    assert export(first.dataset) == export(dataset_of(row(tags={"b": "2"}), name="fresh"))
    assert (take_back(later).removed, Row.objects.of(first.dataset).count()) == (1, 0)


def test_what_two_imports_both_gave_goes_with_the_last_of_them():
    before = export(dataset := dataset_of(*STORED))
    first, second = import_rows(NEWER), import_rows(NEWER[::-1])
    after = export(dataset)
    assert str(take_back(first)).startswith("0 removed, 1 kept")
    assert export(dataset) == after
    take_back(second)
    assert export(dataset) == before


def test_a_file_that_was_imported_twice_is_undone_once(command):
    import_rows(STORED)
    dataset = import_rows(STORED).dataset
    assert (len(imports_of(dataset)), JournalEntry.objects.count()) == (1, 0)
    assert "3 removed" in command("undo-import", "support")


def test_the_last_file_gives_the_reference_unless_a_lead_has_corrected_it():
    lead = Person("lead", dataset_of(row(reference="A.")), "lead")
    import_rows([row(reference="B.")])
    assert import_rows([row(reference="A.")]).changes.replaced_references == 1
    actions.correct_reference(lead.dataset, lead.user, [Row.objects.get().pk], "C.")
    assert "the correction stays" in import_rows([row(reference="A.")]).warnings[0]


def test_what_a_lead_has_corrected_since_stays():
    lead = Person("lead", dataset_of(row(reference="Old.")), "lead")
    imported, pk = import_rows([labelled(reference="New.")]), Row.objects.get().pk
    actions.correct_reference(lead.dataset, lead.user, [pk], "Corrected.")
    actions.revise(lead.dataset, lead.user, pk, Part.ANSWER, CLAIMS[:2], "Shorter")
    assert take_back(imported).partly_restored == 1
    after = ledger(lead.dataset)
    assert (after.row.reference, after.history) == ("Corrected.", [])
    assert [claim.text for claim in after.claims] == CLAIMS[:2]
    assert after.state.fixed_parts == ["answer"]


def test_claims_that_a_person_has_labelled_since_stay_with_their_labels():
    dataset = dataset_of(row())
    imported = import_rows([row(claims=CLAIMS[::-1])])
    Person("ann", dataset).label()
    before = export(dataset)
    assert take_back(imported).partly_restored == 1
    assert export(dataset) == before


def test_an_annotator_who_has_the_row_open_can_still_submit_it():
    dataset = dataset_of(row())
    imported = import_rows([row(claims=CLAIMS[::-1])])
    sheet = (ann := Person("ann", dataset)).sheet()
    take_back(imported)
    ann.label(sheet=sheet)
    assert ledger(dataset).state.verdicts == FOUR


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_a_page_that_was_open_before_the_import_can_be_submitted_after_the_undo(is_reloaded):
    sheet = (ann := Person("ann", dataset := dataset_of(row()))).sheet()
    before, imported = export(dataset), import_rows([row(claims=CLAIMS[::-1])])
    if is_reloaded:
        sheet = ann.sheet()
        ann.send(sheet, "draft", {"submits": 0, "draft": {"work": sheet["work"], "at": 1}})
    take_back(imported)
    assert is_reloaded or export(dataset) == before
    ann.label(sheet=sheet)
    assert ledger(dataset).state.verdicts == FOUR


def test_labels_that_other_claims_kept_out_count_when_their_file_is_imported_again():
    wrong = import_rows([labelled()])
    right = row(
        claims=[{"text": "All of it.", "labels": [{"annotator": "a2", "verdict": "supported"}]}]
    )
    assert "only in the history" in import_rows([right]).warnings[0]
    take_back(wrong)
    import_rows([right])
    state = ledger(wrong.dataset).state
    assert (state.verdicts, state.stage, Label.objects.count()) == (["supported"], "done", 1)


def test_labels_on_a_reference_that_is_taken_back_never_count_for_another():
    dataset = dataset_of(row(), extra_steps=["recall"])
    imported = import_rows([row(reference="Wrong.")])
    Person("ann", dataset).label(recall=["supported"])
    assert "context_recall" in ledger(dataset).state.oracles
    with pytest.raises(InputError, match="against the references that it gave: 1"):
        take_back(imported)
    take_back(imported, force=True)
    import_rows([row(reference="Right.", reference_claims=["Wrong."])])
    assert (Label.objects.count(), ledger(dataset).state.oracles) == (5, {"faithfulness": 0.5})


def test_scores_of_the_old_reference_count_again_and_those_of_the_new_do_not(score, judge):
    dataset, spec = dataset_of(row(reference="Old.")), "ragas.context_recall"
    old = score(dataset, spec).scores.get()
    imported = import_rows([row(reference="New.")])
    score(dataset, spec)
    take_back(imported)
    assert (Row.objects.get().reference, Score.objects.filter(CURRENT).get()) == ("Old.", old)
    third = import_rows([row(reference="Third.")])
    assert not Score.objects.filter(CURRENT).exists()
    start(dataset, judge, spec)
    with pytest.raises(InputError, match="is at work on these rows"):
        take_back(third)


def test_carried_labels_go_with_the_import_whose_labels_they_copy():
    before = export(dataset := dataset_of(row(rag_version="v1")))
    labels = import_rows([labelled(rag_version="v2")])
    assert labels.changes == Changes(carried_labels=4)
    third = import_rows([row(rag_version="v3")])
    assert Label.objects.count() == 12
    take_back(labels)
    assert (Label.objects.count(), ledger(dataset, rag_version="v3").claims) == (0, [])
    take_back(third)
    assert export(dataset) == before


def test_a_leads_work_on_rows_that_would_go_is_a_loss_too():
    imported = import_rows([row()])
    lead = Person("lead", imported.dataset, "lead")
    actions.correct_reference(lead.dataset, lead.user, [Row.objects.get().pk], "Corrected.")
    assert describe_losses(Import.objects.get()) == [
        "Corrections, notes and reviews that people have made since on its rows: 1. "
        "They would be deleted."
    ]


def test_marking_the_dataset_model_labelled_is_taken_back():
    by_a_model = labelled()
    for claim in by_a_model["claims"]:
        claim["labels"][0]["source"] = "model"
    before = export(dataset := dataset_of(by_a_model))
    imported = import_rows([row("q2")], model_labelled=True)
    assert ledger(imported.dataset).state.verdicts == FOUR
    take_back(imported)
    assert export(Dataset.objects.get(pk=dataset.pk)) == before


def test_the_decisions_that_came_with_a_file_are_taken_back(command, score):
    score(dataset := dataset_of(labelled()), "ragas.faithfulness")
    command("bad-answer", "support", "contradicted")
    command("calibrate", "support", "--pin", "ragas.faithfulness", "--threshold", "0.5", "--save")
    data = export(dataset)
    first, second = import_bytes(data, "copy"), import_bytes(data + b"\n", "copy")
    take_back(first)
    assert json.loads(export(first.dataset)) == json.loads(data)
    take_back(second)
    assert (BadAnswer.objects.get().dataset, Calibration.objects.get().dataset) == (dataset,) * 2


def test_undoing_an_import_that_has_no_journal_says_what_stays(command):
    dataset_of(row(reference="Old."))
    imported = import_rows([row(reference="New.", faithfulness=0.5)])
    JournalEntry.objects.all().delete()
    Receipt.objects.filter(pk=imported.number).delete()
    Receipt.objects.create(of_id=imported.number, updated=1, scores=[Score.objects.get().pk])
    said = command("undo-import", "support")
    assert "kept no record of what it overwrote" in said
    assert "0 removed, 1 restored in part." in said
    assert (Row.objects.get().reference, Score.objects.count()) == ("New.", 0)


def test_the_preview_page_says_what_stored_rows_would_get():
    lead = Person("lead", dataset_of(*STORED), "lead")
    form = {"file": SimpleUploadedFile("newer.jsonl", jsonl(NEWER).encode()), "preview": ""}
    page = lead.client.post("/import/", form | {"dataset": "support"}, follow=True).text
    assert f"Stored rows would get {CHANGES}." in page
