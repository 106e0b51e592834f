import json

import pytest

from evalapp.comparison.models import Cache
from evalapp.judging.models import Run
from evalapp.judging.pins.judge_form import add_judge
from evalapp.judging.runs.worker import look_for_work
from tests.api.program import Program, refused
from tests.cast import dataset_of, labelled, row
from tests.judge import completion

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"


@pytest.fixture
def lead(judge):
    rows = (
        labelled(rag_version="v1"),
        row("q2", rag_version="v2", answer="Invoices are sent monthly."),
    )
    return Program("lead", dataset_of(*rows), "lead")


def start(lead, *metrics, **options):
    return lead.post("runs", {"judge": "mock", "metrics": metrics, **options}, 201)["run"]


def finish(lead, *metrics, **options):
    run = start(lead, *metrics, **options)
    look_for_work()
    return lead.get(f"runs/{run}")


def test_a_run_is_started_followed_and_reported(lead, command):
    waiting = lead.get(f"runs/{start(lead, RAGAS, DEEPEVAL, gold=True, labelled=True)}")
    assert (waiting["state"], waiting["jobs"], waiting["done"]) == ("running", 4, 0)
    assert waiting["waits"][0].startswith("No worker is alive")
    look_for_work()
    run = lead.get(f"runs/{waiting['run']}")
    assert (run["state"], run["started_by"]) == ("finished", "lead")
    assert run["outcomes"] == run["gold_outcomes"] == {"scored": 2}
    assert command("run", "--resume", run["run"], "--json").items() <= run.items()

    report = lead.get("report")
    assert report == command("report", "support", "--json") == lead.get("report")  # now cached
    ragas, deepeval = (pin["rows"][0] for pin in report["pins"])
    assert (ragas["value"], ragas["oracle"], deepeval["value"]) == (2 / 4, 2 / 4, 3 / 4)
    assert deepeval["gap"] == {"definition": 1 / 4, "verdict": 0, "extraction": 0}
    scoped = command("report", "support", "--rag-version", "v1", "--threshold", "0.6", "--json")
    assert lead.get("report", rag_version="v1", threshold=0.6) == scoped != report


def test_a_report_is_analysed_again_only_once_its_data_has_changed(lead):
    finish(lead, RAGAS)
    assert lead.get("report")["pins"][0]["figures"]["accuracy"]["bias"]["n"] == 1
    read = Cache.objects.get().read
    lead.get("report", threshold=0.3)
    assert Cache.objects.get().read == read
    lead.label(["supported"])
    assert lead.get("report")["pins"][0]["figures"]["accuracy"]["bias"]["n"] == 2


def test_a_score_holds_what_the_judge_said(lead):
    run = finish(lead, RAGAS, rag_version="v1")
    (listed,) = lead.items("scores")
    score = lead.get(f"scores/{listed['id']}")
    assert listed.items() <= score.items()
    assert (score["row_key"], score["value"], score["run"]) == ("q1", 2 / 4, run["run"])
    assert [verdict["verdict"] for verdict in score["findings"]["verdicts"]] == ["1", "1", "0", "0"]
    assert len(score["exchanges"]) == 2
    (pin,) = lead.items("pins")
    assert (pin["pin"], pin["definition"]["judge"]["model"]) == (score["pin"], "mock")


def test_scores_are_filtered(lead, endpoint):
    first = finish(lead, RAGAS, DEEPEVAL, gold=True)
    reusing = finish(lead, RAGAS)
    endpoint.behave = lambda *_: completion("Not JSON.")
    finish(lead, DEEPEVAL, rag_version="v1", fresh=True)

    def count(**query):
        return lead.get("scores", **query)["count"]

    assert count() == 2 * 2 + 2 + 1  # rows by pins, the gold runs of one row, and one asked again
    assert count(pin=RAGAS) == count(pin=first["pins"][0]["pin"]) == 3
    assert (count(gold=True), count(rag_version="v2"), count(run=reusing["run"])) == (2, 2, 2)
    (failed,) = lead.items("scores", outcome="invalid_json")
    assert (failed["returned"], failed["value"], failed["latest"]) == ("error", None, True)
    assert count(row_id=failed["row_id"]) == 5
    (replaced,) = lead.items("scores", latest=False)
    assert (replaced["spec"], replaced["value"], replaced["gold"]) == (DEEPEVAL, 3 / 4, False)
    counted = lead.items("scores", latest=True, gold=False)
    assert {(score["pin"], score["row_key"], score["value"]) for score in counted} == {
        (pin["pin"], listed["id"], listed["value"])
        for pin in lead.get("report")["pins"]
        for listed in pin["rows"]
    }


