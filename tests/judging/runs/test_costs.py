import pytest

from evalapp.filters import money
from evalapp.judging.models import Score
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.runs import starting
from evalapp.judging.runs.estimating import estimate
from evalapp.judging.runs.progress import progress
from evalapp.judging.runs.selecting import select_rows
from evalapp.judging.runs.worker import look_for_work
from labeling.errors import InputError
from tests.cast import Person, dataset_of, row, start
from tests.comparison.rows import report_of
from tests.judge import PROSE, agree, completion
from tests.judging.paths import HYBRID

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"
ROW = 2 * (100 * 2 + 20 * 10) / 1e6  # what a row costs under Ragas; the check is half of it


def rows(count):
    return dataset_of(*(row(f"q{n}") for n in range(count)))


def usages(dataset):
    return [pin["usage"] for pin in report_of(dataset)["pins"]]


def test_retries_are_counted_and_shown_apart(db, score, endpoint):
    replies = iter([completion(PROSE)] * 2)
    endpoint.behave = lambda *asked: next(replies, None) or agree(*asked)
    score(dataset := rows(2), RAGAS)
    (used,) = usages(dataset)
    assert (used["input_tokens"], used["output_tokens"]) == (600, 120)
    assert (used["retry_input_tokens"], used["retry_output_tokens"]) == (200, 40)
    assert (used["attempts"], used["failed"], used["bad_first_replies"]) == (2, 0, 1)


def test_embeddings_and_system_one_are_counted_apart_at_their_own_prices(helpers, score):
    score(dataset := rows(1), "ragas.answer_relevancy:embeddings=vectors", HYBRID[0])
    embedded, hybrid = usages(dataset)
    assert (embedded["input_tokens"], embedded["helper_input_tokens"]) == (314, 14)
    assert embedded["cost"] == pytest.approx((300 * 2 + 60 * 10 + 14 * 1) / 1e6)
    assert (hybrid["input_tokens"], hybrid["helper_output_tokens"]) == (330, 3)
    assert hybrid["cost"] == pytest.approx((300 * 2 + 60 * 10 + 30 * 3) / 1e6)


def test_tokens_add_up_by_framework_and_the_check_is_in_no_pin(db, score):
    run = score(dataset := rows(1), RAGAS, "ragas.context_utilization", DEEPEVAL)
    totals = report_of(dataset)["frameworks"]
    assert {name: total["input_tokens"] for name, total in totals.items()} == {
        "Ragas": 500,
        "DeepEval": 400,
    }
    assert run.spent == pytest.approx(5 * ROW)
    assert "belong to no pin, and took 100 / 20" in Person("l", dataset, "lead").get("pins/").text


def test_missing_usage_is_unknown_and_not_zero(db, score, endpoint):
    endpoint.behave = lambda _, reply, request: (
        completion(reply) | ({"usage": None} if "in q1" in str(request) else {})
    )
    score(dataset := rows(2), RAGAS)
    assert list(Score.objects.values_list("outcome", "input_tokens")) == [
        ("scored", 200),
        ("scored", None),
    ]
    assert (usages(dataset)[0]["input_tokens"], usages(dataset)[0]["cost"]) == (None, None)


def test_retrying_the_failed_rows_keeps_the_failure_rate_true(db, score, endpoint):
    endpoint.behave = lambda *asked: completion(PROSE) if "in q1" in str(asked) else agree(*asked)
    run = score(dataset := rows(4), RAGAS)
    endpoint.behave, asked = agree, len(endpoint.requests)
    Person("lead", dataset, "lead").post(f"runs/{run.pk}/retry/")
    look_for_work()
    (pin,) = report_of(dataset)["pins"]
    assert (pin["outcomes"], len(endpoint.requests) - asked) == ({"scored": 4}, 2)
    assert (pin["usage"]["attempts"], pin["usage"]["failed"]) == (5, 1)


def test_a_model_that_changes_within_a_pin_is_a_warning(db, score, endpoint):
    score(dataset := rows(1), RAGAS)
    assert report_of(dataset)["warnings"] == []
    endpoint.behave = lambda _, reply, __: completion(reply) | {"model": "mock-2027"}
    run = score(dataset, RAGAS, fresh=True)
    assert "more than one model: mock, mock-2027" in report_of(dataset)["warnings"][0]
    lead = Person("lead", dataset, "lead")
    assert all("mock, mock-2027" in lead.get(page).text for page in ("compare/", f"runs/{run.pk}/"))


def test_the_estimate_is_the_measured_tokens_times_the_rows(judge, endpoint):
    dataset = rows(1000)
    everything = starting.plan(dataset, select_rows(dataset), judge, [RAGAS])
    assert estimate(everything).total("all") == (None, None, None)
    usage = {"prompt_tokens": 750, "completion_tokens": 150}
    endpoint.behave = lambda _, reply, __: completion(reply) | {"usage": usage}
    starting.start_run(starting.plan(dataset, select_rows(dataset, sample="4"), judge, [RAGAS]))
    look_for_work()
    found = estimate(everything)
    assert found.total("all") == pytest.approx((1_500_000, 300_000, 6))
    assert found.total("sample") == pytest.approx((150_000, 30_000, 0.6))
    assert found.total("run").input == 996 * 1500
    form = {"metric": RAGAS, "judge": "mock", "rows": "all", "concurrency": 8}
    page = Person("lead", dataset, "lead").post("runs/estimate/", **form).text
    assert "<td>1,000</td><td>1.5 M</td><td>300,000</td><td>6.00</td>" in page
    assert "<td>100</td><td>150,000</td><td>30,000</td>" in page


def test_a_cap_pauses_the_run_until_it_is_raised(db, score):
    run = score(dataset := rows(10), RAGAS, max_cost=3.2 * ROW)
    assert (run.state, progress(run).done, run.spent) == ("paused", 3, pytest.approx(3.5 * ROW))
    lead = Person("lead", dataset, "lead")
    for cap, done in ((3.2 * ROW, 3), (6 * ROW, 5), ("", 10)):
        lead.post(f"runs/{run.pk}/resume/", max_cost=cap)
        look_for_work()
        assert progress(run).done == done


def test_near_its_cap_a_run_starts_only_the_rows_that_it_can_pay_for(judge):
    from evalapp.judging.runs.jobs import take

    run = start(rows(10), judge, RAGAS, max_cost=1)
    run.needs_check, run.spent, run.paid_jobs = False, 0.75, 6
    run.save()
    assert [take() is not None for _ in range(3)] == [True, True, False]


def test_a_cap_takes_prices_and_counted_tokens(db, score, endpoint):
    endpoint.behave = lambda _, reply, __: completion(reply) | {"usage": None}
    dataset = rows(3)
    assert "cannot be held" in score(dataset, RAGAS, max_cost=1).reason
    with pytest.raises(InputError, match="takes prices"):
        score(dataset, RAGAS, max_cost=1, judge=change_judge("mock", price_in="", price_out=""))


def test_a_small_cost_never_reads_as_nothing(db):
    shown = map(money, (None, 0, 0.00002, 0.0157, 1234.5))
    assert list(shown) == ["unknown", "0.00", "under 0.0001", "0.0157", "1,234.50"]
