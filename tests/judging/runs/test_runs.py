import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from evalapp.judging.models import Job, Run, Score
from evalapp.judging.pins.judge_form import add_judge
from evalapp.judging.runs import jobs, restarting, scoring
from evalapp.judging.runs.progress import progress
from evalapp.judging.runs.worker import MAX_LAPSES, look_for_work, tick
from evalapp.work.leases import LeaseLost
from tests import cast
from tests.cast import Person, dataset_of, row
from tests.judge import PROSE, completion

RAGAS = "ragas.faithfulness"


@pytest.fixture
def dataset(db):
    return dataset_of(row())


def start(dataset, judge, **options):
    return cast.start(dataset, judge, RAGAS, **options)


def expire():
    Job.objects.filter(state="working").update(lease_until=timezone.now() - timedelta(seconds=1))


def test_a_stored_score_is_reused_unless_the_run_is_fresh(dataset, score, endpoint):
    score(dataset, RAGAS)
    assert progress(score(dataset, RAGAS)).reused == 1
    assert (len(endpoint.requests), Score.objects.count()) == (2, 1)
    score(dataset, RAGAS, fresh=True)
    assert (len(endpoint.requests), Score.objects.count()) == (4, 2)


def test_the_same_text_in_another_row_costs_nothing(db, score):
    score(dataset_of(row("q1", question="Same?"), row("q2", question="Same?")), RAGAS)
    assert list(Score.objects.values_list("value", "input_tokens")) == [(0.5, 200), (0.5, 0)]


@pytest.mark.parametrize(
    ("answer", "afterwards"), [((completion(PROSE),), "invalid_json"), ((500, "Down"), "scored")]
)
def test_a_judges_failure_stands_and_a_providers_does_not(
    dataset, score, endpoint, answer, afterwards
):
    working = endpoint.behave
    endpoint.always(*answer)
    score(dataset, RAGAS)
    endpoint.behave = working
    assert progress(score(dataset, RAGAS)).outcomes == {afterwards: 1}


def test_retry_asks_again_and_keeps_the_failure(dataset, score, endpoint):
    working = endpoint.behave
    endpoint.always(completion(PROSE))
    score(dataset, RAGAS)
    endpoint.behave = working
    Person("lead", dataset, "lead").post(f"scores/{Score.objects.get().pk}/retry/")
    look_for_work()
    assert [stored.outcome for stored in Score.objects.all()] == ["invalid_json", "scored"]


def test_a_job_whose_lease_ran_out_is_scored_exactly_once(dataset, judge):
    start(dataset, judge)
    stale = jobs.take()
    expire()
    tick("other")
    look_for_work()
    with pytest.raises(LeaseLost):
        scoring.score(stale, stale.pin)
    assert (Score.objects.count(), Job.objects.get().attempt) == (1, 2)


def test_a_renewed_lease_is_not_requeued(dataset, judge):
    start(dataset, judge)
    job = jobs.take()
    expire()
    jobs.renew([job])
    jobs.requeue_expired()
    assert jobs.take() is None


def test_a_renewal_keeps_each_jobs_own_wait_and_skips_an_attempt_that_is_over(db, judge):
    start(dataset_of(row("q1"), row("q2"), row("q3")), judge)
    Run.objects.update(needs_check=False)
    stale = jobs.take()
    jobs.release(stale)
    held = [jobs.take() for _ in range(3)]
    stale.waits_for, held[1].waits_for, held[2].waits_for = "nothing", "a reply", "a turn"
    jobs.renew([stale, *held[1:]])
    waits = Job.objects.order_by("pk").values_list("waits_for", flat=True)
    assert list(waits) == ["", "a reply", "a turn"]


def test_a_judges_limit_counts_the_rows_of_all_its_runs_and_of_no_other(db, judge, endpoint):
    dataset = dataset_of(row("q1"), row("q2"))
    limited = add_judge(name="limited", base_url=endpoint.url, model="m", max_concurrency=3)
    start(dataset, judge)
    start(dataset, limited)
    start(dataset, limited, fresh=True)
    Run.objects.update(needs_check=False)
    judges = [job.run.judge.name for job in iter(jobs.take, None)]
    assert judges == ["mock"] * 2 + ["limited"] * 3


def end(job):
    with jobs.finishing(job):
        job.outcome = "scored"


def test_the_end_of_a_job_leases_the_next_unless_an_older_run_waits(db, judge):
    dataset = dataset_of(row("q1"), row("q2"), row("q3"))
    older, newer = start(dataset, judge), start(dataset, judge, fresh=True)
    jobs.cancel(older, "Stopped.")
    in_turn = jobs.take_in_turn()
    end(next(in_turn))
    states = newer.jobs.order_by("pk").values_list("state", flat=True)
    assert list(states.all()) == ["done", "working", "queued"]
    restarting.resume(older)
    end(next(in_turn))
    assert (list(states.all()), next(in_turn).run) == (["done", "done", "queued"], older)


@pytest.mark.parametrize("is_cancelled", [True, False], ids=["the run", "the worker"])
def test_no_next_job_is_leased_once_it_is_stopping(db, judge, monkeypatch, is_cancelled):
    monkeypatch.setattr(jobs, "stopping", threading.Event())
    run = start(dataset_of(row("q1"), row("q2")), judge)
    for job in jobs.take_in_turn():
        if is_cancelled:
            jobs.cancel(run, "Stopped.")
        else:
            jobs.stopping.set()
        end(job)
    assert list(run.jobs.order_by("pk").values_list("state", flat=True)) == ["done", "queued"]


def test_a_row_that_kills_every_worker_is_given_up(dataset, judge):
    run = start(dataset, judge)
    for _ in range(MAX_LAPSES):
        jobs.take()
        expire()
        jobs.requeue_expired()
    look_for_work()
    assert progress(run).outcomes == {"unknown": 1}
    assert "workers died" in Score.objects.get().transcript.traceback


def test_no_more_rows_are_in_flight_than_the_run_allows(db, judge):
    start(dataset_of(row("q1"), row("q2"), row("q3")), judge, concurrency=2)
    assert [jobs.take() is not None for _ in range(2)] == [True, False]  # until the check
    Run.objects.update(needs_check=False)
    assert [jobs.take() is not None for _ in range(2)] == [True, False]


def test_a_stopped_run_resumes(dataset, judge):
    run, lead = start(dataset, judge), Person("lead", dataset, "lead")
    lead.post(f"runs/{run.pk}/stop/")
    look_for_work()
    assert not Score.objects.exists()
    lead.post(f"runs/{run.pk}/resume/")
    look_for_work()
    assert "Finished: 1 of 1" in lead.get(f"runs/{run.pk}/").text


def test_a_missing_key_pauses_the_run_and_says_so(dataset, score, endpoint, monkeypatch):
    keyed = add_judge(name="k", base_url=endpoint.url, model="m", timeout=5, api_key_env="MY_KEY")
    run = score(dataset, RAGAS, judge=keyed)
    assert (run.state, "MY_KEY" in run.reason, Score.objects.count()) == ("paused", True, 0)
    monkeypatch.setenv("MY_KEY", "a key")
    restarting.resume(run)
    look_for_work()
    assert Run.objects.get().state == "finished"
