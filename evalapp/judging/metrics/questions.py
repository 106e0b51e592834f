"""The questions that a lead can ask of their rows, in plain words, and the metrics for each."""

from dataclasses import dataclass

from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.metrics.specs import parse_spec
from labeling.oracle.catalogue import BUILT_IN
from labeling.oracle.formulas import Oracle


@dataclass(frozen=True)
class Question:
    key: str  # the name of the oracle that asks the same, or else of the metric
    text: str
    specs: tuple[str, ...]
    # If any fields are named here, it is offered only where a row has one of them.
    offered_with: tuple[str, ...] = ()

    @property
    def metrics(self) -> list[Metric]:
        return [parse_spec(spec)[0] for spec in self.specs]


_QUESTIONS = (
    Question(
        Oracle.FAITHFULNESS.value,
        "Is the answer faithful to its sources?",
        # By default DeepEval passes a claim that the sources say nothing of, and people do not.
        ("ragas.faithfulness", "deepeval.faithfulness:penalize_ambiguous_claims=true"),
    ),
    Question(
        "answer_relevancy",
        "Does the answer address the question?",
        ("ragas.answer_relevancy", "deepeval.answer_relevancy"),
    ),
    Question(
        Oracle.FACTUAL_CORRECTNESS.value,
        "Does the answer agree with the correct one?",
        ("ragas.factual_correctness",),
    ),
    Question(
        "contextual_relevancy",
        "Are the sources relevant to the question?",
        ("deepeval.contextual_relevancy",),
    ),
    Question(
        Oracle.CONTEXT_RECALL.value,
        "Do the sources hold all that the correct answer needs?",
        ("ragas.context_recall", "deepeval.contextual_recall"),
    ),
    Question(
        Oracle.CONTEXT_PRECISION.value,
        "Do the useful sources come first?",
        ("ragas.context_precision", "deepeval.contextual_precision"),
    ),
    Question(
        Oracle.TURN_RELEVANCY.value,
        "Does the answer address what the user just said?",
        ("deepeval.turn_relevancy",),
        offered_with=("earlier_turns",),
    ),
    Question(
        Oracle.TOOL_CHOICE.value,
        "Were the right tools called?",
        ("deepeval.tool_correctness",),
        offered_with=("expected_calls",),
    ),
    Question(
        Oracle.TOOL_CALLS.value,
        "Were the right tools called, with the right arguments?",
        (
            "ragas.tool_call_accuracy",
            "ragas.tool_call_f1",
            "deepeval.tool_correctness:evaluation_params=input_parameters",
        ),
        offered_with=("expected_arguments",),
    ),
    Question(
        Oracle.TOOL_ARGUMENTS.value,
        "Do the tools' arguments fit the question?",
        ("deepeval.argument_correctness",),
        offered_with=("tool_calls",),
    ),
    Question(
        Oracle.GOAL_REACHED.value,
        "Has the user reached their goal?",
        ("ragas.agent_goal_accuracy_without_reference",),
        offered_with=("earlier_turns", "tool_calls"),
    ),
)
QUESTIONS = {question.key: question for question in _QUESTIONS}

# Scoring does not offer these. Their metrics need more from the lead, or cost many calls.
_OTHER_QUESTIONS = {
    Oracle.NOISE_RESISTANCE.value: "Does the answer avoid being misled by its sources?",
    Oracle.RATING.value: "Is the answer good?",
    "g_eval": "Does the answer meet your own criteria?",
    "ragas": "How good is the row, over five Ragas metrics?",
}


def plain_question(name: str) -> str:
    """The question of an oracle or a metric, also after a prefix such as `rated:`."""
    bare_name = name.partition(":")[2] or name
    key = BUILT_IN.oracle_of_metric(bare_name) or bare_name
    if key in QUESTIONS:
        return QUESTIONS[key].text
    return _OTHER_QUESTIONS.get(key, f"How does the answer do on {key.replace('_', ' ')}?")
