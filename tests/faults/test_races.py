"""Two things at once, in every order of their writes."""

import contextlib

import pytest
from django.http import Http404
from django.test import RequestFactory

from evalapp.files.imports.undoing import undo
from evalapp.judging.models import Job, Run
from evalapp.judging.runs import drafting, jobs, restarting, scoring
from labeling.accounts.people import add_user
from labeling.annotation.labelling import queue
from labeling.annotation.labelling.sheet import make_sheet
from labeling.annotation.labelling.submitting import save_draft, set_aside
from labeling.annotation.labels.ledger import load_one
from labeling.annotation.leading import actions
from labeling.annotation.models import Label, RowState, Turn
from labeling.annotation.views import labelling
from labeling.datasets.models import Row
from labeling.errors import InputError
from tests.cast import FOUR, dataset_of, filled, labelled, row, start
from tests.faults.interleaving import interleave

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def ann():
    return add_user("ann", "admin")


@pytest.fixture
def bob():
    return add_user("bob", "admin")


def submitting(dataset, user):
    """An action that submits the row in this person's hands."""
    turn = queue.next_turn(dataset, user)
    work = filled(make_sheet(load_one(dataset, turn.row_id), turn), support=FOUR)
    request = RequestFactory().post("/", work, "application/json")
    request.user = user
    return lambda: labelling.submit(request, dataset.pk, turn.row_id)


def labels_of(dataset):
    return Label.objects.filter(row__dataset=dataset)


def test_two_people_whose_next_row_is_the_others(ann, bob):
    def scene(name):
        dataset = dataset_of(labelled("q1"), labelled("q2"), name=name)
        RowState.objects.filter(dataset=dataset).update(required=3)
        actions.apply_settings(dataset)
        rows = Row.objects.of(dataset).values_list("pk", flat=True)
        for person, row_id in zip((ann, bob), rows, strict=True):
            queue.assign(dataset, [row_id], person)

        def check():
            assert labels_of(dataset).filter(origin="labelled").count() == 8
            assert Turn.objects.filter(dataset=dataset, state="open").count() == 2

        return submitting(dataset, ann), submitting(dataset, bob), check

    interleave(scene, alike=True)


def test_two_people_on_two_versions_of_a_question(ann, bob):
    def scene(name):
        dataset = dataset_of(row(rag_version="v1"), row(rag_version="v2"), name=name)

        def check():
            made = labels_of(dataset).filter(origin="labelled")
            assert sorted(made.values_list("annotator", flat=True)) == ["ann"] * 4 + ["bob"] * 4
            assert set(RowState.objects.of(dataset).values_list("stage", flat=True)) == {"done"}

        return submitting(dataset, ann), submitting(dataset, bob), check

    interleave(scene, alike=True)


def test_a_submit_that_is_sent_twice_is_stored_once(ann):
    def scene(name):
        dataset = dataset_of(row("q1"), row("q2"), row("q3"), name=name)

        def check():
            assert labels_of(dataset).count() == 4
            assert Turn.objects.filter(dataset=dataset, state="open").count() == 1

        return *[submitting(dataset, ann)] * 2, check

    interleave(scene, alike=True)


@pytest.mark.parametrize(("second", "rows"), [("ann", 1), ("bob", 2)])
def test_two_tabs_get_one_row_and_two_people_get_two(ann, request, second, rows):
    other = request.getfixturevalue(second)

    def scene(name):
        dataset = dataset_of(row("q1"), row("q2"), name=name)

        def check():
            taken = Turn.objects.filter(dataset=dataset).values_list("row")
            assert len(taken) == len(set(taken)) == rows

        return lambda: queue.next_turn(dataset, ann), lambda: queue.next_turn(dataset, other), check

    interleave(scene, alike=True)


def test_a_flag_keeps_the_draft_that_arrives_with_it(ann):
    def scene(name):
        turn = queue.next_turn(dataset := dataset_of(row(), name=name), ann)

        def check():
            assert Turn.objects.get(pk=turn.pk).draft == {"work": 1}

        return (
            lambda: set_aside(dataset, ann, turn.row_id, "Garbled", flag=True),
            lambda: save_draft(turn, {"work": 1}, 0),
            check,
        )

    interleave(scene)


def test_an_import_is_undone_or_its_row_is_labelled_but_never_both(ann):
    def scene(name):
        dataset, acknowledged = dataset_of(row(), name=name), []
        submit, imported = submitting(dataset, ann), dataset.imports.get()

        def label():
            with contextlib.suppress(Http404):
                acknowledged.append(submit())

        def take_back():
            with contextlib.suppress(InputError):
                undo(imported)

        def check():
            assert labels_of(dataset).count() == 4 * len(acknowledged)
            assert dataset.imports.filter(published=True).count() == len(acknowledged)

        return label, take_back, check

    interleave(scene)


def test_two_prompts_saved_at_once_are_two_versions():
    def scene(name):
        dataset, versions = dataset_of(row(), name=name), set()

        def saving(text):
            return lambda: versions.add(drafting.save_prompt(dataset, text, "lead").version)

        def check():
            assert versions == {1, 2}

        return saving("One"), saving("Another"), check

    interleave(scene, alike=True)


def started(dataset, judge, spec="ragas.faithfulness", **limits):
    Run.objects.update(state="stopped")
    run = start(dataset, judge, spec, fresh=True, **limits)
    Run.objects.update(needs_check=False)
    return run


def ending(job):
    def end():
        with jobs.finishing(job):
            job.outcome = "scored"

    return end


def test_the_two_last_jobs_finish_their_run(judge):
    dataset = dataset_of(row("q1"), row("q2"))

    def scene(_):
        run = started(dataset, judge)

        def check():
            assert Run.objects.get(pk=run.pk).state == "finished"

        return ending(jobs.take()), ending(jobs.take()), check

    interleave(scene, alike=True)


def test_a_reference_that_comes_as_its_run_ends_is_not_forgotten(judge, ann):
    def scene(name):
        dataset = dataset_of(row("q1"), row("q2"), name=name)
        run = started(dataset, judge, "ragas.context_recall")
        lacking, last = jobs.take(), jobs.take()
        scoring.score(lacking, lacking.pin)
        actions.correct_reference(dataset, ann, [lacking.row_id], "It is 12.")

        def check():
            again = Job.objects.get(pk=lacking.pk)
            assert (again.state, Run.objects.get(pk=run.pk).state) == ("queued", "running")

        return restarting.pick_up_references, ending(last), check

    interleave(scene)
