"""Runs, labels, scores and the decision."""

import sys

import pytest
from django.utils import timezone

from evalapp_client import ApiError, Client, EvalappError, NotFinished, WaitTimeout
from labeling.datasets.models import Dataset
from tests.cast import CLAIMS, FOUR, Person, labelled, row
from tests.client.conftest import work
from tests.judge import PROSE, completion


@pytest.mark.embedded_only
def test_the_lines_of_the_readme_run_against_a_server(served, token, judge):
    dataset = Client(served.url, token).dataset("support")
    dataset.push([labelled("q1"), row("q2")], rag_version="v4")
    assert dataset.run("mock", ["ragas.faithfulness"]).wait().outcomes == {"scored": 2}
    found = [(label["id"], label["claim"], label["verdict"]) for label in dataset.labels()]
    assert found == [("q1", *pair) for pair in zip(CLAIMS, FOUR, strict=True)]
    scores = dataset.scores().to_pandas()
    assert scores[["id", "value"]].values.tolist() == [["q1", 0.5], ["q2", 0.5]]
    assert dataset.decision()["state"] == "more_labels"
    assert Client().dataset("support").id == dataset.id


def test_every_page_is_read_and_an_empty_list_has_the_same_columns(dataset, monkeypatch):
    monkeypatch.setattr("evalapp_client.connection._PAGE_SIZE", 2)
    readers = (dataset.labels, dataset.scores, dataset.rows)
    columns = [list(read().to_pandas().columns) for read in readers]
    dataset.push([labelled(f"q{n}", faithfulness=n / 10) for n in range(5)])
    assert [len(read()) for read in readers] == [20, 5, 5]
    assert [list(read()[-1]) for read in readers] == columns
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        dataset.rows().to_pandas()


def test_an_archived_dataset_can_still_be_read(evalapp, dataset):
    dataset.push([labelled()])
    Dataset.objects.update(archived=timezone.now())
    assert len(evalapp.dataset("support").labels()) == 4


def test_a_disputed_claim_has_no_verdict_and_an_excluded_row_no_labels(dataset):
    split = {"a1": FOUR, "a2": ["unsupported", *FOUR[1:]]}
    dataset.push([labelled("q1", by=split), labelled("flawed")])
    other = Person("other", Dataset.objects.get(), "lead")
    other.post("rows/act/?q=flawed", action="exclude", text="Flawed", everything="on")
    labels = dataset.labels()
    assert [label["verdict"] for label in labels] == [None, *FOUR[1:]]
    assert [label["annotator"] for label in labels[0]["labels"]] == ["a1", "a2"]
    with pytest.raises(ApiError, match="rag_verison: There is no such parameter"):
        dataset.labels(rag_verison="v1")


def test_only_the_score_that_counts_is_listed_and_a_failed_one_has_no_value(
    dataset, judge, endpoint
):
    dataset.push([row(faithfulness=0.25)])
    dataset.push([row(faithfulness=0.75)])
    one_verdict = {"statements": [{"statement": CLAIMS[0], "reason": "Said so.", "verdict": 1}]}
    endpoint.at_step("verdicts", lambda _: one_verdict)
    dataset.run("mock", "ragas.faithfulness").wait()
    imported, failed = dataset.scores()
    assert (imported["value"], failed["value"]) == (0.75, None)
    assert dataset.request("GET", f"scores/{failed['score_id']}")["value"] == 1


def test_waiting_ends_with_a_timeout_or_a_stop_and_can_go_on(dataset, judge, endpoint):
    endpoint.always(completion(PROSE))
    dataset.push([row()])
    run = dataset.run("mock", ["deepeval.faithfulness"], sample=1)
    with pytest.raises(WaitTimeout, match=r"0 of 1 done.*No worker is alive"):
        run.wait(timeout=0)
    with pytest.raises(NotFinished, match="Stopped by lead"):
        run.stop().wait()
    assert run.resume().wait().outcomes == {"invalid_json": 1}


def test_a_decision_is_asked_for_again_if_its_job_is_gone(dataset, wire, clock):
    def delete_the_job():
        clock.meanwhile = work
        dataset.request("DELETE", f"jobs/{job['id']}")

    job = dataset.request("POST", "jobs/report", {"rows": False})
    with pytest.raises(WaitTimeout, match="No worker is running"):
        dataset.decision(timeout=0)
    clock.meanwhile = delete_the_job
    assert dataset.decision()["oracle"] == "faithfulness"
    assert len(wire.sent_to("jobs/report")) == 4
    with pytest.raises(EvalappError, match="It has: faithfulness"):
        dataset.decision("tone")


def test_a_dataset_without_a_name_is_refused_in_plain_words(evalapp):
    with pytest.raises(EvalappError, match=r"^name: is empty$"):
        evalapp.dataset(" ")
