"""Why a score differs from the oracle. A part that cannot be known is None, never a guess."""

from dataclasses import dataclass

from evalapp.stats.tolerance import difference
from labeling.oracle.formulas import Settled, supported_share
from labeling.oracle.steps import Verdict
from labeling.oracle.tally import NOT_SUPPORTED


@dataclass(frozen=True)
class Gap:
    definition: float | None = None
    verdict: float | None = None
    extraction: float | None = None


def split(oracle: float, defined: float | None, gold: float | None, value: float) -> Gap:
    """From the oracle, the labels under the pin's formula, the gold run and the score."""

    def step(after: float | None, before: float | None) -> float | None:
        return None if after is None or before is None else difference(after, before)

    return Gap(step(defined, oracle), step(gold, defined), step(value, gold))


def faithfulness_by_formula(verdicts: Settled, unsupported_passes: bool) -> float | None:
    if not unsupported_passes:
        return supported_share(verdicts)
    if NOT_SUPPORTED in verdicts:  # it passes if unsupported and fails if contradicted
        return None
    return supported_share([Verdict.SUPPORTED if v == Verdict.UNSUPPORTED else v for v in verdicts])


def correctness_by_formula(
    in_reference: Settled, in_answer: Settled, mode: str = "f1", beta: float = 1.0
) -> float:
    """As Ragas does it: the answer's claims are the hits of recall too."""
    hits = in_reference.count(Verdict.SUPPORTED)
    if not hits:
        return 0.0
    wrong, missed = (
        sum(verdict not in (Verdict.SUPPORTED, Verdict.NOT_A_CLAIM) for verdict in verdicts)
        for verdicts in (in_reference, in_answer)
    )
    if mode != "f1":  # its guard against dividing by 0 decides how a half is rounded
        return _rounded(hits / (hits + (wrong if mode == "precision" else missed) + 1e-8))
    precision, recall = hits / (hits + wrong), hits / (hits + missed)
    return _rounded((1 + beta**2) * (precision * recall) / (beta**2 * precision + recall))


def _rounded(score: float) -> float:
    return round(score * 100) / 100  # as NumPy does, which differs from round(score, 2)
