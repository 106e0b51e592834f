"""The built-in oracles: which labels make each one, and which scores are compared with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from labeling.oracle import formulas
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Step
from labeling.oracle.tally import Tally


@dataclass(frozen=True)
class OracleSpec:
    steps: tuple[str, ...]
    # Takes the row's tallies, as one list for each of the steps.
    value: Callable[..., float | None]
    # An imported score of one of these metrics is compared with this oracle.
    metric_names: tuple[str, ...]
    # Completes "A bad answer is", for a dataset whose lead has set no rule.
    # Saved thresholds store these words, so they must never be reworded.
    bad_answer: str
    # An answer with a lower value is bad, unless the lead has set another bar.
    good_from: float = 1


def _from_verdicts(formula: Callable[..., float | None]) -> Callable[..., float | None]:
    """Wraps a formula that takes each step's settled verdicts, so that it takes their tallies."""

    def value(*tallies_of_steps: Sequence[Tally]) -> float | None:
        return formula(*([tally.settled for tally in tallies] for tallies in tallies_of_steps))

    return value


def _by_verdict(**values: float) -> Callable[..., float | None]:
    return _from_verdicts(partial(formulas.value_of_verdict, values))


ORACLES: dict[str, OracleSpec] = {
    Oracle.FAITHFULNESS: OracleSpec(
        steps=(Step.SUPPORT,),
        value=_from_verdicts(formulas.supported_share),
        metric_names=(
            "faithfulness",
            "faithfulness_with_hhem",
            "hallucination",
            "no_hallucination",
            "turn_faithfulness",
            "response_groundedness",
            "nv_response_groundedness",
        ),
        bad_answer="one with a claim that is not supported",
    ),
    Oracle.CONTEXT_PRECISION: OracleSpec(
        steps=(Step.RELEVANCE,),
        value=_from_verdicts(formulas.context_precision),
        metric_names=("context_precision", "contextual_precision", "context_utilization"),
        bad_answer="one whose relevant chunks are missing or do not all come first",
    ),
    Oracle.CONTEXT_RECALL: OracleSpec(
        steps=(Step.RECALL,),
        value=_from_verdicts(formulas.supported_share),
        metric_names=("context_recall", "contextual_recall"),
        bad_answer="one whose chunks do not support every claim of the reference",
    ),
    Oracle.FACTUAL_CORRECTNESS: OracleSpec(
        steps=(Step.IN_REFERENCE, Step.IN_ANSWER),
        value=_from_verdicts(formulas.factual_correctness),
        metric_names=("factual_correctness",),
        bad_answer="one that adds to the reference, or leaves out a part of it",
    ),
    Oracle.RATING: OracleSpec(
        steps=(Step.RATING,),
        value=formulas.rating,
        metric_names=("rating",),
        bad_answer="one that is rated under 4 of 5",
        good_from=0.75,  # This is 4 of 5, which the labelling page calls "Good".
    ),
    Oracle.NOISE_RESISTANCE: OracleSpec(
        steps=(Step.SUPPORT, Step.IN_REFERENCE),
        value=_from_verdicts(formulas.noise_resistance),
        metric_names=("noise_sensitivity", "noise_sensitivity_relevant"),
        bad_answer="one with a claim that the chunks support and the reference does not hold",
    ),
    Oracle.TURN_RELEVANCY: OracleSpec(
        steps=(Step.ADDRESSES,),
        value=_by_verdict(yes=1.0, no=0.0),
        metric_names=("turn_relevancy",),
        bad_answer="one that does not address what the user said",
    ),
    Oracle.GOAL_REACHED: OracleSpec(
        steps=(Step.GOAL,),
        value=_by_verdict(yes=1.0, no=0.0),
        metric_names=(
            "agent_goal_accuracy",
            "agent_goal_accuracy_with_reference",
            "agent_goal_accuracy_without_reference",
        ),
        bad_answer="one with which the user has not reached their goal",
    ),
    Oracle.TOOL_CALLS: OracleSpec(
        steps=(Step.TOOL_USE,),
        value=_by_verdict(right_calls=1.0, wrong_tools=0.0, wrong_arguments=0.0),
        metric_names=("tool_call_accuracy", "tool_call_f1"),
        bad_answer="one with a wrong or missing tool call, or with wrong arguments",
    ),
    Oracle.TOOL_CHOICE: OracleSpec(
        steps=(Step.TOOL_USE,),
        value=_by_verdict(right_calls=1.0, wrong_tools=0.0, wrong_arguments=1.0),
        metric_names=("tool_correctness",),
        bad_answer="one for which a wrong tool was called, or a needed one was not",
    ),
    Oracle.TOOL_ARGUMENTS: OracleSpec(
        steps=(Step.TOOL_USE,),
        # Where a tool is wrong, people have said nothing about the arguments.
        value=_by_verdict(right_calls=1.0, wrong_arguments=0.0),
        metric_names=("argument_correctness",),
        bad_answer="one for which the right tools were called with wrong arguments",
    ),
}
