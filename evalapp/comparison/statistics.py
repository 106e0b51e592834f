"""Scores against the oracle. A figure that is undefined is None."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import correlation, fmean

DECIMALS = 9  # Ragas gives a perfect precision as 0.9999999999


@dataclass(frozen=True)
class Versus:
    n: int
    bias: float | None
    mae: float | None
    pearson: float | None
    spearman: float | None


def mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def difference(one: float, other: float) -> float:
    """Exactly 0 for values that are equal at nine decimals."""
    return one - other if round(one - other, DECIMALS) else 0.0


def versus(pairs: Sequence[tuple[float, float]]) -> Versus:
    """From a score and its oracle for each row."""
    gaps = [difference(score, oracle) for score, oracle in pairs]
    scores, oracles = ([round(pair[side], DECIMALS) for pair in pairs] for side in (0, 1))
    return Versus(
        n=len(pairs),
        bias=mean(gaps),
        mae=mean([abs(gap) for gap in gaps]),
        pearson=_pearson(scores, oracles),
        spearman=_pearson(_ranks(scores), _ranks(oracles)),
    )


def _pearson(one: Sequence[float], other: Sequence[float]) -> float | None:
    if len(set(one)) < 2 or len(set(other)) < 2:
        return None
    return max(-1.0, min(1.0, correlation(one, other)))


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share the mean of their ranks."""
    rank_of, below = {}, 0
    for value, equals in groupby(sorted(values)):
        count = len(list(equals))
        rank_of[value] = below + (count + 1) / 2
        below += count
    return [rank_of[value] for value in values]
