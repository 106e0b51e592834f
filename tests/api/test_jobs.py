"""Reports and exports that a worker makes while a program polls."""

import io
from datetime import timedelta

import pytest
from django.utils import timezone

from evalapp.files import archiving, job_results
from evalapp.files.imports.undoing import undo
from evalapp.files.jobs import documents, ordering
from evalapp.files.jobs.working import make_exports, make_reports
from evalapp.files.models import DocumentJob, ResultPiece
from evalapp.judging.models import Worker
from evalapp.judging.pins.currency import set_currency
from evalapp.operations.backup.tables import Table
from evalapp.work import leases
from labeling.annotation.labelling.queue import assign
from labeling.annotation.models import Exposure
from labeling.audit.models import Entry
from tests.api.program import Program, checked, refused
from tests.cast import configure, dataset_of, import_rows, labelled, ledger, row

SCORED = [{"name": "x", "metric": "faithfulness", "value": 0.5}]
JSONL = {"format": "jsonl"}


@pytest.fixture
def lead(db):
    return Program("lead", dataset_of(labelled(external_scores=SCORED), row("q2")), "lead")


def work():
    make_reports()
    make_exports()


def start(lead, kind="export", body=JSONL):
    return f"jobs/{lead.post(f'jobs/{kind}', body, 202)['id']}"


def finished(lead, kind="export", body=JSONL):
    job = start(lead, kind, body)
    work()
    return job


def fetch(lead, job, **query):
    return lead.send("GET", f"{job}/result", **query)


