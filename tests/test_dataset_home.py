"""A dataset's Home says how far it is, and offers the one next step."""

import html
import re

import pytest
from django.db import connection
from django.urls import reverse

from evalapp.comparison.analysis import caching
from evalapp.comparison.models import Cache
from evalapp.dataset_home.counts import Counts, count_rows
from evalapp.judging.runs.worker import look_for_work
from labeling.datasets.models import Dataset
from tests.cast import Person, dataset_of, import_rows, labelled, ledger, row, start
from tests.comparison.rows import S, U, scored

pytestmark = pytest.mark.django_db


def next_step(page):
    """The button's words, and where in the dataset it leads."""
    url, words = re.search(r'id="next-step" href="([^"]+)">([^<]+)', page.text).groups()
    return words, re.sub(r"^/d/\d+/", "", url)


def ask_again(lead, page):
    """Does what htmx does on the page."""
    query = html.unescape(re.search(r'hx-get="(\?[^"]+)"', page.text)[1])
    return lead.client.get(f"/d/{lead.dataset.pk}/{query}", headers={"HX-Request": "true"})


def answers(count, score_of_bad=0.5):
    """Every other answer is bad. A good one scores 1."""
    return [
        scored(number, 0.5, mine=score_of_bad) if number % 2 else scored(number, 1, mine=1.0)
        for number in range(count)
    ]


def test_the_next_step_follows_the_work(judge):
    dataset = Dataset.objects.create(name="a & b")
    lead = Person("lead", dataset, "lead")
    assert next_step(lead.get("")) == ("Import a file", "/import/?dataset=a+%26+b")
    import_rows([row("q1"), row("q2")], dataset.name)
    assert next_step(lead.get("")) == ("Label answers", "label/")
    lead.label()
    assert next_step(lead.get("")) == ("Score the answers", "runs/")
    run = start(dataset, judge, "ragas.faithfulness")
    assert next_step(lead.get("")) == ("Open the run", f"runs/{run.pk}/")
    look_for_work()
    page = ask_again(lead, lead.get(""))
    assert next_step(page) == ("Label more rows", "label/")
    assert "demo" not in page.text


def test_each_count_leaves_out_excluded_rows_and_failed_scores():
    rating = {"human_scores": [{"annotator": "a1", "metric": "faithfulness", "value": 1}]}
    dataset = dataset_of(
        scored("both", 1, first=0.9, second=0.8),
        scored("failed", 1, first=None),
        scored("rated", None, rating),
        scored("excluded", 1, rating, first=0.9),
        labelled("disputed", {"a1": [S] * 4, "a2": [U] * 4}),
    )
    excluded = ledger(dataset, "excluded").row.pk
    Person("lead", dataset, "lead").post("rows/act/", action="exclude", rows=excluded, text="Odd")
    assert count_rows(dataset) == Counts(
        rows=5,
        excluded=1,
        labelled=2,
        waiting=1,
        disputed=1,
        flagged=0,
        rated=1,
        scored=1,
        has_labels=True,
    )


@pytest.mark.parametrize(
    ("score_of_bad", "state", "button"),
    [
        (0.5, "Ready to gate", "Review and sign"),
        (1.0, "Not good enough", "See why, and what to do"),
    ],
)
def test_the_page_comes_first_and_the_decision_after_it(score_of_bad, state, button):
    lead = Person("lead", dataset_of(*answers(90, score_of_bad)), "lead")
    first = lead.get("")
    assert next_step(first) == ("See the decision", "compare/")
    assert not Cache.objects.exists()
    for page in (ask_again(lead, first), lead.get("")):
        assert state in page.text and "hx-get" not in page.text
        assert next_step(page) == (button, "compare/")


def test_a_large_dataset_is_left_to_a_worker_and_the_page_stops_asking_after_it(monkeypatch):
    monkeypatch.setattr(caching, "SMALL", 0)
    lead = Person("lead", dataset_of(*answers(4)), "lead")
    waiting = ask_again(lead, lead.get(""))
    assert "It is being worked out" in waiting.text
    assert ask_again(lead, waiting).status_code == 204
    caching.refresh_wanted()
    import_rows([row("late")])
    page = ask_again(lead, waiting)
    assert "Too early to tell" in page.text and "The data has changed since" in page.text
    assert "hx-get" not in page.text


def test_a_signed_decision_leads_to_its_gate_until_it_goes_stale(monkeypatch):
    lead = Person("lead", dataset_of(*answers(90)), "lead")
    fingerprint = lead.get("compare/").context["decision"].fingerprint
    signing = reverse("decision_sign", args=[lead.dataset.pk])
    signed_page = lead.client.post(signing, {"fingerprint": fingerprint})["Location"]
    page = lead.get("")
    assert f'href="{signed_page}">Get the gate command' in page.text
    assert "gone stale" not in page.text

    # These bad answers pass the signed threshold.
    import_rows([scored(f"missed {number}", 0.5, mine=1.0) for number in range(60)])
    unchecked = lead.get("")
    assert "has not been checked" in unchecked.text and "Get the gate" not in unchecked.text
    monkeypatch.setattr(caching, "SMALL", 0)
    waiting = ask_again(lead, unchecked)
    assert ask_again(lead, waiting).status_code == 204
    caching.refresh_wanted()
    delivered = ask_again(lead, waiting)
    monkeypatch.undo()
    for page in (delivered, lead.get("")):
        assert next_step(page) == ("Decide again", "compare/?ratings=0&amp;oracle=faithfulness")
        assert "gone stale" in page.text and "it is “Not good enough”" in page.text


@pytest.mark.embedded_only  # It is about SQLite's planner.
def test_the_work_of_counting_grows_no_faster_than_the_rows(db):
    def steps_to_count(count):
        scores = [{"name": "theirs", "metric": "faithfulness", "value": 1}]
        rows = (row(f"q{number}", external_scores=scores) for number in range(count))
        dataset, steps = dataset_of(*rows, name=f"{count} rows"), []
        connection.connection.set_progress_handler(lambda: steps.append(None), 10)
        try:
            assert count_rows(dataset).scored == count
        finally:
            connection.connection.set_progress_handler(None, 0)
        return len(steps)

    assert steps_to_count(400) < 6 * steps_to_count(100)
