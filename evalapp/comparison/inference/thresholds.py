"""The two errors of a threshold. A row passes with a score at or above it."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from evalapp.comparison.inference.figures import Figure, Floats, Mask, Z, known, rate
from evalapp.comparison.statistics import DECIMALS


class Error(StrEnum):
    BAD_PASSED = "bad_passed"
    GOOD_BLOCKED = "good_blocked"

    @property
    def among(self) -> str:
        return "bad answers" if self == Error.BAD_PASSED else "good answers"

    @property
    def words(self) -> str:
        return f"{self.among} {self.partition('_')[2]}"


@dataclass(frozen=True)
class Errors:
    threshold: float
    bad_passed: Figure
    good_blocked: Figure

    def of(self, error: Error) -> Figure:
        return self.bad_passed if error == Error.BAD_PASSED else self.good_blocked


def passes(scores: Floats, threshold: float) -> Mask:
    return scores.round(DECIMALS) >= threshold


def errors_at(scores: Floats, bad: Floats, threshold: float) -> Errors:
    """`bad` is 1 for a bad answer and 0 for a good one."""
    passed, both = passes(scores, threshold), known(scores, bad)
    return Errors(
        threshold,
        rate(passed, both & (bad == 1), "no bad answer has a usable score"),
        rate(~passed, both & (bad == 0), "no good answer has a usable score"),
    )


def curve(scores: Floats, bad: Floats) -> list[Errors]:
    """At each threshold of two decimals above which one more row would be blocked."""
    hundredths = np.floor((scores[known(scores, bad)] * 100).round(DECIMALS - 2))
    return [errors_at(scores, bad, float(one) / 100) for one in np.unique(hundredths)]


def recommend(errors: list[Errors], error: Error, tolerance: float) -> Errors | None:
    """Of the thresholds whose upper bound on this error is bearable, the best for the other."""
    holding = [at for at in errors if (ends := at.of(error).interval) and ends[1] <= tolerance]
    return holding[0 if error == Error.BAD_PASSED else -1] if holding else None


def rows_to_show(tolerance: float) -> int:
    """The fewest rows that bring the upper bound down to the tolerance, with not one error."""
    return math.ceil(Z**2 * (1 - tolerance) / tolerance)
