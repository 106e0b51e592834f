"""Double clicks, cancelling, retiring a judge, and prices that come late."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from evalapp.judging.models import Run, Score
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.pins.judges import live_judges
from evalapp.judging.runs import jobs, restarting, scoring
from evalapp.judging.runs.progress import spent
from evalapp.judging.runs.worker import look_for_work
from tests.cast import Person, dataset_of, row, start
from tests.judge import PROSE, agree, completion, error

RAGAS = "ragas.faithfulness"
CALL = (100 * 2 + 20 * 10) / 1e6  # Ragas makes two for a row, and the check is one


@pytest.fixture
def dataset(db):
    return dataset_of(row())


@pytest.fixture
def failed(dataset, score, endpoint):
    endpoint.always(completion(PROSE))
    run = score(dataset, RAGAS)
    endpoint.behave, endpoint.requests = agree, []
    return run


@pytest.mark.parametrize("button", ["retry", "ask again", "start", "draft"])
def test_a_double_click_pays_once(dataset, judge, failed, endpoint, button):
    new_run = {"metric": RAGAS, "judge": "mock", "rows": "all", "concurrency": 8, "fresh": "on"}
    path, form, requests = {
        "retry": (f"runs/{failed.pk}/retry/", {}, 2),
        "ask again": (f"scores/{Score.objects.get().pk}/retry/", {}, 2),
        "start": ("runs/", new_run, 2),
        "draft": ("drafting/", {"prompt": "Split it.", "judge": judge.pk, "start": ""}, 1),
    }[button]
    people = [Person(name, dataset, "lead") for name in ("ann", "bob")]
    pages = {person.post(path, **form)["Location"] for person in people * 2}
    look_for_work()
    assert (len(pages), Run.objects.count(), len(endpoint.requests)) == (1, 2, requests)


def test_two_people_at_the_same_moment_pay_once(transactional_db, failed):
    together = threading.Barrier(4)

    def retry(_):
        run = Run.objects.get(pk=failed.pk)
        together.wait()
        try:
            again = restarting.retry_failed(run)
            return again.pk, again.state
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(retry, range(4))) == {(Run.objects.latest("pk").pk, "running")}
    assert Run.objects.count() == 2


def test_a_row_that_is_being_retried_is_not_asked_again_besides(dataset, failed):
    again = restarting.retry_failed(failed)
    assert restarting.ask_again(Score.objects.get(), Person("lead", dataset, "lead").user) == again


def test_a_retry_that_was_cancelled_or_has_failed_can_be_repeated(failed, endpoint):
    jobs.cancel(restarting.retry_failed(failed), "Stopped.")
    endpoint.always(400, error("bad"))
    second = restarting.retry_failed(failed)
    look_for_work()
    assert (restarting.retry_failed(failed) != second, Run.objects.count()) == (True, 4)


def test_a_double_click_drafts_one_set_of_questions(dataset, judge):
    lead = Person("lead", dataset, "lead")
    form = {"name": "Plans", "documents": "Basis has email.", "judge": judge.pk, "questions": 1}
    pages = [lead.client.post("/questions/", form)["Location"] for _ in range(2)]
    assert (pages[0], lead.user.question_sets.count()) == (pages[1], 1)


@pytest.mark.parametrize("by", ["page", "command"])
def test_a_paused_run_can_be_cancelled(dataset, score, endpoint, command, by):
    endpoint.always(401, error("invalid_api_key"))
    run, lead = score(dataset, RAGAS), Person("lead", dataset, "lead")
    assert (run.state, 'id="stop"' in lead.get(f"runs/{run.pk}/").text) == ("paused", True)
    if by == "page":
        lead.post(f"runs/{run.pk}/stop/")
    else:
        command("run", "--cancel", run.pk)
    assert Run.objects.get().state == "stopped"


def test_a_finished_run_stays_finished_when_it_is_cancelled(failed):
    jobs.cancel(failed, "Stopped.")
    assert Run.objects.get().state == "finished"


def test_a_retired_judge_is_asked_nothing_until_it_is_back(
    dataset, judge, failed, endpoint, command
):
    waiting = start(dataset, judge, RAGAS, fresh=True)
    command("judge", "retire", "mock")
    look_for_work()
    waiting.refresh_from_db()
    assert (waiting.state, endpoint.requests, judge in live_judges()) == ("paused", [], False)
    for arguments in (
        ["support", "--judge", "mock", "--metric", RAGAS],
        ["--resume", waiting.pk],
        ["--retry-failed", failed.pk],
    ):
        assert "is retired" in command("run", *arguments, code=2)
    assert command("report", "support", "--json")["pins"][0]["outcomes"] == {"invalid_json": 1}
    command("judge", "restore", "mock")
    assert "1 scored" in command("run", "--resume", waiting.pk, "--wait")


def test_an_admin_retires_a_judge_on_its_page(dataset, judge):
    admin = Person("admin", dataset, "admin")
    for retired, is_offered in (("yes", False), ("yes", False), ("no", True)):
        admin.client.post(f"/judges/{judge.pk}/", {"retired": retired})
        assert ('<option value="mock"' in admin.get("runs/").text) == is_offered


def unpriced():
    return change_judge("mock", price_in="", price_out="")


def test_prices_that_come_later_make_earlier_costs_known(db, score, command):
    twins = dataset_of(
        row("q1", question="Same?"), row("q2", question="Same?"), row("q3", contexts=[])
    )
    run = score(twins, RAGAS, judge=unpriced())
    assert spent(run) is None
    change_judge("mock", price_in=2, price_out=10)
    change_judge("mock", price_in=4, price_out=20)  # a known cost stays what it was
    run.refresh_from_db()
    assert [score.cost for score in Score.objects.all()] == pytest.approx([2 * CALL, 0, 0])
    assert spent(run) == pytest.approx(3 * CALL)
    (pin,) = command("report", "support", "--json")["pins"]
    assert (pin["cost"], pin["usage"]["cost"]) == pytest.approx((2 * CALL, 2 * CALL))


def test_a_row_in_flight_when_the_prices_come_gets_its_cost_too(dataset, judge):
    run = start(dataset, unpriced(), RAGAS)
    job = jobs.take()
    change_judge("mock", price_in=2, price_out=10)
    scoring.score(job, job.pin)
    run.refresh_from_db()
    assert spent(run) == pytest.approx(3 * CALL)


def test_an_embedding_models_later_price_completes_the_cost(dataset, score, helpers):
    change_judge("vectors", price_in="", price_out="")
    score(dataset, "ragas.answer_relevancy:embeddings=vectors")
    change_judge("vectors", price_in=1)
    assert Score.objects.get().cost == pytest.approx(3 * CALL + 14 / 1e6)


def test_another_models_prices_say_nothing_of_earlier_scores(dataset, score):
    score(dataset, RAGAS, judge=unpriced())
    change_judge("mock", model="large", price_in=2, price_out=10)
    assert (Score.objects.get().cost, Run.objects.get().spent) == (None, 0)
