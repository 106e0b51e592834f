"""The database goes away for a moment, at the worst one."""

import pytest
from django.db import OperationalError, connection, connections

from evalapp.judging.models import Job, Run, Score
from evalapp.judging.runs import drafting, jobs
from evalapp.judging.runs.worker import look_for_work
from labeling.accounts.people import add_user
from labeling.annotation.models import Claim
from tests.cast import CLAIMS, dataset_of, row, start

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(params=["before", "after"])
def broken_commit(request, endpoint, monkeypatch):
    """The first commit after the judge's reply fails, before or after it has taken effect."""
    own, broken = connections["default"], []
    commit = own.commit

    def commit_or_break():
        if broken or not endpoint.requests:
            return commit()
        broken.append(True)
        if request.param == "after":
            commit()
        own.connection.close()
        raise OperationalError("The server closed the connection.")

    monkeypatch.setattr(own, "commit", commit_or_break)
    yield
    assert broken


def test_a_paid_score_is_stored_once(judge, endpoint, broken_commit):
    start(dataset_of(row()), judge, "ragas.faithfulness")
    look_for_work()
    score, run = Score.objects.get(), Run.objects.get()
    assert (score.outcome, score.value, len(endpoint.requests)) == ("scored", 0.5, 2)
    assert (run.state, run.paid_jobs, Job.objects.get().score) == ("finished", 1, score)


def test_paid_claims_are_stored_once(judge, endpoint, broken_commit):
    prompt = drafting.save_prompt(dataset_of(row()), "Split the answer.", "lead")
    lead = add_user("lead", "lead")
    drafting.start_drafting(prompt, judge, with_verdicts=False, limit=None, by=lead)
    look_for_work()
    assert list(Claim.objects.order_by("pk").values_list("text", flat=True)) == CLAIMS
    assert (Run.objects.get().state, len(endpoint.requests)) == ("finished", 1)


def test_an_outage_before_the_judge_is_asked_is_not_the_rows_outcome(judge, endpoint):
    def fail_to_read_scores(execute, statement, *rest):
        if "FROM judging_score" in statement:
            raise OperationalError("The server closed the connection.")
        return execute(statement, *rest)

    start(dataset_of(row()), judge, "ragas.faithfulness")
    with connection.execute_wrapper(fail_to_read_scores):
        look_for_work()
    assert (Score.objects.count(), endpoint.requests) == (0, [])
    jobs.forget_worker(Job.objects.get().worker, died=False)
    look_for_work()
    assert Score.objects.get().outcome == "scored"
