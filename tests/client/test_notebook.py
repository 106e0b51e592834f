"""The example notebook, cell by cell, with the real Ragas and a judge on loopback."""

import json
from pathlib import Path

import pytest

from evalapp.demo.files import ROWS
from evalapp.judging.measurement.environment import seal
from tests.judge import completion

NOTEBOOK = Path(__file__).parents[2] / "client/examples/from_ragas_to_a_decision.ipynb"
ROW_COUNT = 30


def run_cells(parameters):
    variables = {}
    for cell in json.loads(NOTEBOOK.read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), variables)
        if "parameters" in cell["metadata"].get("tags", ()):
            variables |= parameters
    return variables


def claims_with(verdict, rows):
    claims = (claim for row in rows for claim in row.get("claims", ()))
    return [claim["text"] for claim in claims if claim["labels"][0]["verdict"] == verdict]


@pytest.mark.embedded_only
def test_the_notebook_goes_from_a_ragas_result_to_a_decision(served, endpoint, monkeypatch):
    rows = [json.loads(line) for line in ROWS.read_text().splitlines()[:ROW_COUNT]]
    contradicted = claims_with("contradicted", rows)

    def notice_only_contradictions(step, reply, _):
        for judged in reply["statements"] if step == "verdicts" else ():
            judged["verdict"] = int(not any(text in judged["statement"] for text in contradicted))
        return completion(reply)

    seal()
    endpoint.behave = notice_only_contradictions
    monkeypatch.setenv("JUDGE_URL", endpoint.url)
    monkeypatch.setenv("JUDGE_MODEL", "mock")
    monkeypatch.chdir(NOTEBOOK.parent)
    found = run_cells({"ROW_COUNT": ROW_COUNT})

    assert found["scores"]["value"].tolist() == found["result"]["faithfulness"]
    assert len(found["labels"]) == sum(len(row.get("claims", ())) for row in rows)
    uncontradicted = [row for row in rows if not claims_with("contradicted", [row])]
    assert found["missed"]["claim"].tolist() == claims_with("unsupported", uncontradicted) != []
    decision = found["decision"]
    assert decision["spec"] == "external.faithfulness"
    assert decision["good_blocked"]["count"] == 0 < decision["bad_caught"]["count"]
    assert decision["oracle_kind"] == "model-labelled oracle"
