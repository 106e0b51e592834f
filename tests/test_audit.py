"""The audit log, archiving and deleting."""

import pytest
from django.apps import apps
from django.test import Client

from evalapp.comparison.trials.control_rows import start_controls
from evalapp.judging.models import Score, Transcript
from evalapp.judging.runs.jobs import take
from evalapp.judging.runs.worker import look_for_work
from labeling.accounts.tokens import add_token
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset
from tests.cast import CLAIMS, Person, dataset_of, jsonl, labelled, ledger, row, start
from tests.comparison.rows import RAGAS
from tests.files.exported import export
from tests.production.spans import Application, rag, request

pytestmark = pytest.mark.django_db


def logged(kind):
    return list(Entry.objects.filter(kind=kind).order_by("pk").values_list("actor", "text"))


def test_an_export_is_logged_from_a_page_a_command_and_the_api(command):
    lead = Person("lead", dataset_of(row()), "lead")
    lead.get("export/dataset.csv", q="limit")
    command("export", "support", "--format", "ragas", "--out", "out.jsonl")
    bearer = {"Authorization": f"Bearer {add_token(Person('ci', lead.dataset, 'lead').user)}"}
    Client().get(f"/api/v1/datasets/{lead.dataset.pk}/export?format=jsonl", headers=bearer)
    assert logged("export") == [
        ("lead", "Exported the rows chosen by q as csv."),
        ("command line", "Exported all rows as ragas."),
        ("ci", "Exported all rows as jsonl."),
    ]


def test_decisions_and_changes_of_access_are_logged(command, score):
    lead = Person("lead", dataset_of(labelled()), "lead")
    score(lead.dataset, RAGAS)
    of_row = ledger(lead.dataset)
    decision = {"step": "support", "claim": of_row.claims[0].pk, "verdict": "not_a_claim"}
    lead.post(f"rows/{of_row.row.pk}/decide/", **decision, reason="A secret reason")
    command("calibrate", "support", "--pin", RAGAS, "--threshold", "0.5", "--save")
    lead.post("rows/act/", action="exclude", text="Flawed", everything="on")
    assert [text for _, text in logged("decision")] == [
        "Decided not_a_claim on row q1.",
        f"Saved the threshold 0.5 for pin {Score.objects.get().pin.short}.",
        "Excluded 1 row: q1.",
    ]
    Entry.objects.all().delete()
    lead.post("team/", name="ann", role="annotator")
    command("user", "role", "ann", "lead")
    assert logged("access") == [
        ("lead", "Added ann as annotator."),
        ("lead", "Made ann a member, as annotator."),
        ("lead", "Made a one-time link to the account of ann."),
        ("command line", "Changed the role of ann from annotator to lead."),
    ]


def test_a_lead_reads_the_log_of_their_own_dataset_alone(command):
    lead = Person("lead", dataset_of(row()), "lead")
    dataset_of(row(), name="other")
    for name, kind in (("support", "csv"), ("other", "ragas")):
        command("export", name, "--format", kind, "--out", "out")
    assert [entry.text for entry in lead.get("audit/").context["page"]] == [
        "Exported all rows as csv."
    ]


def test_an_archived_dataset_is_read_but_not_changed_until_it_is_reopened(command, judge, tmp_path):
    dataset = dataset_of(labelled(), row("q2"))
    ann, run, before = Person("ann", dataset), start(dataset, judge, RAGAS), export(dataset)
    command("dataset", "archive", "support")
    look_for_work()
    (tmp_path / "more.jsonl").write_text(jsonl([row("q3")]))
    for change in (
        ["import", "more.jsonl", "--dataset", "support"],
        ["run", "support", "--judge", "mock", "--metric", RAGAS],
        ["run", "--resume", run.pk],
        ["undo-import", "support", "--force"],
        ["bad-answer", "support", "contradicted"],
        ["sampling", "support", "--rate", "1"],
    ):
        assert "is archived" in command(*map(str, change), code=2)
    sent = Application(role="admin").post(request(rag(), {"service.name": "support"}))
    assert (sent.status_code, "is archived" in sent.text) == (403, True)
    assert (export(dataset), ann.sheet(), ann.client.get("/").context["datasets"]) == (
        before,
        None,
        [],
    )
    command("dataset", "reopen", "support")
    assert ann.sheet()


def test_deleting_takes_the_typed_name_and_leaves_only_the_log(score):
    lead = Person("lead", dataset_of(labelled(), row("q2", question="Other?")), "lead")
    run = score(lead.dataset, RAGAS, gold=True)
    start_controls(lead.dataset, run.pins.all(), 2)
    look_for_work()
    assert "Nothing was deleted" in lead.post("archive/", name="Support").text
    assert not Dataset.objects.exclude(archived=None).exists()
    assert lead.post("archive/", name="support").url == "/"
    everything = str([list(model.objects.values()) for model in apps.get_models()])
    assert (Dataset.objects.count(), CLAIMS[0] in everything) == (0, False)
    assert logged("deletion")[-1] == (
        "lead",
        "Deleted the dataset, with 2 rows, 4 labels and 3 scores.",
    )


def test_a_transcript_that_another_dataset_reuses_stays(command, score):
    for name in ("support", "other"):
        score(dataset_of(row(), name=name), RAGAS)
    command("dataset", "delete", "support", "--confirm", "support")
    assert Score.objects.get().transcript == Transcript.objects.get()


def test_a_dataset_is_not_deleted_under_a_judge_at_work(command, judge):
    start(dataset_of(row()), judge, RAGAS)
    take()
    assert "still at work" in command(
        "dataset", "delete", "support", "--confirm", "support", code=2
    )
    assert command("dataset", "list", "--json")["datasets"][0]["rows"] == 1


def test_a_lead_who_leaves_a_dataset_leaves_its_control_rows_too(score):
    lead = Person("lead", dataset_of(row()), "lead")
    other = Person("other", lead.dataset, "lead")
    start_controls(lead.dataset, score(lead.dataset, RAGAS).pins.all(), 1)
    assert other.user.datasets.count() == 2
    lead.post(f"team/{other.user.pk}/remove/")
    assert other.user.datasets.count() == 0


def test_the_log_of_a_dataset_that_never_was_is_refused(command):
    dataset_of(row(), name="support")
    command("dataset", "delete", "support", "--confirm", "support")
    assert command("audit", "--dataset", "support", "--json")["entries"][0]["kind"] == "deletion"
    assert "no dataset named 'suport'" in command("audit", "--dataset", "suport", code=2)
