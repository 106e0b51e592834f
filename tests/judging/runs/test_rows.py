"""Which rows a run takes, and what a reference that comes late does."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.comparison.loading.overview import overview
from evalapp.judging.models import Run
from evalapp.judging.runs.progress import progress, waits
from evalapp.judging.runs.selecting import sample_size, select_rows
from evalapp.judging.runs.worker import look_for_work, tick
from labeling.datasets.models import Row
from labeling.errors import InputError
from tests.cast import Person, dataset_of, import_rows, labelled, row, start
from tests.judging.paths import REFERENCE

RAGAS, RECALL = "ragas.faithfulness", "ragas.context_recall"


@pytest.fixture
def dataset(db):
    rows = (row(f"q{n}", tags={"lang": "no" if n < 5 else "en"}) for n in range(38))
    return dataset_of(labelled("a"), labelled("b"), *rows)


def test_the_page_takes_the_rows_that_have_an_oracle_unless_told(dataset, judge):
    lead = Person("lead", dataset, "lead")
    assert '<option value="labelled" selected>' in lead.get("runs/").text
    form = {"metric": RAGAS, "judge": "mock", "concurrency": 8}
    for more in ({"rows": "labelled"}, {}, {"tag": "lang=no"}, {"sample": "10 %"}):
        lead.post("runs/", **form | {"rows": "all"} | more)
    assert [run.jobs.count() for run in Run.objects.order_by("pk")] == [2, 40, 5, 4]


def test_the_page_passes_options_on(dataset, judge):
    options = {"deepeval.g_eval:criteria": "Is x=1, y=2?", "deepeval.g_eval:strict_mode": "true"}
    form = {"metric": "deepeval.g_eval", "judge": "mock", "concurrency": 8, "rows": "all"}
    Person("lead", dataset, "lead").post("runs/", **form, **options)
    assert Run.objects.get().pins.get().options == {"criteria": "Is x=1, y=2?", "strict_mode": True}


def test_a_sample_follows_its_seed_and_a_larger_one_holds_it(dataset):
    small = select_rows(dataset, sample="10")
    assert small == select_rows(dataset, sample="25%") != select_rows(dataset, sample="10", seed=1)
    assert set(small) < set(select_rows(dataset, sample="20"))


@given(st.integers(1, 100), st.integers(1, 10**6))
def test_a_share_is_rounded_up(percent, rows):
    assert sample_size(f"{percent}%", rows) == math.ceil(percent * rows / 100)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"sample": "0.1"}, "such as 10%"),
        ({"sample": "0"}, "such as 10%"),
        ({"sample": "150%"}, "such as 10%"),
        ({"filters": {"colour": "red"}}, "no filter 'colour'"),
        ({"filters": {"state": "odd"}}, "The filter state"),
        ({"filters": {"tag": "lang=no"}, "labelled": True}, "have an oracle that fit"),
    ],
)
def test_a_bad_selection_says_why(dataset, asked, message):
    with pytest.raises(InputError, match=message):
        select_rows(dataset, **asked)


def test_a_row_is_picked_up_once_it_has_a_reference(db, score):
    run = score(dataset := dataset_of(row("q1"), row("q2")), RECALL)
    assert (run.state, progress(run).outcomes) == ("finished", {"missing_field": 2})
    assert "2 rows wait for a reference" in waits(run)[0]
    import_rows([row("q1", reference=REFERENCE)])
    tick("worker")
    look_for_work()
    run.refresh_from_db()
    assert (run.state, progress(run).outcomes) == ("finished", {"scored": 1, "missing_field": 1})
    assert overview(dataset).pins[0].values == [2 / 3]


def test_a_row_that_a_later_run_takes_is_not_paid_for_twice(db, score, judge):
    first = score(dataset := dataset_of(row()), RECALL)
    import_rows([row(reference=REFERENCE)])
    start(dataset, judge, RECALL)
    tick("worker")
    assert (first.jobs.get().state, waits(first)) == ("done", [])


def test_a_corrected_reference_outdates_just_the_scores_that_read_it(db, score, endpoint):
    dataset = dataset_of(row(reference=REFERENCE))
    lead = Person("lead", dataset, "lead")

    def correct(reference):
        from labeling.annotation.leading.actions import correct_reference

        correct_reference(dataset, lead.user, [Row.objects.get().pk], reference)

    score(dataset, RAGAS, RECALL)
    correct("It is 12.")
    assert ([scores.pin.spec for scores in overview(dataset).pins], overview(dataset).outdated) == (
        [RAGAS],
        1,
    )
    assert progress(score(dataset, RAGAS, RECALL)).reused == 1
    assert (
        [scores.values[0] for scores in overview(dataset).pins],
        overview(dataset).outdated,
    ) == (
        [0.5, 1],
        0,
    )
    correct(REFERENCE)
    assert progress(score(dataset, RAGAS, RECALL)).reused == 2
    assert overview(dataset).pins[1].values == [2 / 3]
