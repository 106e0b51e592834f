"""An analysis reads only the rows that have changed, and finds what a first analysis would."""

import threading

import numpy as np
import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evalapp.comparison.analysis import caching
from evalapp.comparison.analysis.agreement import current_agreement
from evalapp.comparison.analysis.storage import cache_entry, triggers
from evalapp.comparison.analysis.storage.packing import pack, unpack
from evalapp.comparison.analysis.tables import blocks
from evalapp.comparison.deciding.aims import set_aims
from evalapp.comparison.declines.phrases import change_phrases
from evalapp.comparison.loading.bad_answers import define_bad
from evalapp.comparison.loading.overview import RowLoader
from evalapp.comparison.loading.pin_settings import change_setting
from evalapp.comparison.models import Cache, ChangeCount, Memo, Signature
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.scope import Scope
from evalapp.files import archiving
from evalapp.judging.models import Pin, Score, Worker
from evalapp.stats.aims import Aims
from labeling.annotation.leading import actions
from labeling.datasets.models import Dataset
from tests.cast import Person, configure, dataset_of, import_rows, labelled, ledger
from tests.comparison.rows import board_of, report_of, scored

ROWS = [scored(n, [1, 0.5][n % 2], x=[0.9, 0.2][n % 2], y=n / 12) for n in range(11)]


@pytest.fixture
def lead(db, monkeypatch):
    monkeypatch.setattr(blocks, "ROWS_IN_A_BLOCK", 6)
    return Person("lead", dataset_of(*ROWS, scored("new", None, x=0.5)), "lead")


@pytest.fixture
def loaded_rows(monkeypatch):
    """The ids of the rows that are read from now on."""
    row_ids, load = [], RowLoader.load
    monkeypatch.setattr(RowLoader, "load", lambda self, ids: row_ids.extend(ids) or load(self, ids))
    return row_ids


def copy_a_score(dataset, key, **changes):
    score = Score.objects.filter(row=ledger(dataset, key).row).first()
    score.pk, score.created = changes.pop("pk", None), timezone.now()
    vars(score).update(changes)
    score.save(force_insert=True)


def test_each_change_outdates_the_figures_and_gives_those_of_a_first_analysis(lead, command):
    dataset, ann = lead.dataset, Person("ann", lead.dataset)
    row_id, pin = ledger(dataset, "1").row.pk, Pin.objects.order_by("pk").first()
    changes = {
        "a label": ann.label,
        "a score": lambda: copy_a_score(dataset, "2", value=0.125),
        "a price": lambda: Score.objects.update(cost=2),
        "a deleted score": lambda: Score.objects.filter(row=row_id).last().delete(),
        "a review": lambda: lead.post(
            f"compare/rows/{row_id}/review/", right="oracle", difference=f"{pin.short}-"
        ),
        "an imported label": lambda: import_rows([labelled("3", {"a2": ["supported"] * 4})]),
        "an import": lambda: import_rows(
            [scored(0, 1, {"tags": {"lang": "en"}}), scored("more", 0.5, x=1)]
        ),
        "its undo": lambda: command("undo-import", dataset.name),
        "an exclusion": lambda: actions.exclude(dataset, lead.user, [row_id], "Flawed"),
        "the aims": lambda: set_aims(dataset, Aims(0.5, 0.25)),
        "a bad answer": lambda: define_bad(dataset, "under", 0.25),
        "a direction": lambda: change_setting(dataset, pin, direction="lower"),
        "a hidden pin": lambda: change_setting(dataset, pin, is_hidden=True),
        "a setting": lambda: configure(dataset, labels_per_row=2),
    }
    before = report_of(dataset)
    for name, change in changes.items():
        change()
        dataset.refresh_from_db()
        assert not caching.look_up(dataset, Scope()).is_current, name
        from_stored_rows = report_of(dataset)
        Cache.objects.all().delete()
        Memo.objects.all().delete()
        assert from_stored_rows == report_of(dataset) != before, name
        before = from_stored_rows


def test_only_the_block_of_a_changed_row_is_read_again(lead, loaded_rows):
    dataset, ann = lead.dataset, Person("ann", lead.dataset)
    caching.current(dataset, Scope())
    all_rows = loaded_rows.copy()

    def read_after(change, scope=None):
        loaded_rows.clear()
        change()
        caching.current(dataset, scope or Scope())
        return loaded_rows

    assert read_after(ann.label) == all_rows[6:]
    assert read_after(lambda: copy_a_score(dataset, "0", value=0)) == all_rows[:6]
    assert read_after(lambda: set_aims(dataset, Aims(0.5, 0.25))) == []
    assert read_after(lambda: None, Scope(slice="length:short")) == []
    assert read_after(lambda: change_phrases(dataset, ["No idea"], [])) == all_rows


