"""The metrics of agents, noise and hallucination are read with their own labels and direction."""

import runpy
import shlex
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from evalapp.comparison.loading.oracles import Reader
from evalapp.comparison.report.cautions import about_direction
from evalapp.files.imports.undoing import undo
from evalapp.judging.models import Pin, Score
from evalapp.judging.pins.defining import choose, external_pin
from evalapp.portable.metric_module import as_module
from evalapp.snapshots.reading import as_of
from labeling.errors import InputError
from tests.agent_replies import found_in_context
from tests.agents import PLAN, USAGE, WRONG_USAGE, turn
from tests.cast import Person, dataset_of, import_rows, labelled, row
from tests.judge import completion
from tests.judging.paths import whole_row

pytestmark = pytest.mark.django_db


def reading(dataset, pin):
    read = Reader(dataset).read(pin)
    return read.oracle, read.direction


def test_each_metric_has_its_labels_and_its_direction(judge):
    dataset = dataset_of(row())
    expected = {
        "deepeval.hallucination": ("faithfulness", "higher"),
        "deepeval.turn_faithfulness": ("faithfulness", "higher"),
        "ragas.response_groundedness": ("faithfulness", "higher"),
        "ragas.noise_sensitivity": ("noise_resistance", "lower"),
        "ragas.noise_sensitivity:mode=irrelevant": ("unpaired:noise_sensitivity", "lower"),
        "deepeval.turn_relevancy": ("turn_relevancy", "higher"),
        "ragas.agent_goal_accuracy": ("goal_reached", "higher"),
        "deepeval.tool_correctness": ("tool_choice", "higher"),
        "deepeval.tool_correctness:evaluation_params=input_parameters": ("tool_calls", "higher"),
        "deepeval.argument_correctness": ("tool_arguments", "higher"),
        "ragas.tool_call_accuracy": ("tool_calls", "higher"),
        "ragas.tool_call_f1": ("tool_calls", "higher"),
    }
    pins = {spec: choose(spec, judge, dataset).pin() for spec in expected}
    assert {spec: reading(dataset, pin) for spec, pin in pins.items()} == expected
    assert about_direction(pins["deepeval.hallucination"], is_settled=False) == ""


def test_imported_columns_pair_up_alike():
    expected = {
        "hallucination": ("faithfulness", "lower"),
        "nv_response_groundedness": ("faithfulness", "higher"),
        "noise_sensitivity(mode=relevant)": ("noise_resistance", "lower"),
        "noise_sensitivity(mode=irrelevant)": ("unpaired:noise_sensitivity", "lower"),
        "Turn Relevancy": ("turn_relevancy", "higher"),
        "agent_goal_accuracy": ("goal_reached", "higher"),
        "Tool Correctness": ("tool_choice", "higher"),
        "Argument Correctness": ("tool_arguments", "higher"),
        "tool_call_f1": ("tool_calls", "higher"),
    }
    dataset = dataset_of(row(**dict.fromkeys(expected, 1)))
    assert {pin.definition["name"]: reading(dataset, pin) for pin in Pin.objects.all()} == expected


def test_an_upgrade_keeps_what_a_stored_score_is_compared_with(command):
    dataset = dataset_of(labelled(response_groundedness=0.5))
    command("snapshot", "add", "support", "before")
    migration = import_module("evalapp.comparison.migrations.0005_keep_imported_pairings")
    migration.keep_pairings(apps, None)
    pin = external_pin("response_groundedness", "response_groundedness")
    assert reading(dataset, pin)[0] == "unpaired:response_groundedness"
    with as_of(dataset, "before"):
        assert reading(dataset, pin)[0] == "unpaired:response_groundedness"


def test_undoing_the_import_of_expected_tools_takes_back_their_scores(score):
    dataset = dataset_of(turn(expected=None))
    import_rows([turn()])
    score(dataset, "ragas.tool_call_f1", "deepeval.argument_correctness")
    assert list(Score.objects.values_list("value", flat=True)) == [1, 1]
    undo(dataset.imports.latest("pk"))
    assert Score.objects.get().pin.spec == "deepeval.argument_correctness"


