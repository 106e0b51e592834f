"""The metrics of conversations, tools, noise and groundedness: their values and their failures."""

import json

import pytest

from evalapp.judging.metrics.specs import parse_spec, write_spec
from evalapp.judging.metrics.templates import EXAMPLES, default_prompts
from evalapp.judging.models import Pin, Score
from evalapp.judging.pins.judges import local_judge
from evalapp.judging.pins.prompts import save_prompts
from evalapp.judging.runs.replaying import replay
from evalapp.judging.scores.missing import missing_fields_of
from labeling.errors import InputError
from tests.agent_replies import found_in_context
from tests.agents import EARLIER, OFF_TOPIC, PLAN, USAGE, WRONG_USAGE, made, turn
from tests.cast import CLAIMS, dataset_of, labelled
from tests.judge import PROSE, completion, error
from tests.judging.paths import ON_AGENTS, directly, each

pytestmark = [
    pytest.mark.usefixtures("helpers"),
    pytest.mark.embedded_only,
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
FREE = [spec for spec in ON_AGENTS if ".tool_" in spec]
JUDGED = [spec for spec in ON_AGENTS if spec not in FREE]
WITH_ARGUMENTS = "deepeval.tool_correctness:evaluation_params=input_parameters"
GROUNDEDNESS = ["ragas.response_groundedness", "ragas-legacy.response_groundedness"]
NOISE = ["ragas.noise_sensitivity", "ragas-legacy.noise_sensitivity"]
WITH_JEV = "eval_mode={},system_one_model=jev"

GOOD = f"{CLAIMS[0]} {CLAIMS[1]}"
ROWS = [
    turn("good", answer=GOOD),
    turn("mixed", calls=(PLAN, WRONG_USAGE)),
    turn("bad", calls=(WRONG_USAGE,), answer=f"{OFF_TOPIC[:-1]} is invented.", earlier=()),
]
# For the rows good, mixed and bad. The mixed answer has two supported claims, one that is
# unsupported and one that contradicts one of the three chunks.
BY_HAND = {
    "deepeval.hallucination": [1, 2 / 3, 1],
    "deepeval.turn_faithfulness": [1, 3 / 4, 1],
    "deepeval.turn_faithfulness:penalize_ambiguous_claims=true": [1, 2 / 4, 0],
    f"deepeval.turn_faithfulness:{WITH_JEV.format('hybrid')}": [1, 3 / 4, 1],
    "deepeval.turn_relevancy": [1, 1, 0],
    f"deepeval.turn_relevancy:{WITH_JEV.format('hybrid')}": [1, 1, 0],
    "deepeval.argument_correctness": [1, 1 / 2, 0],
    f"deepeval.argument_correctness:{WITH_JEV.format('hybrid')}": [1, 1 / 2, 0],
    f"deepeval.turn_faithfulness:{WITH_JEV.format('system_one')}": [1, 1 / 2, 0],
    "deepeval.tool_correctness": [1, 1, 1 / 2],
    WITH_ARGUMENTS: [1, (1 + 1 / 2) / 2, 1 / 2 / 2],
    f"{WITH_ARGUMENTS},should_exact_match=true": [1, 0, 0],
} | {
    f"{family}.{name}": values
    for family in ("ragas", "ragas-legacy")
    for name, values in {
        "response_groundedness": [1, 1 / 2, 0],
        "agent_goal_accuracy": [1, 1, 0],
        "agent_goal_accuracy_without_reference": [1, 1, 0],
        "tool_call_accuracy": [1, (1 + 1 / 2) / 2, 0],
        "tool_call_f1": [1, 1 / 2, 0],
    }.items()
}


def results(*fields):
    return list(Score.objects.order_by("row", "pin").values_list(*fields, flat=len(fields) == 1))


def by_spec(field):
    return dict(Score.objects.values_list("pin__spec", field))


def prompts_in(requests):
    return {json.dumps(request.get("messages") or request, sort_keys=True) for request in requests}


@pytest.fixture(autouse=True)
def every_failure_says_why(db):
    yield
    assert not Score.objects.exclude(outcome="scored").filter(transcript__error="").exists()


@each(BY_HAND)
def test_a_score_is_that_of_a_direct_call_and_of_its_replay(score, endpoint, spec):
    score(dataset_of(*ROWS), spec)
    ours, endpoint.requests = endpoint.requests, []
    assert results("outcome") == ["scored"] * 3
    assert results("value") == pytest.approx(BY_HAND[spec])
    assert all(replay(stored).value == stored.value for stored in Score.objects.all() if ours)
    assert directly(spec, ROWS, endpoint) == pytest.approx(BY_HAND[spec])
    if "turn_relevancy" in spec:  # Called directly, it also judges the earlier answers.
        ours = [request for request in ours if "Irrelevancies" not in str(request)]
        assert len(ours) == 3
        assert prompts_in(ours) < prompts_in(endpoint.requests)
    else:
        assert prompts_in(ours) == prompts_in(endpoint.requests)


@pytest.mark.parametrize(("mode", "value"), [("relevant", 1 / 5), ("irrelevant", 2 / 5)])
@each(NOISE)
def test_noise_sensitivity_counts_the_wrong_claims_of_each_kind_of_chunk(
    score, endpoint, spec, mode, value
):
    chunks = ["A is so. B is so.", "C is so. D is so. B is so."]
    answer = "A is so. B is so. C is so. D is so. E is so."
    given = turn(contexts=chunks, reference="A is so.", answer=answer)
    endpoint.behave = lambda *asked: completion(found_in_context(*asked))
    score(dataset_of(given), f"{spec}:mode={mode}")
    stored = Score.objects.get()
    assert (stored.outcome, stored.value, len(endpoint.requests)) == ("scored", value, 7)
    assert directly(f"{spec}:mode={mode}", [given], endpoint) == [value]
    findings = stored.transcript.findings
    assert [judged["verdict"] for judged in findings["chunk_verdicts"]] == ["1", "0"]
    said = "The reference does not hold it. Sources that support it: 1, 2."
    assert findings["verdicts"][1]["reason"].startswith(said)


def test_a_metric_without_a_judge_asks_nothing_and_is_one_pin_under_every_judge(score, endpoint):
    dataset = dataset_of(turn())
    score(dataset, *FREE)
    again = score(dataset, *FREE, judge=local_judge())
    assert (endpoint.requests, endpoint.checks) == ([], [])
    assert (Pin.objects.count(), again.jobs.filter(reused=True).count()) == (5, 5)
    assert set(results("value", "cost", "input_tokens", "pin__judge")) == {(1, 0, 0, "")}
    assert Pin.objects.get(spec="deepeval.tool_correctness").name == "DeepEval tool correctness"


def test_the_reason_names_only_the_call_that_is_missing(score):
    messages = [made(PLAN, "Basis"), made(WRONG_USAGE, "3")]
    score(dataset_of(turn() | {"unscored_context": messages}), WITH_ARGUMENTS)
    missing = Score.objects.get().transcript.findings["reason"].partition("; expected")[0]
    assert ("get_usage" in missing, "get_plan" in missing) == (True, False)


NAME_ONLY = {"name": "get_plan"}
NESTED = [
    {"name": "find", "arguments": {"where": keys}} for keys in ({"a": 1, "b": 2}, {"b": 2, "a": 1})
]
UNNAMED = {"name": "", "arguments": {}}


@pytest.mark.parametrize(
    ("calls", "expected", "choice", "with_arguments", "accuracy", "f1"),
    [
        ([PLAN], None, *["expected_tools"] * 4),
        ([], [], 1, 1, 1, "tool_calls"),
        ([PLAN], [], 0, 0, 0, 0),
        ([], [PLAN], 0, 0, 0, 0),
        ([PLAN], [NAME_ONLY], 1, *["expected_arguments"] * 3),
        ([NAME_ONLY | {"arguments": {}}], [NAME_ONLY], 1, 1, 1, 1),
        ([UNNAMED], [PLAN], *["tool_names"] * 4),
        (NESTED[:1], NESTED[1:], 1, 1, 1, 1),
    ],
)
def test_calls_that_cannot_be_compared_get_no_score(
    score, calls, expected, choice, with_arguments, accuracy, f1
):
    score(dataset_of(turn(calls=calls, expected=expected)), *FREE, WITH_ARGUMENTS)
    found = {
        stored.pin.spec: stored.value if stored.is_usable else missing_fields_of(stored)[0]
        for stored in Score.objects.all()
    }
    assert [found["deepeval.tool_correctness"], found[WITH_ARGUMENTS]] == [choice, with_arguments]
    for family in ("ragas", "ragas-legacy"):
        of_family = found[f"{family}.tool_call_accuracy"], found[f"{family}.tool_call_f1"]
        assert of_family == (accuracy, f1)


@pytest.mark.parametrize(
    ("spec", "fields", "lacking"),
    [
        ("deepeval.argument_correctness", {"calls": ()}, "tool_calls"),
        ("deepeval.argument_correctness", {"calls": [PLAN | {"arguments": {}}]}, "tool_arguments"),
        ("deepeval.hallucination", {"contexts": []}, "contexts"),
        ("deepeval.turn_faithfulness", {"contexts": []}, "contexts"),
        ("deepeval.turn_relevancy", {"answer": ""}, "answer"),
        ("ragas.agent_goal_accuracy", {"reference": ""}, "reference"),
        *((spec, {"contexts": [" "]}, "contexts") for spec in GROUNDEDNESS),
    ],
)
def test_a_row_that_would_get_a_made_up_score_is_not_sent(score, endpoint, spec, fields, lacking):
    score(dataset_of(turn(**fields)), spec)
    assert (missing_fields_of(Score.objects.get()), endpoint.requests) == ([lacking], [])


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((completion(PROSE),), "invalid_json"),
        ((completion('{"statements": ["It', "length"),), "truncated"),
        ((completion(None, refusal="I cannot help."),), "refusal"),
        ((500, "Internal error"), "provider_error"),
    ],
)
def test_a_failed_judge_gives_no_score(score, endpoint, answer, outcome):
    endpoint.always(*answer)
    score(dataset_of(turn()), *JUDGED)
    assert by_spec("outcome") == dict.fromkeys(JUDGED, outcome)
    assert set(results("value")) == {None}


