"""The formula of each oracle.

A value that cannot be known is None, because a stand-in 0 or 1 would count as a finding.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from statistics import fmean, median

from labeling.oracle.steps import Verdict
from labeling.oracle.tally import Tally

Settled = Sequence[str | None]  # a verdict for each claim or chunk; None while it is disputed
_RATED = "rated:"


class Oracle(StrEnum):
    FAITHFULNESS = "faithfulness"
    CONTEXT_PRECISION = "context_precision"
    CONTEXT_RECALL = "context_recall"
    FACTUAL_CORRECTNESS = "factual_correctness"
    RATING = "rating"
    NOISE_RESISTANCE = "noise_resistance"
    TURN_RELEVANCY = "turn_relevancy"
    GOAL_REACHED = "goal_reached"
    TOOL_CHOICE = "tool_choice"
    TOOL_ARGUMENTS = "tool_arguments"
    TOOL_CALLS = "tool_calls"


def supported_share(verdicts: Settled) -> float | None:
    """Faithfulness for the answer's claims, and context recall for the reference's."""
    claims = [verdict for verdict in verdicts if verdict != Verdict.NOT_A_CLAIM]
    if not claims or None in claims:
        return None
    return claims.count(Verdict.SUPPORTED) / len(claims)


def supported_range(verdicts: Settled) -> tuple[float, float] | None:
    """The lowest and the highest share that settling the open disputes could give."""
    low = supported_share([verdict or Verdict.UNSUPPORTED for verdict in verdicts])
    high = supported_share([verdict or Verdict.SUPPORTED for verdict in verdicts])
    return None if low is None or high is None else (low, high)


def context_precision(verdicts: Settled) -> float | None:
    """The mean of the precision at the rank of each relevant chunk."""
    if not verdicts or None in verdicts:
        return None
    ranks = [rank for rank, verdict in enumerate(verdicts, 1) if verdict == "relevant"]
    return fmean(hits / rank for hits, rank in enumerate(ranks, 1)) if ranks else 0.0


def factual_correctness(in_reference: Settled, in_answer: Settled) -> float | None:
    """The F1 score of the answer's claims against the reference's."""
    precision, recall = supported_share(in_reference), supported_share(in_answer)
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def noise_resistance(support: Settled, in_reference: Settled) -> float | None:
    """1 less the share of the answer's claims that the chunks support and the reference lacks."""
    if not in_reference:  # The row has no reference.
        return None
    pairs = zip(support, in_reference, strict=True)
    claims = [verdicts for verdicts in pairs if Verdict.NOT_A_CLAIM not in verdicts]
    if not claims or any(None in verdicts for verdicts in claims):
        return None
    misled = sum(
        in_chunks == Verdict.SUPPORTED and found != Verdict.SUPPORTED for in_chunks, found in claims
    )
    return 1 - misled / len(claims)


def value_of_verdict(values: Mapping[str, float], verdicts: Settled) -> float | None:
    """For a step about the whole row. A verdict that has no value gives no oracle."""
    return values.get(verdicts[0] or "") if verdicts else None


def good_share(good_verdict: str, tallies: Sequence[Tally]) -> float | None:
    """The share of the claims or chunks with the good verdict. For a whole row it is 1 or 0."""
    verdicts = [tally.settled for tally in tallies if tally.settled != Verdict.NOT_A_CLAIM]
    if not verdicts or None in verdicts:
        return None
    return verdicts.count(good_verdict) / len(verdicts)


def rating(tallies: Sequence[Tally]) -> float | None:
    """The median of the marks from 1 to 5, scaled to 0..1. Over claims or chunks, its mean."""
    if not tallies or any(tally.missing for tally in tallies):
        return None
    return (fmean(map(median_mark, tallies)) - 1) / 4


def median_mark(tally: Tally) -> float:
    marks = [tally.decision] if tally.decision else tally.verdicts
    return median(map(int, marks))


def rated(metric: str) -> str:
    """The name under which imported ratings are kept, apart from every oracle made of labels."""
    return _RATED + metric


def is_rated(oracle: str) -> bool:
    return oracle.startswith(_RATED)


def oracle_title(oracle: str) -> str:
    title = oracle.removeprefix(_RATED).replace("_", " ").capitalize()
    return f"{title}, as rated" if is_rated(oracle) else title