def save_and_gate(command, pin):
    """Saves a threshold, and gives it with the arguments of the gate that the command proposes."""
    saved = command("calibrate", "support", "--pin", pin, "--bad-passed", "50%", "--save", "--json")
    return saved["saved"]["threshold"], shlex.split(saved["gate"])[1:]


@pytest.mark.embedded_only
def test_a_metric_without_a_judge_goes_from_labels_to_a_gate(command, score, endpoint):
    def called(number):
        is_right = number % 2
        label = {"annotator": "a1", "step": "tool_use"}
        label["verdict"] = "right_calls" if is_right else "wrong_arguments"
        return turn(f"q{number}", (PLAN, USAGE if is_right else WRONG_USAGE), row_labels=[label])

    dataset = dataset_of(*map(called, range(30)), row("plain"))
    score(dataset, "ragas.tool_call_f1")
    (pin,) = command("report", "support", "--json")["pins"]
    assert (pin["judge"], pin["vs_oracle"]["auc"]) == (None, 1)
    _, gate = save_and_gate(command, pin["pin"])
    assert "--judge" not in gate
    assert "It costs" in command("report", "support")
    command(*gate)
    command("gate", "support", "--require", "ragas.tool_call_f1>=0.9", code=1)
    lead = Person("lead", dataset, "lead")
    for page in (
        "",
        "figures/",
        "review/",
        "threshold/",
        f"rows/{dataset.runs.first().jobs.first().row_id}/",
    ):
        assert "tool call F1" in lead.get(f"compare/{page}").text
    assert endpoint.requests == endpoint.checks == []


@pytest.mark.embedded_only
def test_a_lower_noise_sensitivity_is_better_up_to_the_gate(command, score, endpoint):
    def answered(number):
        claim, found = ("B is so.", "unsupported") if number % 2 else ("A is so.", "supported")
        labels = [
            {"annotator": "a1", "verdict": "supported"},
            {"annotator": "a1", "step": "in_reference", "verdict": found},
        ]
        texts = {"answer": claim, "reference": "A is so.", "contexts": ["A is so. B is so."]}
        return row(f"q{number}", claims=[{"text": claim, "labels": labels}], **texts)

    endpoint.behave = lambda *asked: completion(found_in_context(*asked))
    score(dataset_of(*map(answered, range(10))), "ragas.noise_sensitivity")
    (pin,) = command("report", "support", "--json")["pins"]
    assert (pin["better"], pin["vs_oracle"]["auc"], pin["vs_oracle"]["mae"]) == ("lower", 1, 0)
    gate = ("gate", "support", "--judge", "mock", "--require")
    command(*gate, "ragas.noise_sensitivity<=0.1 on 50%")
    command(*gate, "ragas.noise_sensitivity<=0.1 on 51%", code=1)
    assert "lower" in command(*gate, "ragas.noise_sensitivity>=0.1", code=2)


@pytest.mark.embedded_only
def test_a_module_gives_the_same_score_or_is_refused(score, tmp_path):
    specs = ["deepeval.hallucination", "ragas.response_groundedness", "ragas.noise_sensitivity"]
    refused = [
        "ragas.tool_call_f1",
        "deepeval.turn_relevancy",
        "ragas-legacy.response_groundedness",
    ]
    for stored in score(dataset_of(turn()), *specs, *refused).scores.all():
        if stored.pin.spec in refused:
            with pytest.raises(InputError, match="cannot run without evalapp"):
                as_module(stored.pin)
        else:
            Path(tmp_path, "metric.py").write_text(as_module(stored.pin))
            module = runpy.run_path(str(tmp_path / "metric.py"))
            assert module["score"](**whole_row()) == stored.value