def test_a_score_counts_although_one_with_a_higher_id_was_committed_before_it(lead):
    last_id = Score.objects.latest("pk").pk
    copy_a_score(lead.dataset, "0", pk=last_id + 2, value=0.5)
    caching.current(lead.dataset, Scope())
    copy_a_score(lead.dataset, "0", pk=last_id + 1, value=0.25)
    assert 0.25 in caching.current(lead.dataset, Scope()).grids[0].scores[:, 0]


@pytest.mark.django_db(transaction=True)
def test_writers_count_side_by_side_and_each_commit_gives_a_new_version():
    if connection.vendor == "sqlite":
        return  # It has one writer at a time.
    dataset = dataset_of(*ROWS[:2])
    versions = [caching.data_version(dataset)]

    def commit_another_score():
        copy_a_score(dataset, "1", value=0)
        versions.append(caching.data_version(dataset))
        connection.close()

    with transaction.atomic():
        copy_a_score(dataset, "0", value=0)
        (other := threading.Thread(target=commit_another_score)).start()
        other.join(timeout=30)
        assert not other.is_alive()
    assert len({*versions, caching.data_version(dataset)}) == 3


def test_a_change_while_the_triggers_were_missing_is_not_overlooked(lead):
    caching.current(lead.dataset, Scope())
    connection.check_constraints()  # PostgreSQL changes no table with checks outstanding.
    triggers.remove()
    Score.objects.update(value=0.75)
    connection.check_constraints()
    triggers.install()
    assert board_of(lead.dataset).lines[0].figures.mean.value == 0.75


def test_the_version_reads_no_rows_and_ignores_other_datasets(lead):
    with CaptureQueriesContext(connection) as queries:
        version = caching.data_version(lead.dataset)
    assert not any(table in str(list(queries)) for table in ("rowstate", "score", "datasets_row"))
    other = dataset_of(*ROWS[:1], name="other")
    archiving.delete(Dataset.objects.get(pk=other.pk), "other")
    assert caching.data_version(lead.dataset) == version
    assert not ChangeCount.objects.filter(dataset=other.pk).exists()


def test_agreement_is_measured_again_only_after_a_change(lead):
    ann = Person("ann", lead.dataset)
    first = current_agreement(lead.dataset, "support")
    with CaptureQueriesContext(connection) as queries:
        assert current_agreement(lead.dataset, "support") == first
    assert "annotation_label" not in str(list(queries))
    ann.label()
    assert (first.labels, current_agreement(lead.dataset, "support").labels) == (44, 48)


def test_a_command_given_again_prints_the_same_and_reads_no_row(lead, command, loaded_rows):
    for arguments in (["report"], ["calibrate", "--pin", "external.x", "--threshold", 0.5]):
        first = command(arguments[0], lead.dataset.name, *arguments[1:])
        loaded_rows.clear()
        assert (command(arguments[0], lead.dataset.name, *arguments[1:]), loaded_rows) == (
            first,
            [],
        )


def test_old_figures_cannot_be_signed_or_downloaded(lead, monkeypatch):
    monkeypatch.setattr(caching, "SMALL", 0)
    caching.current(lead.dataset, Scope())
    fingerprint = Decision(board_of(lead.dataset)).fingerprint
    import_rows([scored(f"more{n}", 0.5, x=0.1) for n in range(6)])
    page = lead.get("compare/").text
    assert "from before the latest changes" in page and 'name="fingerprint"' not in page
    assert lead.get("compare/report.html").context["figures"].rows == 18
    lead.post("decision/sign/", fingerprint=fingerprint)
    assert not Signature.objects.exists()


def test_signing_an_unchanged_dataset_reads_no_row(lead, loaded_rows):
    caching.current(lead.dataset, Scope())
    fingerprint = Decision(board_of(lead.dataset)).fingerprint
    loaded_rows.clear()
    lead.post("decision/sign/", fingerprint=fingerprint)
    assert (Signature.objects.get().fingerprint, loaded_rows) == (fingerprint, [])


@pytest.mark.django_db(transaction=True)
def test_a_request_waits_for_a_living_worker_to_analyse(monkeypatch, loaded_rows):
    dataset, read_by_the_worker = dataset_of(*ROWS), []
    Worker.objects.create(name="other", seen=timezone.now())

    def work_while_the_request_waits(seconds):
        assert not loaded_rows
        caching.refresh_wanted()
        read_by_the_worker.extend(loaded_rows)

    monkeypatch.setattr(caching, "SMALL", 0)
    monkeypatch.setattr(cache_entry, "sleep", work_while_the_request_waits)
    with caching.left_to_workers():
        assert caching.current(dataset, Scope()).figures.rows == 11
    assert len(read_by_the_worker) == len(loaded_rows) == 11


def test_packed_arrays_come_back_as_they_were():
    arrays = {
        "texts": np.array(["", "a\nb", "日本", "a\nb"], object),
        "no texts": np.array([], object),
        "lines": np.array([[0.5, np.nan], [-1, 2]]).T,
        "no lines": np.ones((0, 3), bool),
        "odd bytes": np.array([1, 10, -1], np.int8),
        "ids": np.array([2**40]),
    }
    for name, array in unpack(pack(arrays)).items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
