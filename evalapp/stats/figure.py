"""A number with its n and its 95% interval, and the intervals of rates."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Z = NormalDist().inv_cdf(0.975)
ENOUGH_ROWS = 30  # for a finding


@dataclass(frozen=True)
class Figure:
    value: float | None
    n: int
    interval: tuple[float, float] | None = None
    count: int | None = None  # of a rate
    why: str = ""  # the value, or else the interval, is undefined

    def is_above(self, bar: float = 0) -> bool:
        return self.interval is not None and self.interval[0] > bar

    def is_below(self, bar: float = 0) -> bool:
        return self.interval is not None and self.interval[1] < bar

    def side_of(self, bar: float) -> int:
        """0 while the interval allows either answer."""
        return self.is_above(bar) - self.is_below(bar)

    @property
    def sign(self) -> int:
        return self.side_of(0)


def wilson(count: float, n: float) -> tuple[float, float]:
    centre = (count + Z**2 / 2) / (n + Z**2)
    half = Z * math.sqrt(count * (n - count) / n + Z**2 / 4) / (n + Z**2)
    return centre - half if count else 0.0, centre + half if count < n else 1.0


def unmet_share(n: int) -> float:
    """The largest share that some kind of row may have, though a sample of n holds none of it."""
    return wilson(0, n)[1]


def rate(questions: Ints, hits: Mask, among: Mask, why: str = "no rows") -> Figure:
    """Its interval allows for rows that share a question, and so tend to go the same way."""
    if not among.any():
        return Figure(None, 0, why=why)
    count, n = int(hits[among].sum()), int(among.sum())
    rows_for_one = design_effect(questions[among], hits[among])
    return Figure(count / n, n, wilson(count / rows_for_one, n / rows_for_one), count)


def design_effect(questions: Ints, hits: Mask) -> float:
    """How many of these rows say as much about a rate as one independent row would."""
    rows_of_question, hits_of_question = np.bincount(questions), np.bincount(questions, hits)
    if rows_of_question.max() == 1:
        return 1.0
    share = float(hits.mean())
    variance = float(np.square(hits_of_question - share * rows_of_question).sum())
    variance_if_independent = len(hits) * share * (1 - share)
    # A few hits cannot show how far a question's rows go together. So one more unit of variance
    # is counted as if they always did, and with no hit at all that decides.
    if_always_together = float(np.square(rows_of_question).sum()) / len(hits)
    return max(1.0, (variance + if_always_together) / (variance_if_independent + 1))


def rate_of(count: int, n: int, why: str = "no rows") -> Figure:
    """Of rows that are independent of each other."""
    return Figure(count / n, n, wilson(count, n), count) if n else Figure(None, 0, why=why)


def rate_difference(one: Figure, other: Figure) -> Figure:
    """Of rates on different rows, by Newcombe's joining of their Wilson intervals."""
    if one.value is None or other.value is None or not (one.interval and other.interval):
        return Figure(None, one.n + other.n, why=one.why or other.why)
    value = one.value - other.value
    down = math.hypot(one.value - one.interval[0], other.interval[1] - other.value)
    up = math.hypot(one.interval[1] - one.value, other.value - other.interval[0])
    return Figure(value, one.n + other.n, (value - down, value + up))


def known(*columns: Floats) -> Mask:
    return np.asarray(~np.isnan(columns).any(axis=0))


def only(where: Mask, values: Floats) -> Floats:
    return np.where(where, values, np.nan)