def without_the_last(reply):
    return {key: items[:-1] for key, items in reply.items()}


def emptied(reply):
    return {key: value[:0] for key, value in reply.items()}


ON_LISTS = ["deepeval.hallucination", "deepeval.turn_faithfulness", "deepeval.argument_correctness"]


@pytest.mark.parametrize(
    ("step", "change", "specs", "outcome"),
    [
        ("verdicts", without_the_last, [*ON_LISTS, *NOISE], "verdict_mismatch"),
        ("verdicts", emptied, [*ON_LISTS, *NOISE], "verdict_mismatch"),
        ("claims", emptied, ["deepeval.turn_faithfulness", *NOISE], "no_claims"),
        ("goal", emptied, [spec for spec in JUDGED if "goal" in spec], "no_claims"),
        ("verdict", lambda _: {"verdict": "idk"}, ["deepeval.turn_relevancy"], "invalid_json"),
    ],
)
def test_a_number_that_no_verdicts_back_is_no_score(score, endpoint, step, change, specs, outcome):
    endpoint.at_step(step, change)
    score(dataset_of(turn()), *specs)
    assert by_spec("outcome") == dict.fromkeys(specs, outcome)


def rating_by_turns(endpoint, *replies):
    """The judge gives these replies in turn, and then the last one again and again."""
    waiting = list(replies)
    endpoint.behave = lambda *_: completion(waiting.pop(0) if waiting[1:] else waiting[0])


