"""No row stays on the old settings, whatever cuts a change short or runs beside it."""

import re
from types import SimpleNamespace

import pytest

from evalapp.operations import schema
from labeling import pacing
from labeling.annotation.labelling import queue, submitting
from labeling.annotation.labels.ledger import load, load_question
from labeling.annotation.leading import actions
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from tests.cast import FOUR, Person, dataset_of, filled, ledger, row

pytestmark = pytest.mark.django_db


def stages():
    return sorted(RowState.objects.values_list("stage", flat=True))


def ask_for_two_labels(dataset):
    theirs = Dataset.objects.get(pk=dataset.pk)
    theirs.labels_per_row = 2
    actions.apply_settings(theirs, ["labels_per_row"])


@pytest.mark.django_db(transaction=True)
def test_the_next_start_finishes_for_a_process_that_was_killed(monkeypatch):
    ann = Person("ann", dataset_of(row("q1"), row("q2"), row("q3")))
    for _ in range(3):
        ann.label()

    def die_in_the_second_batch(*arguments, **options):
        if "waiting" in stages():
            raise SystemExit
        return load(*arguments, **options)

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(actions, "BATCH", 1)
        patched.setattr(actions, "load", die_in_the_second_batch)
        ask_for_two_labels(ann.dataset)
    assert stages() == ["done", "done", "waiting"]
    schema.migrate()
    assert stages() == ["waiting"] * 3
    assert not RowState.objects.filter(is_stale=True).exists()


def test_a_submit_that_read_the_old_settings_is_settled_by_the_new():
    ann = Person("ann", dataset_of(row()))
    sheet = ann.sheet()
    ask_for_two_labels(ann.dataset)
    (locked,) = load_question(ann.dataset, [sheet["row"]])
    turn = queue.turn_on(ann.dataset, ann.user, sheet["row"])
    work = submitting.Submission.model_validate(filled(sheet, support=FOUR))
    submitting.submit(locked, turn, ann.user, work)
    assert stages() == ["waiting"]


def test_so_is_a_leads_action():
    lead = Person("lead", dataset_of(row()), "lead")
    lead.label()
    ask_for_two_labels(lead.dataset)
    actions.clear_flags(lead.dataset, lead.user, [ledger(lead.dataset).row.pk])
    assert stages() == ["waiting"]


def test_a_page_that_was_opened_earlier_undoes_no_other_leads_change():
    lead = Person("lead", dataset_of(row(), extra_steps=["coverage"]), "lead")
    shown = re.findall(r'name="(initial-\w+)" value="([^"]*)"', lead.get("settings/").text)
    typed = {"labels_per_row": 1, "overlap_percent": 100, "check_percent": 10, "guidelines": "Hi"}
    ask_for_two_labels(lead.dataset)
    for _ in range(2):
        assert lead.post("settings/", **dict(shown), **typed).status_code == 302
    stored = Dataset.objects.values_list("labels_per_row", "guidelines", "extra_steps").get()
    assert stored == (2, "Hi", [])
    assert lead.get("audit/").text.count("Changed guidelines, extra_steps.") == 1


@pytest.mark.parametrize("is_abandoned", [True, False])
def test_a_worker_takes_over_only_what_nobody_is_working_on(monkeypatch, is_abandoned):
    dataset = dataset_of(row("q1"), row("q2"))
    RowState.objects.update(is_stale=True)

    def meanwhile(_seconds):
        if not is_abandoned:
            RowState.objects.filter(pk=ledger(dataset).row.pk).update(is_stale=False)

    monkeypatch.setattr(actions, "time", SimpleNamespace(sleep=meanwhile))
    actions.take_over_stale_rows()
    assert RowState.objects.filter(is_stale=True).count() == (0 if is_abandoned else 1)


@pytest.mark.django_db(transaction=True)
def test_annotators_can_write_between_the_batches(monkeypatch):
    dataset, stale_at_pauses = dataset_of(row("q1"), row("q2")), []
    stale = RowState.objects.filter(is_stale=True)
    monkeypatch.setattr(actions, "BATCH", 1)
    monkeypatch.setattr(pacing, "give_way", lambda _: stale_at_pauses.append(stale.count()))
    ask_for_two_labels(dataset)
    assert stale_at_pauses[:2] == [1, 0]
