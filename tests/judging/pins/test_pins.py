import json

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from evalapp.judging.metrics.specs import METRICS, parse_spec, write_spec
from evalapp.judging.metrics.templates import default_prompts, fill
from evalapp.judging.models import Pin, Run, Score
from evalapp.judging.pins.defining import choose, external_pin
from evalapp.judging.pins.judge_form import add_judge, change_judge
from evalapp.judging.pins.pin_diff import ASPECTS, diff
from evalapp.judging.pins.prompts import save_prompts
from evalapp.judging.runs import restarting
from evalapp.judging.runs.worker import look_for_work
from labeling.errors import InputError
from tests.cast import Person, dataset_of, start
from tests.judging.paths import CHATTING, HYBRID, WRAPPER, each, whole_row

RAGAS, DEEPEVAL = "ragas.faithfulness", "deepeval.faithfulness"


@pytest.fixture
def dataset(db):
    return dataset_of(whole_row())


@pytest.fixture
def pin(dataset, judge, helpers):
    return lambda spec, judge=judge: choose(spec, judge, dataset).pin()


def test_a_pin_is_its_definition_and_not_its_spelling(pin, endpoint):
    plain = pin(DEEPEVAL)
    assert pin("DeepEval.FaithfulnessMetric: penalize_ambiguous_claims = False,") == plain
    assert plain.spec == DEEPEVAL
    assert pin("ragas-legacy.llm_context_recall") == pin("ragas_legacy.context_recall")
    assert pin(DEEPEVAL, change_judge("mock", price_in=9, max_concurrency=1)) == plain
    assert pin(DEEPEVAL, add_judge(name="other", base_url=endpoint.url, model="other")) != plain


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ragas.goodness", "There is no metric"),
        ("ragas.faithfulness_with_hhem", "There are: ragas-legacy.faithfulness_with_hhem."),
        ("ragas.faithfulness:strict=true", "has no option 'strict'"),
        (f"{DEEPEVAL}:penalize_ambiguous_claims", "as penalize_ambiguous_claims=VALUE"),
        (f"{DEEPEVAL}:penalize_ambiguous_claims=maybe", "valid boolean"),
        (f"{DEEPEVAL}:threshold=nan", "threshold"),
        (f"{DEEPEVAL}:system_one_model=jev", "takes eval_mode"),
        (f"{DEEPEVAL}:eval_mode=hybrid,system_one_model=mock", "is one of: local"),
        (f"{DEEPEVAL}:prompts=1", "no version 1"),
        ("deepeval.g_eval", "criteria or evaluation_steps"),
        ("deepeval.g_eval:criteria=\0", "cannot be stored"),
    ],
)
def test_a_bad_spec_stores_nothing(dataset, judge, spec, message):
    with pytest.raises(InputError, match=message):
        start(dataset, judge, RAGAS, spec)
    assert not (Run.objects.exists() or Pin.objects.exists())


texts = st.text(st.sampled_from('ab ,="[]|\\\nå'), min_size=1).filter(str.strip)


@given(texts, st.lists(texts, min_size=1))
def test_any_criteria_and_steps_survive_being_written_as_a_spec(criteria, steps):
    options = {"criteria": criteria, "evaluation_steps": steps, "strict_mode": True}
    metric = METRICS["deepeval.g_eval"]
    assert parse_spec(write_spec(metric, options)) == (metric, options)


@pytest.mark.parametrize("changed", [{"framework_version": "0.1"}, {"templates": "0.1"}])
def test_a_worker_that_differs_from_the_pin_refuses(dataset, judge, changed):
    start(dataset, judge, RAGAS)
    Pin.objects.update(definition=Pin.objects.get().definition | changed)
    look_for_work()
    assert "0.1 in the pin" in Run.objects.get().reason
    assert not Score.objects.exists()


def test_a_judge_that_is_changed_in_mid_run_is_refused(dataset, judge):
    start(dataset, judge, RAGAS)
    change_judge("mock", temperature=1)
    look_for_work()
    run = Run.objects.get()
    assert "sampling.temperature is 1.0 now and 0.01 in the pin. Start a new run" in run.reason
    with pytest.raises(InputError, match="The judge has changed"):
        restarting.resume(run)
    change_judge("mock", temperature="")
    restarting.resume(run)
    look_for_work()
    assert Score.objects.get().value == 0.5


