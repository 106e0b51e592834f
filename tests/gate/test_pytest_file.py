"""The exported tests, run by DeepEval's own command."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.cast import CLAIMS, dataset_of, labelled, row
from tests.comparison.rows import DEEPEVAL, RAGAS

pytestmark = pytest.mark.usefixtures("helpers")
EXPORT = ["export-tests", "support", "--judge", "mock", "--out", "test_rows.py", "--require"]


@pytest.mark.embedded_only  # its time goes to a pytest that uses no database
def test_deepeval_passes_the_good_row_and_fails_the_bad_one(command, endpoint):
    good = labelled("good", answer=CLAIMS[0], question='""" {x} \\ [DEEPEVAL:IMAGE:secret.png]?')
    dataset_of(good, labelled("bad"), row("unlabelled"))
    hybrid = f"{DEEPEVAL}:eval_mode=hybrid,system_one_model=jev,penalize_ambiguous_claims=true"
    command(
        *EXPORT, f"{DEEPEVAL}>=0.7", f"{hybrid}>=0.6", "deepeval.g_eval:criteria=Is it so?>=0.5"
    )
    environment = {name: os.environ[name] for name in ("PATH", "HOME")}
    environment |= {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_EVAL_MODE": "system_one"}
    environment["PYTEST_ADDOPTS"] = "--junitxml=found.xml -p no:django"
    program = [Path(sys.executable).with_name("deepeval"), "test", "run", "test_rows.py"]
    done = subprocess.run(program, env=environment, capture_output=True, text=True, timeout=240)
    found = {
        case.get("name"): case.findtext("failure")
        for case in ElementTree.parse("found.xml").iter("testcase")
    }
    assert (done.returncode, list(found), found["test_row[good]"]) == (
        1,
        ["test_row[good]", "test_row[bad]"],
        None,
    )
    assert "Metrics: Faithfulness (score: 0.5, threshold: 0.6" in found["test_row[bad]"]
    assert "score: 0.75" not in found["test_row[bad]"]
    assert sum("systemone" in path for path in endpoint.paths) == 2


@pytest.mark.parametrize(
    "rule", [f"{RAGAS}>=1", f"{DEEPEVAL}>=1 on mean", f"{DEEPEVAL}:eval_mode=hybrid>=1"]
)
def test_what_the_file_could_not_hold_to_is_refused(command, rule):
    dataset_of(labelled())
    command(*EXPORT, rule, code=2)
    assert not Path("test_rows.py").exists()
