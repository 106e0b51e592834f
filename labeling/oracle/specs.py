"""The built-in oracles: which labels make each one, and which scores are compared with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from labeling.oracle import formulas
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import STEPS, Step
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


ORACLES: dict[str, OracleSpec] = {
    Oracle.FAITHFULNESS: OracleSpec(
        steps=(Step.SUPPORT,),
        value=_from_verdicts(formulas.supported_share),
        metric_names=(
            "faithfulness",
            "faithfulness_with_hhem",
            "hallucination",
            "no_hallucination",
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
}


def oracle_of_metric(metric_name: str) -> str | None:
    for oracle, spec in ORACLES.items():
        if metric_name in spec.metric_names:
            return oracle
    return None


def oracle_of_step(step: Step) -> str:
    return next(oracle for oracle, spec in ORACLES.items() if step in spec.steps)


def itemised_steps(oracle: str) -> tuple[Step, ...]:
    """The oracle's steps that are asked of each claim or chunk. Imported ratings have none."""
    steps = ORACLES[oracle].steps if oracle in ORACLES else ()
    return tuple(step for step in steps if not STEPS[step].is_about_row)
