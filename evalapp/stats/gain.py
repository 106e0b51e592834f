"""The gain in balanced accuracy from one judge to another, on the same labelled items.

An item is a claim or an answer. For each item, a judge's `passes` holds 1 if the judge passed it,
0 if the judge failed it, and NaN if the judge gave no usable verdict.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evalapp.stats.bootstrap import student_t
from evalapp.stats.figure import Floats, Ints, Mask, known
from evalapp.stats.resampling.groups import renumbered
from evalapp.stats.tolerance import DECIMALS

_CHANCE_OF_A_MISS = 0.05  # of the interval at a first look


@dataclass(frozen=True)
class Gain:
    counted: Mask  # the items behind these figures
    before: float
    after: float
    interval: tuple[float, float]
    fixed: int
    broken: int

    @property
    def change(self) -> float:
        return round(self.after - self.before, DECIMALS)


def is_right(bad: Mask, passes: Floats) -> Mask:
    """An item without a usable verdict is never right."""
    return np.asarray(passes == np.where(bad, 0, 1))


def balanced_accuracy(bad: Mask, right: Mask) -> float | None:
    """The mean of two shares: of the bad items that are right, and of the good ones."""
    if bad.all() or not bad.any():
        return None
    return float(right[bad].mean() + right[~bad].mean()) / 2


def confidence_at(look: int) -> float:
    """Each look at the same labels is one more chance of luck, so Bonferroni's rule applies."""
    return 1 - _CHANCE_OF_A_MISS / look


def gain(questions: Ints, bad: Mask, before: Floats, after: Floats, look: int = 1) -> Gain | None:
    """None if the judges have too few verdicts to tell.

    Counting a missing verdict as wrong flatters the second judge if the first one failed. Leaving
    it out flatters the second judge if it failed on the hard items. So the smaller gain counts,
    unless only the smaller one is beyond doubt: a gain has to be shown in both ways.
    """
    right_before, right_after = is_right(bad, before), is_right(bad, after)

    def gain_on(counted: Mask) -> Gain | None:
        first = balanced_accuracy(bad[counted], right_before[counted])
        second = balanced_accuracy(bad[counted], right_after[counted])
        if first is None or second is None:
            return None
        changes = right_after[counted].astype(float) - right_before[counted]
        low, high = _interval(questions[counted], bad[counted], changes, look)
        interval = min(low, second - first), max(high, second - first)
        fixed, broken = int((changes > 0).sum()), int((changes < 0).sum())
        return Gain(counted, first, second, interval, fixed, broken)

    as_wrong, left_out = gain_on(np.ones(len(bad), bool)), gain_on(known(before, after))
    if as_wrong and left_out:
        return min(as_wrong, left_out, key=lambda found: (found.interval[0] > 0, found.change))
    # Without verdicts in common a loss can still be seen, but a gain cannot be trusted.
    return as_wrong if as_wrong and as_wrong.change < 0 else None


def best_cut(merits: Floats, bad: Mask, default: float) -> float:
    """The merit from which items pass with the best balanced accuracy. A higher merit is better.

    It lies halfway between two merits. Of equally good cuts, it is the nearest to the default.
    """
    levels = np.unique(merits[known(merits)])
    cuts = [default, *map(float, (levels[:-1] + levels[1:]) / 2)]

    def rank(cut: float) -> tuple[float, float]:
        passes = np.where(known(merits), merits >= cut, np.nan)
        accuracy = balanced_accuracy(bad, is_right(bad, passes)) or 0
        return round(accuracy, DECIMALS), -abs(cut - default)

    return max(cuts, key=rank)


def _interval(questions: Ints, bad: Mask, changes: Floats, look: int) -> tuple[float, float]:
    """Bonett and Price's interval for paired proportions, with questions as the units.

    `changes` is 1 for a fixed item, -1 for a broken one, and else 0. To the bad and to the good
    items, the method adds one that is fixed and one that is broken. Without them, a few fixes and
    no break would seem to have almost no spread. A bootstrap has that same fault.
    """
    codes = renumbered(questions)
    centre = variance = 0.0
    deviations = np.zeros(codes.max() + 1)  # each question's part in the error of the centre
    units = math.inf  # how many questions of equal size the rarer kind of item amounts to
    for kind in (bad, ~bad):
        sizes = np.bincount(codes, kind)
        sums = np.bincount(codes, changes * kind)
        total = sizes.sum() + 2
        mean = sums.sum() / total
        centre += mean / 2
        deviations += (sums - mean * sizes) / total / 2
        variance += ((1 - mean) ** 2 + (1 + mean) ** 2) / (2 * total) ** 2  # of the two added
        units = min(units, sizes.sum() ** 2 / np.square(sizes).sum())
    # The spread among a few questions is too small and is uncertain, so Student's t is needed.
    units = max(units, 2)
    variance = (variance + np.square(deviations).sum()) * units / (units - 1)
    z = NormalDist().inv_cdf((1 + confidence_at(look)) / 2)
    reach = student_t(units - 1, z) * math.sqrt(variance)
    return max(-1.0, float(centre - reach)), min(1.0, float(centre + reach))
