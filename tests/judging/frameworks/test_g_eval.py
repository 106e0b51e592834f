"""GEval with a rubric: its scale, its failures, and its prompt once that is changed."""

import json
import runpy

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.aligning.tuners.writing import Kind, prompts_with
from evalapp.gate.rules import parse_rule
from evalapp.judging.measurement.environment import seal
from evalapp.judging.metrics.g_eval import G_EVAL
from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.metrics.templates import default_prompts
from evalapp.judging.models import Score
from evalapp.judging.pins.defining import choose
from evalapp.judging.pins.prompts import save_prompts
from evalapp.judging.runs import starting
from evalapp.judging.runs.estimating import estimate
from evalapp.judging.runs.selecting import select_rows
from evalapp.portable.metric_module import as_module
from labeling.errors import InputError
from tests.cast import dataset_of, row

pytestmark = pytest.mark.embedded_only
STEPS = "deepeval.g_eval:evaluation_steps=Is it kind?"
RUBRIC = f"{STEPS},rubric=4-5: Kind|1: Rude|2 - 3:Curt"
MARKING = "generate_evaluation_results"


def mark(endpoint, given_mark):
    endpoint.at_step("score", lambda reply: reply | {"score": given_mark})


def prompt_of(request):
    (message,) = request["messages"]
    content = message["content"]
    return content if isinstance(content, str) else content[0]["text"]


def directly(endpoint):
    seal()
    from deepeval.metrics import GEval
    from deepeval.metrics.g_eval import Rubric
    from deepeval.models import OpenAIModel
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    levels = {(1, 1): "Rude", (2, 3): "Curt", (4, 5): "Kind"}
    metric = GEval(
        name="Mine",
        evaluation_steps=["Is it kind?"],
        evaluation_params=[SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT],
        rubric=[Rubric(score_range=marks, expected_outcome=text) for marks, text in levels.items()],
        model=OpenAIModel("mock", base_url=endpoint.url, api_key="-", http_client=httpx2.Client()),
        async_mode=False,
    )
    return metric.measure(
        LLMTestCase(input=row()["question"], actual_output=row()["answer"]), False
    )


def test_a_rubric_gives_the_request_and_the_score_of_deepeval_itself(score, endpoint, tmp_path):
    mark(endpoint, 4)
    pin = score(dataset_of(row()), RUBRIC).pins.get()
    (path := tmp_path / "metric.py").write_text(as_module(pin))
    exported = runpy.run_path(str(path))["score"](**row())
    assert Score.objects.get().value == exported == directly(endpoint) == (4 - 1) / (5 - 1)
    ours, of_module, of_deepeval = map(prompt_of, endpoint.requests)
    assert ours == of_module == of_deepeval
    assert "1: Rude\n2-3: Curt\n4-5: Kind" in ours


@pytest.mark.parametrize("given_mark", [0, 8])
def test_a_mark_outside_the_rubric_is_no_usable_score(score, endpoint, given_mark):
    mark(endpoint, given_mark)
    score(dataset_of(row()), RUBRIC)
    stored = Score.objects.get()
    assert (stored.is_usable, stored.transcript.error) == (False, "The score is off its scale.")


@pytest.mark.parametrize(
    ("rubric", "refusal"),
    [
        ("Good", "write each level as"),
        ("0-11: All", "between 0 and 10"),
        ("5-1: Backwards", "rise"),
        ("0-5: Bad|5-10: Good", "two levels have the mark 5"),
        ("3: Only", "at least two marks"),
        ("0: No|1: Yes,strict_mode=true", "would not show the judge the rubric"),
    ],
)
def test_a_rubric_that_deepeval_cannot_use_is_refused(rubric, refusal):
    with pytest.raises(InputError, match=refusal):
        parse_spec(f"{STEPS},rubric={rubric}")


@given(st.lists(st.integers(0, 10), min_size=2, unique=True), st.text('a|,=:- 1"', min_size=1))
def test_every_spelling_of_a_rubric_gives_the_same_options(marks, text):
    outcome = f"<{text}>"
    as_deepeval = [{"score_range": [at, at], "expected_outcome": outcome} for at in marks]
    metric, options = parse_spec(f"{STEPS},rubric={json.dumps(as_deepeval)}")
    assert options["rubric"] == [f"{at}: {outcome}" for at in sorted(marks)]
    assert parse_spec(write_spec(metric, options)) == (metric, options)


def test_an_aligned_prompt_keeps_the_rubric_and_its_scale(score, judge, endpoint):
    dataset = dataset_of(row())
    mark(endpoint, 2)
    prompts = prompts_with(choose(RUBRIC, judge, dataset), {Kind.RULES: ["- Thanks are kind."]})
    save_prompts(dataset, G_EVAL, prompts, "lena")
    score(dataset, RUBRIC, f"{RUBRIC},prompts=1")
    plain, aligned = sorted(map(prompt_of, endpoint.requests), key=len)
    added = "Also follow these rules:\n- Thanks are kind."
    assert aligned.replace(added, "").split() == plain.split()
    assert list(Score.objects.values_list("value", flat=True)) == [0.25, 0.25]


def test_prompts_for_another_scale_are_refused(judge):
    dataset = dataset_of(row())
    own = f"Be fair. {default_prompts(G_EVAL)[MARKING]}"
    for text in (own, own + " {{ rubric }}"):
        save_prompts(dataset, G_EVAL, {MARKING: text}, "lena")
    refusals = {
        f"{RUBRIC},prompts=1": "needs {{ rubric }}",
        f"{RUBRIC},prompts=2": "between 0 and 10, and the rubric runs from 1 to 5",
        f"{STEPS},prompts=2": "give the option rubric",
    }
    for spec, refusal in refusals.items():
        with pytest.raises(InputError, match=refusal):
            choose(spec, judge, dataset)


def test_a_row_without_chunks_is_scored_only_where_that_is_allowed(score, endpoint, tmp_path):
    dataset = dataset_of(row(contexts=[]))
    mark(endpoint, 7)
    reading = f"{STEPS},evaluation_params=actual_output|retrieval_context"
    score(dataset, reading)
    pin = score(dataset, f"{reading},allow_no_chunks=true").pins.get()
    outcomes = list(Score.objects.values_list("outcome", "value"))
    assert outcomes == [("missing_field", None), ("scored", 0.7)]
    (path := tmp_path / "metric.py").write_text(as_module(pin))
    assert runpy.run_path(str(path))["score"](answer=row()["answer"]) == 0.7
    assert prompt_of(endpoint.requests[0]) == prompt_of(endpoint.requests[1])


def test_the_guess_of_its_tokens_is_near_the_size_of_its_request(score, judge, endpoint):
    dataset = dataset_of(row())
    planned = starting.plan(dataset, select_rows(dataset), judge, [RUBRIC])
    guessed = estimate(planned, may_guess=True).total("run").input
    score(dataset, RUBRIC)
    assert guessed == pytest.approx(len(prompt_of(endpoint.requests[0])) / 4, rel=0.15)


def test_a_gate_leaves_the_signs_in_criteria_as_they_were_typed():
    spec = "deepeval.g_eval:criteria=Are there ≥ 2 and ≤ 4 citations?"
    assert {parse_rule(spec + bar).spec for bar in ("≥0.5", ">=0.5", "≤0.5")} == {spec}
