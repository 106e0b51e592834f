"""The check before a run, retries, limits, and what pauses a run."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from django.db import connection

from evalapp.judging.endpoints import sending, throttle
from evalapp.judging.models import Job, Judge, Run, Score, Transcript
from evalapp.judging.pins.judge_form import change_judge
from evalapp.judging.pins.judges import endpoint_of
from evalapp.judging.runs import jobs, restarting
from evalapp.judging.runs.progress import causes, progress, spent, waits
from evalapp.judging.runs.worker import look_for_work, tick
from labeling.errors import InputError
from tests.cast import Person, dataset_of, row, start
from tests.installation import until
from tests.judge import PROSE, agree, completion, error
from tests.judging.paths import HYBRID, SYSTEM_ONE

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"


@pytest.fixture
def dataset(db):
    return dataset_of(*(row(f"q{n}") for n in range(3)))


def finish(run):
    restarting.resume(run)
    look_for_work()
    run.refresh_from_db()
    return run


def test_one_check_comes_before_a_run_and_none_before_one_that_reuses_all(dataset, score, endpoint):
    run = score(dataset, RAGAS, DEEPEVAL)
    (check,) = endpoint.checks
    assert check["response_format"] == {"type": "json_object"}
    assert (run.warnings, sum(run.scores.values_list("input_tokens", flat=True))) == ([], 1800)
    assert score(dataset, RAGAS, DEEPEVAL).spent == 0
    assert (len(endpoint.checks), len(endpoint.requests)) == (1, 18)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, error("invalid_api_key", "Incorrect API key")), "auth.*Incorrect API key"),
        ((429, error("insufficient_quota")), "quota is used up"),
        ((404, error("model_not_found", "No such model")), "HTTP 404: No such model"),
        ((400, error("bad", "This model takes no chat")), "takes no chat"),
        ((200, "<html>A login page</html>"), "A login page"),
    ],
)
def test_the_check_stops_a_run_that_cannot_succeed(dataset, score, endpoint, answer, cause):
    endpoint.check = lambda *_: answer
    run = score(dataset, RAGAS)
    assert Run.objects.filter(state="paused", reason__regex=cause).exists()
    assert (len(endpoint.checks), endpoint.requests, Score.objects.count()) == (1, [], 0)
    endpoint.check = agree
    assert progress(finish(run)).outcomes == {"scored": 3}


def test_the_check_stops_a_run_whose_judge_cannot_be_reached(dataset, score, endpoint):
    endpoint.shutdown()
    endpoint.server_close()
    assert "ConnectError" in score(dataset, RAGAS).reason


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (completion(PROSE), "invalid_json"),
        (completion('{"ok', "length"), "truncated"),
        (completion(None, refusal="No."), "refusal"),
        ((503, "Busy"), "provider_error"),
    ],
)
def test_a_judge_that_writes_badly_is_only_a_warning(dataset, score, endpoint, answer, outcome):
    endpoint.check = lambda *_: answer
    run = score(dataset, RAGAS)
    assert (run.state, [outcome in warning for warning in run.warnings]) == ("finished", [True])


def test_parameters_that_a_model_refuses_are_learnt_and_pinned(dataset, score, endpoint):
    said = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.01 with this model.",
        "top_p": "Unsupported parameter: 'top_p' is not supported with this model.",
    }

    def picky(step, reply, request):
        refusals = [(400, error("unsupported", said[name])) for name in said if name in request]
        return refusals[0] if refusals else agree(step, reply, request)

    endpoint.behave = endpoint.check = picky
    run = score(dataset, RAGAS, DEEPEVAL)
    assert (progress(run).outcomes, len(run.warnings)) == ({"scored": 6}, 3)
    pinned = [pin.definition["sampling"] for pin in run.pins.order_by("pk")]
    assert pinned == [{"max_completion_tokens": 1024}, {}]
    assert progress(score(dataset, RAGAS, DEEPEVAL, judge=Judge.objects.get())).reused == 6


def test_a_refused_parameter_also_leaves_a_pin_that_asks_no_judge(
    dataset, score, endpoint, helpers
):
    refusal = (400, error("unsupported", "Unsupported value: 'temperature'."))
    endpoint.check = lambda *asked: refusal if "temperature" in asked[2] else agree(*asked)
    assert progress(score(dataset, RAGAS, SYSTEM_ONE[0])).outcomes == {"scored": 6}


@pytest.mark.parametrize(
    ("spec", "step"),
    [("ragas.answer_relevancy:embeddings=vectors", "embeddings"), (HYBRID[0], "system_one")],
)
def test_a_helper_that_is_not_there_pauses_the_run(dataset, score, endpoint, helpers, spec, step):
    endpoint.fail_at(step, 404, error("model_not_found", "No such model"))
    run = score(dataset, spec)
    assert (run.state, run.scores.count(), "No such model" in run.reason) == ("paused", 1, True)
    endpoint.behave = agree
    assert progress(finish(run)).outcomes == {"scored": 3}


def test_a_cost_that_is_known_in_part_is_unknown(dataset, score, helpers):
    change_judge("vectors", price_in="", price_out="")
    assert spent(score(dataset, "ragas.answer_relevancy:embeddings=vectors")) is None


def test_failed_rows_are_retried_only_while_they_fail_and_under_their_own_pin(
    dataset, score, endpoint
):
    endpoint.always(400, error("bad", "Not today"))
    run = score(dataset, RAGAS)
    assert "Not today" in causes(run)["provider_error"]
    endpoint.behave = agree
    change_judge("mock", max_tokens=4000)
    with pytest.raises(InputError, match="max_tokens is 4000 now and 1024 in the pin"):
        restarting.retry_failed(run)
    change_judge("mock", max_tokens="")
    assert restarting.retry_failed(run, concurrency=2).concurrency == 2
    look_for_work()
    with pytest.raises(InputError, match="no failed row"):
        restarting.retry_failed(run)


def test_a_run_says_that_it_waits_for_a_dead_workers_rows(dataset, judge):
    run = start(dataset, judge, RAGAS)
    jobs.take()
    tick("another")
    assert waits(run)[0] == "1 row waits for the lease of a silent worker to end."


def test_deepeval_logs_no_retry_of_its_own(db, score, endpoint, caplog):
    endpoint.always(500, error("no"))
    score(dataset_of(row()), DEEPEVAL)
    assert "Retrying" not in caplog.text


@pytest.mark.parametrize("spec", [RAGAS, "ragas-legacy.faithfulness", "deepeval.answer_relevancy"])
@pytest.mark.parametrize(("status", "requests"), [(429, 5), (500, 3), (400, 1)])
def test_ours_is_the_only_retry_policy(db, score, endpoint, slept, spec, status, requests):
    endpoint.always(status, error("no"))
    score(dataset_of(row()), spec)
    assert len(endpoint.requests) == requests
    assert [0.5 <= wait / 2**n <= 0.75 for n, wait in enumerate(slept)] == [True] * (requests - 1)


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_retry_after_is_honoured(db, score, endpoint, slept, form):
    header = {
        "seconds": {"Retry-After": "40"},
        "milliseconds": {"Retry-After-Ms": "40000"},
        "date": {"Retry-After": formatdate(sending.time.time() + 40, usegmt=True)},
    }[form]
    answers = iter([(429, error("slow_down"), header)])
    endpoint.behave = lambda _, reply, __: next(answers, completion(reply))
    score(dataset_of(row()), RAGAS)
    assert sum(slept) == pytest.approx(40)
    assert Score.objects.values_list("value", "input_tokens", "bad_replies").get() == (0.5, 200, 0)
    assert [exchange["status"] for exchange in Transcript.objects.get().exchanges] == [
        429,
        200,
        200,
    ]


def test_a_retry_after_reaches_the_other_workers(judge, slept):
    throttle.hold_until(judge.name, throttle.time.time() + 30)  # on the stand-in clock
    throttle.share_holds()
    throttle._held_until.clear()  # as in another process
    throttle.share_holds()
    throttle.wait_turn(endpoint_of(judge))
    assert sum(slept) == 30


def test_a_retry_after_of_an_hour_pauses_the_run(dataset, score, endpoint):
    endpoint.always(429, error("daily_limit"), {"Retry-After": "3600"})
    assert "a wait of 3,600 s" in score(dataset, RAGAS).reason
    assert len(endpoint.requests) == 1


def test_requests_are_spaced_by_the_rate_limit_in_the_database(transactional_db, score, slept):
    score(dataset_of(row()), RAGAS, judge=change_judge("mock", requests_per_minute=6))
    assert slept == [0, 10, 10]
    assert Judge.objects.get().next_turn == sending.time.start + 30


def test_a_judges_concurrency_holds_across_runs(transactional_db, judge, endpoint):
    dataset, flying, most = dataset_of(*(row(f"q{n}") for n in range(6))), [], []

    def slowly(*asked):
        flying.append(1)
        most.append(len(flying))
        time.sleep(0.02)
        flying.pop()
        return agree(*asked)

    def work(_):
        while Run.objects.filter(state="running").exists():
            look_for_work()
            time.sleep(0.01)
        connection.close()

    endpoint.behave = slowly
    for spec in (DEEPEVAL, "deepeval.contextual_relevancy"):
        start(dataset, change_judge("mock", max_concurrency=2), spec)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert (max(most), Score.objects.filter(outcome="scored").count()) == (2, 12)


def test_an_empty_quota_in_mid_run_pauses_it_and_the_row_is_asked_again(dataset, score, endpoint):
    endpoint.behave = lambda *asked: (
        (429, error("insufficient_quota")) if len(endpoint.requests) > 4 else agree(*asked)
    )
    run = score(dataset, RAGAS)
    assert (run.state, progress(run).outcomes) == ("paused", {"scored": 2, "quota": 1})
    endpoint.behave = agree
    assert (finish(run).state, progress(run).outcomes) == ("finished", {"scored": 3})
    assert [stored.outcome for stored in Score.objects.all()] == [
        "scored",
        "scored",
        "quota",
        "scored",
    ]


def test_a_row_that_a_firewall_refuses_pauses_the_run_only_once(dataset, score, endpoint):
    endpoint.behave = lambda *asked: (403, "No") if "in q1" in str(asked) else agree(*asked)
    run = score(dataset, RAGAS)
    assert run.state == "paused"
    assert (finish(run).state, progress(run).outcomes) == ("finished", {"scored": 2, "auth": 1})


def test_a_run_says_what_it_waits_for(transactional_db, judge, endpoint):
    dataset = dataset_of(row())
    run = start(dataset, judge, RAGAS)
    assert "No worker is alive" in waits(run)[0]
    tick(jobs.worker_name(os.getpid()))
    assert waits(run) == ["It waits for a worker to start it."]
    endpoint.always(429, error("slow_down"), {"Retry-After": "60"})
    lead = Person("lead", dataset, "lead")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (look_for_work(), connection.close()))
        until(lambda: tick("worker") or "asked for" in lead.get(f"runs/{run.pk}/").text)
        endpoint.behave = agree
        Judge.objects.update(held_until=0)
        throttle._held_until.clear()
    assert Score.objects.get().outcome == "scored"


def test_the_jobs_of_a_worker_that_is_known_to_be_gone_are_free_at_once(dataset, judge):
    start(dataset, judge, RAGAS)
    first = jobs.take()
    jobs.forget_worker(Job.objects.get(pk=first.pk).worker, died=False)
    assert jobs.take().pk == first.pk