@pytest.mark.parametrize(
    ("family", "replies", "value", "outcome"),
    [
        ("ragas", [{"rating": 7}, {"rating": 2}, {"rating": 1}], 0.75, "scored"),
        ("ragas", [*[PROSE] * 4, {"rating": 2}], 1, "scored"),
        ("ragas", [{"rating": 2}, {"rating": 7}], 1, "invalid_json"),
        ("ragas-legacy", [PROSE, "Score: 2.", "1"], 0.75, "scored"),
        ("ragas-legacy", ["2", PROSE], 1, "invalid_json"),
        ("ragas-legacy", ["0 out of 2"], 1, "invalid_json"),
        ("ragas-legacy", ["10"], 0.5, "invalid_json"),
    ],
)
def test_groundedness_is_a_score_only_with_two_clear_ratings(
    score, endpoint, family, replies, value, outcome
):
    rating_by_turns(endpoint, *replies)
    score(dataset_of(turn()), f"{family}.response_groundedness")
    assert results("value", "outcome") == [(value, outcome)]
    replayed = replay(Score.objects.get())
    assert (replayed.value, replayed.outcome) == (value, outcome)


@each(GROUNDEDNESS)
def test_groundedness_does_not_try_a_refused_key_again(score, endpoint, spec):
    endpoint.always(401, error("invalid_api_key"))
    assert (score(dataset_of(turn()), spec).state, len(endpoint.requests)) == ("paused", 1)


