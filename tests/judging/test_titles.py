"""The plain questions, and the plain titles of pins."""

import pytest

from evalapp.judging.metrics.questions import QUESTIONS, plain_question
from evalapp.judging.metrics.specs import METRICS, parse_spec
from evalapp.judging.models import MetricPrompts
from evalapp.judging.pins.defining import choose, external_pin
from evalapp.judging.pins.judge_form import add_judge, change_judge
from evalapp.judging.pins.titles import plain_title
from labeling.oracle.specs import ORACLES
from tests.cast import dataset_of, row

pytestmark = pytest.mark.django_db


@pytest.fixture
def dataset():
    return dataset_of(row("one"))


@pytest.fixture
def mini():
    return add_judge(name="mini", base_url="http://127.0.0.1:9/v1", model="small")


def test_every_oracle_and_metric_has_a_question_of_its_own_wording():
    for name in [*ORACLES, *(metric.name for metric in METRICS.values())]:
        assert not plain_question(name).startswith("How does the answer do on")
    assert plain_question("rated:faithfulness") == "Is the answer faithful to its sources?"
    assert plain_question("unpaired:tone_of_voice") == "How does the answer do on tone of voice?"


def test_a_questions_metrics_ask_that_question():
    for question in QUESTIONS.values():
        for metric, options in map(parse_spec, question.specs):
            oracle = metric.oracle_for(options)
            assert plain_question(metric.name if oracle == "rating" else oracle) == question.text


@pytest.mark.parametrize(
    ("spec", "metric"),
    [
        ("ragas.faithfulness", "Ragas faithfulness"),
        ("ragas-legacy.context_recall", "Ragas legacy context recall"),
        (
            "deepeval.faithfulness:penalize_ambiguous_claims=true",
            "DeepEval faithfulness (unsupported claims fail)",
        ),
        ("deepeval.g_eval:evaluation_steps=a|b", "DeepEval GEval (evaluation steps: a; b)"),
    ],
)
def test_a_title_names_the_metric_its_options_and_the_judge(dataset, mini, spec, metric):
    title = plain_title(choose(spec, mini, dataset).pin())
    assert (title.metric, title.judge) == (metric, "mini")


def test_an_imported_score_has_no_judge():
    assert str(plain_title(external_pin("gpt4", "faithfulness"))) == "gpt4 faithfulness (imported)"
    assert str(plain_title(external_pin("my_tone", "tone"))) == "my_tone (imported)"


def test_namesakes_and_own_prompts_are_told_apart_without_a_hash(dataset, mini):
    pins = [choose("ragas.faithfulness", mini, dataset).pin()]
    for changes in ({"temperature": 1}, {"temperature": 2, "max_tokens": 9}):
        pins.append(choose("ragas.faithfulness", change_judge("mini", **changes), dataset).pin())
    details = [plain_title(pin).details for pin in pins]
    assert details == ["", "temperature 1.0", "variant 3"]

    MetricPrompts.objects.create(
        dataset=dataset, metric="ragas.faithfulness", version=4, texts={"claims": "List them."}
    )
    prompted = choose("ragas.faithfulness:prompts=4", mini, dataset).pin()
    assert plain_title(prompted, dataset.pk).details == "own prompts, version 4"
    assert plain_title(prompted).details == "own prompts, set 1"