def let_the_lease_lapse():
    DocumentJob.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [("report", {"threshold": 0.4}), ("agreement", {}), ("export", {"format": "csv", "q": "q2"})],
)
def test_a_job_gives_what_its_waiting_route_gives(lead, monkeypatch, kind, parameters):
    monkeypatch.setattr(job_results, "_PIECE_BYTES", 100)
    job = finished(lead, kind, parameters)
    result, direct = fetch(lead, job), lead.send("GET", kind, **parameters)
    content = direct.getvalue()
    assert result.getvalue() == content
    for header in ("Content-Type", "Content-Disposition"):
        assert result.get(header) == direct.get(header)
    assert result["Evalapp-Current"] == "true"
    shown = lead.get(job)
    assert (shown["state"], shown["is_current"], shown["size"]) == ("done", True, len(content))
    assert ResultPiece.objects.count() == -(-len(content) // 100)


def test_a_job_says_that_it_has_no_worker_and_has_no_result_yet(lead):
    job = start(lead)
    assert "No worker is running" in lead.get(job)["warning"]
    assert refused(fetch(lead, job), 409)[0] == "job_id"
    Worker.objects.create(name="elsewhere", seen=timezone.now())
    assert (lead.get(job)["state"], lead.get(job)["warning"]) == ("queued", None)


def test_the_same_request_gives_the_same_job_until_the_data_changes(lead):
    job = start(lead)
    lead.label()  # The job has not read anything yet, so it will hold this label.
    assert start(lead) == job != start(lead, body={"format": "csv"})
    work()
    fetch(lead, job).getvalue()
    assert start(lead) == job
    import_rows([row("q3")])
    assert start(lead) != job


CHANGES = {
    "a label": lambda lead: lead.label(),
    "a flag": lambda lead: lead.post(f"queue/{lead.take()['row_id']}/flag", {"reason": "x"}, 204),
    "a skip": lambda lead: lead.post(f"queue/{lead.take()['row_id']}/skip", {"reason": "x"}, 204),
    "a tag": lambda _: import_rows([row("q2", tags={"lang": "en"})]),
    "a score": lambda _: import_rows([row("q2", external_scores=SCORED)]),
    "an assignment": lambda lead: assign(
        lead.dataset, [ledger(lead.dataset, "q2").row.pk], lead.user
    ),
    "the guidelines": lambda lead: configure(lead.dataset, guidelines="Be strict."),
    "the aims": lambda lead: lead.send("PUT", "aims", {"catch": 0.9, "block": 0.1}),
    "the currency": lambda _: set_currency("EUR"),
}


def test_a_result_never_passes_as_current_after_a_change(lead):
    for name in ("a tag", "a score", "an assignment", "the guidelines", "the aims", "the currency"):
        assert_outdated_by(lead, name)
    import_rows([row("q3")])
    assert_outdated_by(lead, "a label")
    assert_outdated_by(lead, "a flag")
    import_rows([row("q4")])
    lead.take()  # Taking a row puts it in the sample, which is a change by itself.
    assert_outdated_by(lead, "a skip")


def assert_outdated_by(lead, change):
    job = finished(lead)
    assert lead.get(job)["is_current"], change
    CHANGES[change](lead)
    assert lead.get(job)["is_current"] is False, change
    assert refused(fetch(lead, job), 409)[0] == "allow_outdated"
    assert fetch(lead, job, allow_outdated=True)["Evalapp-Current"] == "false"


def test_a_label_that_comes_during_the_work_outdates_the_result(lead, monkeypatch):
    def write_and_label(*arguments):
        written = write(*arguments)
        lead.label()
        return written

    write = documents.WRITERS["export"]
    monkeypatch.setitem(documents.WRITERS, "export", write_and_label)
    assert lead.get(finished(lead))["is_current"] is False


def test_the_result_of_a_snapshot_is_current_until_its_name_means_another(lead):
    snapshot = lead.post("snapshots", {"name": "first"}, 201)
    import_rows([row("q3")])
    job = finished(lead, body=JSONL | {"snapshot": "first"})
    lead.label()
    assert len(fetch(lead, job).getvalue().splitlines()) == 2
    checked(lead.send("DELETE", f"snapshots/{snapshot['id']}"), 204)
    lead.post("snapshots", {"name": "first"}, 201)
    assert lead.get(job)["is_current"] is False


def test_only_fetching_shows_scores_and_is_logged(lead):
    job = finished(lead, body=JSONL | {"q": "q1"})
    blind_report = finished(lead, "report", {"rows": False})
    lead.get(job)
    fetch(lead, blind_report).getvalue()
    exports = Entry.objects.filter(kind="export").values_list("actor", "text")
    assert not (Exposure.objects.exists() or exports.all())
    fetch(lead, job).getvalue()
    assert list(Exposure.objects.values_list("row__key", flat=True)) == ["q1"]
    assert list(exports) == [("lead", "Exported the rows chosen by q as jsonl.")]


def test_the_rights_are_those_at_the_time_of_fetching(lead):
    job = finished(lead)
    assert refused(fetch(Program("other", lead.dataset, "admin"), job), 404)[0] == "job_id"
    lead.user.role = "annotator"
    lead.user.save()
    refused(fetch(lead, job), 403)
    lead.dataset.members.remove(lead.user)
    refused(fetch(lead, job), 404)


def test_what_can_be_told_at_once_is_refused_at_once(lead):
    for kind, body in [
        ("report", {"rag_version": "v9"}),
        ("agreement", {"snapshot": "never"}),
        ("export", {"semicolons": True, "format": "jsonl"}),
    ]:
        assert refused(lead.send("POST", f"jobs/{kind}", body))[0] == next(iter(body))
    assert not DocumentJob.objects.exists()


def test_a_failed_job_says_why_and_can_be_started_again(lead, monkeypatch):
    job = finished(lead, "agreement", {"step": "misspelt"})
    assert lead.get(job)["state"] == "failed"
    assert "misspelt" in lead.get(job)["error"] == refused(fetch(lead, job), 409)[1]
    assert start(lead, "agreement", {"step": "misspelt"}) != job

    def crash(*_):
        raise KeyError("the text of a row")

    monkeypatch.setitem(documents.WRITERS, "export", crash)
    error = lead.get(finished(lead))["error"]
    assert error == "The job failed with KeyError. The worker's log has the details."


def test_another_worker_takes_over_from_one_that_died_while_storing(lead):
    job = start(lead)
    dead = leases.take(DocumentJob)
    job_results.store_result(dead, io.BytesIO(b"half of it"))
    work()
    assert lead.get(job)["state"] == "working"
    let_the_lease_lapse()
    work()
    with pytest.raises(leases.LeaseLost):
        job_results.store_result(dead, io.BytesIO(b"the rest, from a worker that woke up"))
    assert fetch(lead, job).getvalue() == lead.send("GET", "export", **JSONL).getvalue()


def test_a_job_that_kills_its_workers_is_given_up(lead):
    job = start(lead)
    for _ in range(3):
        leases.take(DocumentJob)
        let_the_lease_lapse()
    work()
    assert "3 workers died" in lead.get(job)["error"]


def test_an_export_whose_process_dies_is_tried_again_but_not_for_ever(lead, monkeypatch):
    write, deaths = documents.WRITERS["export"], iter([True, True, False, True, True, True])

    def write_or_die(*arguments):
        if next(deaths):
            raise ChildProcessError
        return write(*arguments)

    monkeypatch.setitem(documents.WRITERS, "export", write_or_die)
    assert lead.get(finished(lead))["state"] == "done"
    assert "3 workers died" in lead.get(finished(lead, body={"format": "csv"}))["error"]


def test_undone_rows_do_not_live_on_in_a_result(lead):
    import_rows([row("secret")])
    done, at_work = finished(lead), start(lead, body={"format": "csv"})
    held_by_a_worker = leases.take(DocumentJob)
    waiting = start(lead, body={"format": "ragas"})
    undo(lead.dataset.imports.latest("pk"))
    with pytest.raises(leases.LeaseLost):
        job_results.store_result(held_by_a_worker, io.BytesIO(b"secret"))
    assert not ResultPiece.objects.exists()
    for job in (done, at_work):
        assert "was erased" in refused(fetch(lead, job, allow_outdated=True), 409)[1]
    work()
    assert len(fetch(lead, waiting).getvalue().splitlines()) == 2


def test_results_are_in_no_backup_and_go_with_their_dataset(lead):
    finished(lead)
    for model in (DocumentJob, ResultPiece):
        assert model.objects.exists() and not list(Table(model).records())
    archiving.delete(lead.dataset, "support")
    assert not (DocumentJob.objects.exists() or ResultPiece.objects.exists())


def test_a_job_is_deleted_when_it_expires_or_its_owner_says_so(lead):
    expired, deleted = finished(lead), finished(lead, "agreement", {})
    DocumentJob.objects.filter(kind="export").update(expires=timezone.now())
    checked(lead.send("DELETE", deleted), 204)
    for job in (expired, deleted):
        refused(fetch(lead, job), 404)
    ordering.delete_expired_jobs()
    assert not (DocumentJob.objects.exists() or ResultPiece.objects.exists())


def test_one_person_cannot_fill_the_database(lead, monkeypatch):
    monkeypatch.setattr(ordering, "MAX_JOBS", 2)
    first, second = (start(lead, body=JSONL | {"q": text}) for text in "ab")
    assert "2 unfinished jobs" in refused(lead.send("POST", "jobs/export", JSONL))[1]
    work()
    start(lead)
    assert [lead.send("GET", job).status_code for job in (first, second)] == [404, 200]