def test_two_pins_are_diffed_aspect_by_aspect(pin, dataset):
    def differing(other):
        return {aspect.name for aspect in diff(plain, other) if not aspect.same}

    plain = pin(DEEPEVAL)
    save_prompts(dataset, plain.metric, {"generate_claims": "Split {{ actual_output }}"}, "lead")
    assert differing(plain) == set()
    assert differing(pin(f"{DEEPEVAL}:prompts=1")) == {"template"}
    assert differing(pin(HYBRID[0])) == {"mode", "judge"}
    assert differing(pin(RAGAS)) == set(ASPECTS) - {"mode", "sources"}
    assert diff(plain, pin(f"{DEEPEVAL}:strict_mode=true"))[-1].differences == [
        ("strict_mode", "false", "true")
    ]
    assert differing(pin(DEEPEVAL, change_judge("mock", unwrap_fences=True))) == {"judge"}
    unknown = [
        aspect.name
        for aspect in diff(plain, external_pin("x", "faithfulness"))
        if aspect.same is None
    ]
    assert len(unknown) == 5
    shown = {key for keys in ASPECTS.values() for key in keys}
    assert all(shown >= stored.definition.keys() for stored in (*Pin.objects.all(), pin(WRAPPER)))


@each([spec for spec in CHATTING if spec != WRAPPER])
def test_a_leads_prompts_are_sent_for_their_pin_alone(dataset, score, helpers, endpoint, spec):
    def sent(run):
        exchanges = run.scores.get().transcript.exchanges
        return [
            json.dumps(exchange["request"]["messages"])
            for exchange in exchanges
            if "messages" in exchange["request"]
        ]

    metric, options = parse_spec(spec)
    own = {step: f"MINE {text}" for step, text in default_prompts(metric).items() if text}
    save_prompts(dataset, metric, own, "lead")
    mine = score(dataset, write_spec(metric, options | {"prompts": 1}))
    theirs = score(dataset, spec)
    assert mine.pins.get() != theirs.pins.get()
    assert ["MINE " in text for text in sent(mine) + sent(theirs)] == [True] * len(sent(mine)) + [
        False
    ] * len(sent(theirs))
    # What the page offers as the framework's own prompt is what the framework sends.
    bare = [
        sorted("".join(text.replace("MINE ", "").replace("\\n", " ").split()) for text in sent(run))
        for run in (mine, theirs)
    ]
    assert bare[0] == bare[1]


def test_a_page_names_what_sets_a_pin_apart(dataset, pin):
    def shown(spec):
        context = {"pin": pin(spec), "dataset": dataset}
        return strip_tags(render_to_string("judging/_pin.html", context))

    save_prompts(dataset, METRICS[DEEPEVAL], {"generate_claims": "{{ actual_output }}"}, "lead")
    assert "DeepEval faithfulness (own prompts, version 1)" in shown(f"{DEEPEVAL}:prompts=1")
    assert "mock with the local classifier" in shown(f"{DEEPEVAL}:eval_mode=hybrid")
    assert "DeepEval GEval (criteria: Polite)" in shown("deepeval.g_eval:criteria=Polite")


def test_ragas_takes_a_leads_examples(dataset, score, endpoint):
    metric = METRICS["ragas.factual_correctness"]
    example = {"input": {"response": "Hei. Ha det."}, "output": {"claims": ["Hei."]}}
    save_prompts(dataset, metric, {"claims.examples": json.dumps([example])}, "lead")
    score(dataset, f"{metric.spec}:prompts=1")
    assert ("Ha det" in str(endpoint.requests), "Babbage" in str(endpoint.requests)) == (
        True,
        False,
    )
    save_prompts(dataset, metric, {"claims.examples": '[{"input": {}, "output": {}}]'}, "lead")
    assert "response: Field required" in score(dataset, f"{metric.spec}:prompts=2").reason


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ actual_output }} {{ ''.__class__ }} {{ actual_output.__class__ }}", "not Jinja"),
        ("{% for x in actual_output %}{{ actual_output }}", "not Jinja"),
        ("{{ actual_output }} {{ secret }}", "has no {{ secret }}"),
        ("Split the answer.", "needs {{ actual_output }}"),
        ("", "framework&#x27;s own prompts"),
    ],
)
def test_a_prompt_is_text_and_never_code(dataset, text, message):
    page = Person("lead", dataset, "lead").post(
        f"metrics/{DEEPEVAL}/prompts/", generate_claims=text
    )
    assert message in page.text


def test_text_that_is_filled_in_is_not_filled_again():
    assert fill('{{ a }} {"k": {{b}}}', {"a": "{{ b }}", "b": ["x"]}) == "{{ b }} {\"k\": ['x']}"


def test_changed_prompts_are_a_new_version(dataset):
    lead = Person("lead", dataset, "lead")
    saved = [
        lead.post(f"metrics/{RAGAS}/prompts/", claims=text) for text in ("One", "Two", "One\r\n")
    ]
    assert [response["Location"][-1] for response in saved] == ["1", "2", "1"]
