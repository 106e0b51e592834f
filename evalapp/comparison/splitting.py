"""Gathers what the split of a gap takes: the labels under a pin's formula, and its gold run."""

from collections.abc import Collection
from typing import NamedTuple

from evalapp.comparison.gap import Gap, correctness_by_formula, faithfulness_by_formula, split
from evalapp.judging.gold import claims_digest, gold_claims
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from labeling.annotation.ledger import Ledger
from labeling.oracle.formulas import Oracle, Settled
from labeling.oracle.steps import Step


class Gold(NamedTuple):
    score_id: int
    value: float | None
    outcome: str
    claims: str  # their digest
    is_stale: bool = False  # the row's claims have changed since

    def beside(self, ledger: Ledger, pin: Pin) -> "Gold":
        claims = gold_claims(ledger, pin)
        return self._replace(is_stale=claims is None or claims_digest(claims) != self.claims)


def needs_ledgers(pin: Pin, gold: Collection[int], scored: Collection[int]) -> Collection[int]:
    """The rows of which the summary of the labels is not enough."""
    return scored if pin.metric and pin.metric.oracle == Oracle.FACTUAL_CORRECTNESS else gold


def defined(pin: Pin, oracle: float, verdicts: Settled, ledger: Ledger | None) -> float | None:
    """What the pin would give if its judge agreed with every label."""
    assert pin.metric
    value: float | None = oracle
    if pin.metric.oracle == Oracle.FAITHFULNESS:
        value = faithfulness_by_formula(verdicts, pin.unsupported_passes)
    elif pin.metric.oracle == Oracle.FACTUAL_CORRECTNESS and ledger:
        in_reference, in_answer = (
            [ledger.tally(item).settled for item in ledger.items(step)]
            for step in (Step.IN_REFERENCE, Step.IN_ANSWER)
        )
        options = {name: pin.options[name] for name in ("mode", "beta") if name in pin.options}
        value = correctness_by_formula(in_reference, in_answer, **options)
    return float(value == 1) if value is not None and pin.options.get("strict_mode") else value


def gap(pin: Pin, oracle: float, by_formula: float | None, gold: Gold | None, value: float) -> Gap:
    if pin.split == Split.CHUNKS:  # nothing is extracted, so the score is its own gold run
        return split(oracle, by_formula, value, value)
    is_usable = gold and gold.outcome == Outcome.SCORED and not gold.is_stale
    return split(oracle, by_formula, gold.value if gold and is_usable else None, value)