def test_a_score_that_read_an_earlier_reference_is_not_the_latest(lead):
    lead.post("rows", {"rows": [labelled(rag_version="v1", reference="Twelve a day.")]})
    finish(lead, "ragas.context_recall", rag_version="v1")
    lead.post("rows", {"rows": [labelled(rag_version="v1", reference="Twelve.")]})
    assert [score["latest"] for score in lead.items("scores")] == [False]


def test_a_run_is_stopped_and_resumed(lead):
    run = start(lead, RAGAS, max_cost=5)
    stopped = lead.post(f"runs/{run}/stop")
    assert (stopped["state"], stopped["reason"]) == ("stopped", "Stopped by lead.")
    look_for_work()
    assert lead.items("scores") == lead.items("runs", state="running") == []
    resumed = lead.post(f"runs/{run}/resume")
    assert (resumed["state"], resumed["max_cost"]) == ("running", 5)
    lifted = lead.post(f"runs/{run}/resume", {"max_cost": None, "concurrency": 2})
    assert (lifted["max_cost"], lifted["concurrency"]) == (None, 2)
    look_for_work()
    assert lead.post(f"runs/{run}/stop")["state"] == "finished"


def test_a_paused_run_is_stopped_and_a_request_sent_twice_starts_one(lead, endpoint):
    endpoint.always(401, "No such key")
    run = start(lead, RAGAS)
    assert start(lead, RAGAS) == run
    look_for_work()
    assert lead.get(f"runs/{run}")["state"] == "paused"
    assert lead.post(f"runs/{run}/stop")["state"] == "stopped"


def test_failed_rows_are_retried(lead, endpoint):
    behave, endpoint.behave = endpoint.behave, lambda *_: completion("Not JSON.")
    failed = finish(lead, DEEPEVAL, rag_version="v2")
    assert failed["outcomes"] == {"invalid_json": 1}
    endpoint.behave = behave
    again = lead.post(f"runs/{failed['run']}/retry", status=201)
    look_for_work()
    assert lead.get(f"runs/{again['run']}")["outcomes"] == {"scored": 1}


def test_an_estimate_starts_nothing(lead, command):
    found = lead.post("runs/estimate", {"judge": "mock", "metrics": [RAGAS], "sample": "50%"})
    assert (found["run"]["rows"], found["all"]["rows"], Run.objects.count()) == (1, 2, 0)
    flags = ("--judge", "mock", "--metric", RAGAS, "--sample", "50%", "--estimate", "--json")
    assert found == command("run", "support", *flags)


def test_a_run_that_cannot_start_names_the_field(lead, endpoint):
    add_judge(name="unpriced", base_url=endpoint.url, model="m")
    faults = {
        "judge": {"judge": "nobody"},
        "metrics": {"metrics": []},
        "metrics[1]": {"metrics": [RAGAS, "ragas.faithfulness:colour=red"]},
        "rag_version": {"rag_version": "v9"},
        "state": {"state": "lost"},
        "sample": {"sample": "many"},
        "concurrency": {"concurrency": 0},
        "gold": {"gold": "no"},
        "max_cost": {"judge": "unpriced", "max_cost": 1},
        "metric": {"metric": RAGAS},
    }
    for field, fault in faults.items():
        body = {"judge": "mock", "metrics": [RAGAS]} | fault
        assert refused(lead.send("POST", "runs", body))[0] == field
    assert not Run.objects.exists()


def test_judges_are_listed_without_a_key_or_an_address(lead, endpoint, command):
    keyed = add_judge(name="keyed", base_url=endpoint.url, model="m", api_key="sk-very-secret")
    judges = lead.items("/judges")
    assert {item["name"] for item in judges} == {"mock", "keyed", "local"}
    assert {*judges[0]} == {
        "id",
        "name",
        "kind",
        "model",
        "price_in",
        "price_out",
        "price_cached",
        "retired",
    }
    finish(lead, RAGAS, judge="keyed")
    said = json.dumps(
        [judges, lead.get("runs"), lead.get(f"scores/{lead.items('scores')[0]['id']}")]
    )
    assert "very-secret" not in said and keyed.encrypted_key not in said
    assert lead.get("/metrics") == command("metrics", "--json")


@pytest.mark.parametrize("name", ["csv", "jsonl", "ragas", "deepeval"])
def test_an_export_is_the_file_that_the_command_writes(lead, command, tmp_path, name):
    command("export", "support", "--format", name, "--rag-version", "v1", "--out", "file")
    reply = lead.send("GET", "export", format=name, rag_version="v1")
    assert (written := reply.getvalue()) == (tmp_path / "file").read_bytes()
    assert b"q1" in written and b"q2" not in written
    assert reply["Content-Disposition"].startswith('attachment; filename="support-v1')