def test_legacy_groundedness_of_words_from_a_chunk_is_no_score(score, endpoint):
    score(dataset_of(turn(answer="Phone")), GROUNDEDNESS[1])
    assert (results("value", "outcome"), endpoint.requests) == ([(1, "mode_fallback")], [])


def test_a_score_is_reused_only_where_all_that_the_metric_reads_is_the_same(score):
    alike = {"question": "And the limit?"}
    rows = {
        "first": {},
        "same": {},
        "history": {"earlier": [EARLIER[0], {"role": "assistant", "text": "You have two."}]},
        "calls": {"calls": (PLAN, WRONG_USAGE)},
        "expected": {"expected": (USAGE,)},
    }
    specs = ["deepeval.turn_relevancy", "deepeval.argument_correctness", "ragas.tool_call_f1"]
    specs.append("ragas.agent_goal_accuracy")
    dataset = dataset_of(*(turn(key, **alike, **fields) for key, fields in rows.items()))
    asked = score(dataset, *specs, concurrency=1).scores.filter(reused=False)
    assert [
        list(asked.filter(pin__spec=spec).values_list("row__key", flat=True)) for spec in specs
    ] == [
        ["first", "history"],
        ["first", "calls"],
        ["first", "calls", "expected"],
        ["first", "history", "calls"],
    ]


def test_a_leads_prompt_reaches_every_step(score, endpoint):
    dataset = dataset_of(turn())
    specs = []
    for metric in (parse_spec(spec)[0] for spec in JUDGED):
        if metric.takes_prompts:
            steps = {
                key: text for key, text in default_prompts(metric).items() if EXAMPLES not in key
            }
            texts = {step: f"Our own words. {text}" for step, text in steps.items()}
            save_prompts(dataset, metric, texts, "lena")
            specs.append(write_spec(metric, {"prompts": 1}))
    score(dataset, *specs)
    assert results("outcome") == ["scored"] * 10
    assert all("Our own words." in str(request) for request in endpoint.requests)


def test_turn_faithfulness_has_a_gold_run(score):
    score(dataset_of(labelled()), "deepeval.turn_faithfulness", gold=True)
    gold = Score.objects.exclude(gold="").get()
    steps = [exchange["step"] for exchange in gold.transcript.exchanges]
    assert (gold.value, gold.transcript.findings["claims"], steps) == (0.75, CLAIMS, ["verdicts"])


def test_a_directive_in_a_turn_or_a_call_is_text(score, endpoint):
    directive = "[DEEPEVAL:IMAGE:secret.png]"
    call = {"name": "read", "arguments": {"file": directive}}
    earlier = [{"role": "user", "text": directive}, made(call, directive)]
    earlier.append({"role": "assistant", "text": directive})
    specs = [spec for spec in ON_AGENTS if spec.startswith("deepeval")]
    given = turn(calls=[call], expected=[call], earlier=earlier, question=directive)
    score(dataset_of(given), *specs)
    assert by_spec("outcome") == dict.fromkeys(specs, "scored")
    assert directive not in str(endpoint.requests)


@pytest.mark.parametrize(
    ("spec", "refusal"),
    [
        ("deepeval.turn_faithfulness:window_size=3", "must be 1"),
        ("deepeval.turn_relevancy:eval_mode=system_one", "'llm' or 'hybrid'"),
        ("deepeval.hallucination:eval_mode=hybrid", "System One model local cannot answer"),
        ("deepeval.tool_correctness:evaluation_params=output", "input_parameters"),
    ],
)
def test_an_option_that_would_give_a_wrong_score_is_refused(score, spec, refusal):
    with pytest.raises(InputError, match=refusal):
        score(dataset_of(turn()), spec)


def test_the_local_judge_answers_only_the_steps_of_faithfulness(score, local_model):
    dataset = dataset_of(turn(answer=CLAIMS[1], reference=CLAIMS[1], contexts=CLAIMS[1:2]))
    answerable = ["deepeval.turn_faithfulness", *NOISE]
    for spec in set(JUDGED) - set(answerable):
        with pytest.raises(InputError, match="takes a language model"):
            score(dataset, spec, judge=local_judge())
    modes = [f"{answerable[0]}:eval_mode={mode}" for mode in ("hybrid", "system_one")]
    score(dataset, "deepeval.faithfulness", *answerable, *modes, judge=local_judge())
    assert set(results("outcome")) == {"scored"}
    values = by_spec("value")
    assert values["deepeval.turn_faithfulness"] == values["deepeval.faithfulness"]
    assert values[NOISE[0]] == values[NOISE[1]]
