"""How often a threshold would block whole releases, if rows pass as the labelled ones did."""

import math
from dataclasses import dataclass

import numpy as np

from evalapp.stats.figure import Floats
from evalapp.stats.thresholds import Errors
from evalapp.stats.tolerance import DECIMALS

FALSE_BLOCKS = 0.05  # the highest bearable chance of blocking a release that is no worse
WORSE = 0.1  # in a worse release, this further share of the answers is bad


@dataclass(frozen=True)
class Release:
    rows: int
    share: int  # the percentage of its rows that should have to pass
    blocks_good: float  # the chance that this blocks a release as good as the labelled rows
    blocks_worse: float
    every_row_blocks_flawless: float  # the chance that "every row" blocks one with no bad answer


def forecast_release(
    errors: Errors, rows: int, rows_for_one: float = 1, highest_share: int = 100
) -> Release | None:
    """Finds the highest share of passing rows that a gate can ask of a release of this size.

    `rows_for_one` is the design effect of the labelled rows, where they share questions.
    """
    bad_passed, good_blocked = errors.bad_passed, errors.good_blocked
    if bad_passed.value is None or good_blocked.value is None:
        return None
    bad_seen, good_seen = bad_passed.n / rows_for_one, good_blocked.n / rows_for_one
    seen = bad_seen + good_seen
    good_passed = (1 - good_blocked.value) * good_seen
    passed = bad_passed.value * bad_seen + good_passed
    as_good = _chances_of_fewer(rows, passed, seen)
    share = max(
        percent
        for percent in range(highest_share + 1)
        if as_good[rows_needed(percent, rows)] <= FALSE_BLOCKS
    )
    # Each answer that turns bad passes at the bad answers' rate, in place of the good ones'.
    lost = min(WORSE * seen, good_seen) * (1 - good_blocked.value - bad_passed.value)
    worse = _chances_of_fewer(rows, min(seen, max(0, passed - lost)), seen)
    flawless = _chances_of_fewer(rows, good_passed, good_seen)
    must_pass = rows_needed(share, rows)
    return Release(
        rows=rows,
        share=share,
        blocks_good=float(as_good[must_pass]),
        blocks_worse=float(worse[must_pass]),
        every_row_blocks_flawless=float(flawless[rows]),
    )


def rows_needed(percent: float, rows: int) -> int:
    """The fewest of the rows that make up this percentage."""
    return math.ceil(round(percent * rows / 100, DECIMALS))


def _chances_of_fewer(rows: int, passed: float, seen: float) -> Floats:
    """At index k, the chance that fewer than k rows pass, given that `passed` of `seen` did.

    It is beta-binomial under Jeffreys's prior, since the labels tell the rate only roughly.
    """
    alpha, beta = passed + 0.5, seen - passed + 0.5
    count = np.arange(rows)
    # Each ratio is the chance of count + 1 passes over that of count passes.
    numerators = (rows - count) * (count + alpha)
    denominators = (count + 1) * (rows - count - 1 + beta)
    logs = np.concatenate([[0], (np.log(numerators) - np.log(denominators)).cumsum()])
    chances = np.exp(logs - logs.max())
    return np.concatenate([[0], chances.cumsum() / chances.sum()])
