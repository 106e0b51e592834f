"""A seeded percentile bootstrap. It resamples questions, since answers to one go together.

A resample is a weight for each row, so one formula gives the figure and all its resamples.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from evalapp.stats.figure import Figure, Floats, Ints, Z
from evalapp.stats.tolerance import DECIMALS

RESAMPLES = 1000
FEWEST = 5  # questions; the resamples of fewer say nothing
_BLOCK = 200_000  # weights at a time, which keeps them in the processor's cache

# From weights or sums, a line for each resample, to a line of figures for each.
Statistic = Callable[[Floats], Floats]


def of_weights(questions: Ints, statistic: Statistic) -> Floats:
    """The statistic's first line is that of the rows as they are. The rest are resamples."""
    codes = np.unique(questions, return_inverse=True)[1]
    return _lines(int(codes.max()) + 1, lambda counts: statistic(counts.take(codes, axis=1)))


def of_sums(questions: Ints, columns: Sequence[Floats], statistic: Statistic) -> Floats:
    """Likewise, and much faster, for a statistic of the columns' sums."""
    codes = np.unique(questions, return_inverse=True)[1]
    totals = np.stack([np.bincount(codes, column) for column in columns], axis=1)
    return of_totals(totals.astype(float), statistic)


def of_totals(totals: Floats, statistic: Statistic) -> Floats:
    """Likewise, from a line of sums for each question."""
    return _lines(len(totals), lambda counts: statistic(counts @ totals))


def without_intervals(rows: int) -> Ints:
    """Stands in for the questions where only values are wanted. One question has no resamples."""
    return np.zeros(rows, int)


def figure(line: Floats, questions: Ints, why: str = "no rows", units: int = 0) -> Figure:
    """From one figure's value and resamples, and the questions of the rows behind it.

    `units` is the number of questions that decide its precision, where that is not all of them.
    """
    value, resamples, n = float(line[0]), line[1:][~np.isnan(line[1:])], len(questions)
    if np.isnan(value):
        return Figure(None, n, why=why)
    if (units := units or len(np.unique(questions))) < FEWEST:
        return Figure(value, n, why=f"no interval under {FEWEST} questions")
    if len(resamples) < RESAMPLES / 2:
        return Figure(value, n, why="too few rows differ for an interval")
    # Rounded, or the last bit of a sum would decide whether an interval holds 0.
    tails = [_tail(units), 1 - _tail(units)]
    low, high = np.quantile(resamples, tails, method="weibull").round(DECIMALS) + 0.0
    return Figure(value, n, (float(low), float(high)))


def means(
    questions: Ints, *columns: Floats, why: str = "no rows", weights: Floats | None = None
) -> list[Figure]:
    """The mean of each column over the rows where it is known.

    `weights` has a value for each row, or a line of them for each column.
    """
    weighing = np.where(np.isnan(columns), 0.0, 1.0 if weights is None else weights)
    present = weighing > 0
    used = present.any(axis=0)
    if not used.any():
        return [Figure(None, 0, why=why) for _ in columns]
    sums = [*(np.nan_to_num(columns) * weighing)[:, used], *weighing[:, used]]
    half = len(columns)
    lines = of_sums(questions[used], sums, lambda found: found[:, :half] / found[:, half:])
    return [figure(line, questions[has], why) for line, has in zip(lines.T, present, strict=True)]


def student(free: float) -> float:
    """Student's t in place of Z, by its series in the degrees of freedom."""
    return Z + (Z**3 + Z) / (4 * free) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * free**2)


def _tail(questions: int) -> float:
    """A little under 2.5%: resamples are too narrow, by as much as a normal is beside a t."""
    free = questions - 1
    return NormalDist().cdf(-student(free) * math.sqrt(questions / free))


def _lines(questions: int, statistic: Statistic) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # undefined is NaN
        blocks = _counts(questions)
        return np.concatenate([statistic(counts.astype(float)) for counts in blocks])


@lru_cache(maxsize=1)  # most figures rest on the same number of questions as the one before
def _counts(questions: int) -> list[Ints]:
    """How often each resample holds each question."""
    blocks: list[Ints] = [np.ones((1, questions), np.uint8)]
    generator, at_once = np.random.default_rng(0), max(1, _BLOCK // questions)
    for done in range(0, RESAMPLES if questions >= FEWEST else 0, at_once):
        lines = min(at_once, RESAMPLES - done)
        drawn = generator.integers(questions, size=(lines, questions))
        drawn += np.arange(lines)[:, None] * questions
        counts = np.bincount(drawn.ravel(), minlength=drawn.size)
        blocks.append(counts.reshape(lines, questions).astype(np.uint8))
    return blocks
