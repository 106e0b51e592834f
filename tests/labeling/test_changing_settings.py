"""No row stays on the old settings, whatever cuts a change short or runs beside it."""

import pytest

from evalapp.operations import schema
from labeling.annotation import leading, queue, submitting
from labeling.annotation.ledger import load, load_question
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from tests.cast import FOUR, Person, dataset_of, filled, ledger, row

pytestmark = pytest.mark.django_db


def stages():
    return sorted(RowState.objects.values_list("stage", flat=True))


def ask_for_two_labels(dataset):
    theirs = Dataset.objects.get(pk=dataset.pk)
    theirs.labels_per_row = 2
    leading.apply_settings(theirs, ["labels_per_row"])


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
        patched.setattr(leading, "BATCH", 1)
        patched.setattr(leading, "load", die_in_the_second_batch)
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
    leading.clear_flags(lead.dataset, lead.user, [ledger(lead.dataset).row.pk])
    assert stages() == ["waiting"]


def test_two_leads_who_change_different_settings_both_have_their_way():
    dataset = dataset_of(row())
    ask_for_two_labels(dataset)
    dataset.guidelines = "Be strict."
    leading.apply_settings(dataset, ["guidelines"])
    assert Dataset.objects.values_list("labels_per_row", "guidelines").get() == (2, "Be strict.")
