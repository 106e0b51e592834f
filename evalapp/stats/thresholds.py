"""Counts a threshold's two errors, bad answers passed and good ones blocked, and chooses one.

A row passes if its score is at the threshold, or on its better side.
"""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from evalapp.stats.direction import Direction
from evalapp.stats.figure import Z_95, Figure, Floats, Ints, Mask, known, only, rate
from evalapp.stats.tolerance import DECIMALS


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


def passes(scores: Floats, threshold: float, direction: Direction) -> Mask:
    rounded = scores.round(DECIMALS)
    return rounded >= threshold if direction == Direction.HIGHER else rounded <= threshold


@dataclass(frozen=True)
class LabelledScores:
    """One pin's scores, beside what the labels say of the same rows."""

    questions: Ints
    scores: Floats
    bad: Floats  # 1 for a bad answer, and 0 for a good one
    direction: Direction = Direction.HIGHER

    @property
    def counted(self) -> Mask:
        return known(self.scores, self.bad)

    def among(self, rows: Mask) -> "LabelledScores":
        return replace(self, scores=only(rows, self.scores))

    def passes(self, threshold: float) -> Mask:
        return passes(self.scores, threshold, self.direction)

    def errors_at(self, threshold: float) -> Errors:
        passed, counted = self.passes(threshold), self.counted
        bad, good = counted & (self.bad == 1), counted & (self.bad == 0)
        return Errors(
            threshold,
            bad_passed=rate(self.questions, passed, bad, "no bad answer has a usable score"),
            good_blocked=rate(self.questions, ~passed, good, "no good answer has a usable score"),
        )

    def thresholds(self) -> list[float]:
        """Each two-decimal threshold that just passes some row, the most lenient first."""
        sign = self.direction.sign
        hundredths = np.floor((sign * self.scores[self.counted] * 100).round(DECIMALS - 2))
        # Adding 0.0 turns a negative zero into a plain one.
        return [sign * float(step) / 100 + 0.0 for step in np.unique(hundredths)]

    def shares_blocked(self, thresholds: list[float], kind: int) -> list[float]:
        """The share of the bad (kind 1) or good (kind 0) answers that each threshold blocks."""
        sign = self.direction.sign
        scores = self.scores[self.counted & (self.bad == kind)].round(DECIMALS)
        blocked = np.searchsorted(np.sort(sign * scores), sign * np.array(thresholds))
        return [count / len(scores) for count in blocked.tolist()]

    def curve(self) -> list[Errors]:
        return [self.errors_at(threshold) for threshold in self.thresholds()]


def recommend(curve: list[Errors], error: Error, tolerance: float) -> Errors | None:
    """Of the thresholds that keep this error within the tolerance, the best for the other error.

    It is the upper end of the error's interval that must be within the tolerance.
    """
    bearable = []
    for errors in curve:
        interval = errors.of(error).interval
        if interval and interval[1] <= tolerance:
            bearable.append(errors)
    if not bearable:
        return None
    return bearable[0] if error == Error.BAD_PASSED else bearable[-1]


def fewest_rows_for(tolerance: float) -> int:
    """The fewest rows without an error that bring Wilson's upper bound down to the tolerance."""
    return math.ceil(Z_95**2 * (1 - tolerance) / tolerance)
