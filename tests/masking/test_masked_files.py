"""`import --mask`, and the same on the Import page."""

import json
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from evalapp.masking.masker import PLACEHOLDER
from labeling.datasets.models import Dataset, Import, Row
from tests.cast import Person, dataset_of, jsonl, ledger, row

ANN = "ann@example.com"
CHUNK = f"Write to {ANN} or call +1 415 555 2671. The limit is 12."
LABELS = [
    {
        "annotator": ANN,
        "verdict": "supported",
        "evidence": {"chunk": 0, "text": "The limit is 12."},
    },
    {"annotator": "a2", "verdict": "supported", "evidence": {"chunk": 0, "start": 0, "end": 18}},
    {"annotator": "a3", "verdict": "unsure", "note": f"Ask {ANN}."},
]
ROW = {
    "id": ANN,
    "question": "What is the limit of C-123456?",
    "contexts": [CHUNK],
    "answer": f"Ask {ANN}. The limit is 12.",
    "reference": f"{ANN} knows.",
    "rag_version": ANN,
    "tags": {ANN: ANN},
    "claims": [
        {"text": "Ask ann@example."},
        {"text": "The limit is 12.", "labels": LABELS, ANN: 1},
    ],
    "reference_claims": [f"It is {ANN} who knows."],
    "unscored_context": [{"role": "user", "text": f"I am {ANN}."}],
    "events": [{"kind": "noted", "text": ANN, "time": "2026-01-01T12:00"}],
    "external_scores": [{"name": "old", "metric": "faithfulness", "value": 0.5}],
}


def everything_stored():
    return repr(
        [
            [bytes(value) if isinstance(value, memoryview) else value for value in values]
            for model in apps.get_models()
            for values in model.objects.values_list()
        ]
    )


def kinds(text):
    return PLACEHOLDER.sub(r"<\1>", text)


def test_every_text_is_masked_and_claims_and_evidence_keep_their_places(command):
    Path(f"{ANN}.jsonl").write_text(jsonl([ROW]))
    command("masking", "support", "--pattern", r"CUSTOMER=C-\d{6}")
    arguments = ("import", f"{ANN}.jsonl", "--dataset", "support", "--mask", "--json")
    assert command(*arguments)["added"] == 1
    again = command(*arguments)
    assert (again["added"], again["updated"], again["unchanged"]) == (0, 0, 1)
    assert "ann@" not in everything_stored() and "415 555" not in everything_stored()

    stored = Row.objects.get()
    found = ledger(stored.dataset, stored.key)
    assert kinds(stored.question) == "What is the limit of <CUSTOMER>?"
    assert [kinds(stored.answer[claim.start : claim.end]) for claim in found.claims[:2]] == [
        "Ask <EMAIL>",
        "The limit is 12.",
    ]
    evidence = [kinds(label.evidence["text"]) for label in found.history[:2]]
    assert evidence == ["The limit is 12.", "Write to <EMAIL>"]
    assert kinds(Import.objects.first().file_name) == "<EMAIL>.jsonl"


def test_a_file_is_not_masked_unless_that_is_asked_for(db):
    assert ledger(dataset_of(row(answer=ANN))).row.answer == ANN


def test_an_export_is_masked_with_all_that_the_judge_said(command, score):
    score(dataset := dataset_of(row(answer=f"Ask {ANN}.")), "ragas.faithfulness")
    command("export", "support", "--format", "jsonl", "--out", "all.jsonl")
    command("import", "all.jsonl", "--dataset", "masked", "--mask")
    command("export", "masked", "--format", "jsonl", "--out", "masked.jsonl")
    (masked,) = json.loads(text := Path("masked.jsonl").read_text())["scores"]
    assert ANN not in text and kinds(masked["findings"]["claims"][0]) == "Ask <EMAIL>."
    assert masked["pin"] == dataset.runs.get().pins.get().short


def test_a_fault_is_named_without_the_value(command):
    Path("rows.jsonl").write_text(
        jsonl([row(row_labels=[{"annotator": "a", "verdict": ANN, "step": "rating"}])])
    )
    printed = command("import", "rows.jsonl", "--dataset", "support", "--mask", code=2)
    assert "'<EMAIL>' is not a verdict" in kinds(printed)


def upload(lead, text, name, button):
    file = SimpleUploadedFile(name, text.encode())
    form = {"file": file, "dataset": "new", "mask": "on", button: ""}
    return lead.client.post("/import/", form, follow=True)


@pytest.fixture
def lead(db):
    return Person("lead", Dataset.objects.create(name="support"), "lead")


@pytest.mark.parametrize(
    ("name", "text"),
    [("rows.jsonl", jsonl([ROW])), ("rows.csv", f"input,output,faithfulness\nWho?,{ANN},0.5\n")],
    ids=["jsonl", "csv"],
)
def test_a_masked_upload_gives_the_same_row_with_or_without_its_preview(lead, name, text):
    preview = upload(lead, text, name, "preview")
    assert "Masked" in preview.text and "[EMAIL_" in preview.text
    assert "ann@" not in everything_stored()
    form = {"dataset": "new", "mask": "True", "start": ""}
    assert "1 added" in lead.client.post(preview.request["PATH_INFO"], form, follow=True).text
    assert "0 added, 0 updated, 1 unchanged" in upload(lead, text, name, "now").text
    assert Row.objects.get().scores.get().value == 0.5 and "ann@" not in everything_stored()
