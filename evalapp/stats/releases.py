"""What a threshold would do to whole releases, whose rows pass as the labelled ones did."""

import math
from dataclasses import dataclass

import numpy as np

from evalapp.stats.figure import Floats
from evalapp.stats.thresholds import Errors

FALSE_BLOCKS = 0.05
WORSE = 0.1  # of a worse release's answers, this share more is bad


@dataclass(frozen=True)
class Release:
    rows: int
    share: int  # the percentage of its rows that should have to pass
    blocks_good: float  # how often that blocks a release as good as the labelled rows
    blocks_worse: float
    every_row_blocks_flawless: float  # how often "every row" blocks one without a bad answer


def release(
    errors: Errors, rows: int, rows_for_one: float = 1, highest_share: int = 100
) -> Release | None:
    """`rows_for_one` is the design effect of the labelled rows, where they share questions."""
    bad, good = errors.bad_passed, errors.good_blocked
    if bad.value is None or good.value is None:
        return None
    bad_seen, good_seen = bad.n / rows_for_one, good.n / rows_for_one
    passed_good = (1 - good.value) * good_seen
    seen, passed = bad_seen + good_seen, bad.value * bad_seen + passed_good
    as_good = _fewer_than(rows, passed, seen)
    share = max(
        percent
        for percent in range(highest_share + 1)
        if as_good[needed(percent, rows)] <= FALSE_BLOCKS
    )
    # Each answer that turns bad passes at the bad answers' rate, in place of the good ones'.
    lost = min(WORSE * seen, good_seen) * (1 - good.value - bad.value)
    worse = _fewer_than(rows, min(seen, max(0, passed - lost)), seen)
    flawless = _fewer_than(rows, passed_good, good_seen)
    at = needed(share, rows)
    return Release(rows, share, float(as_good[at]), float(worse[at]), float(flawless[rows]))


def needed(percent: float, rows: int) -> int:
    return math.ceil(round(percent * rows / 100, 9))


def _fewer_than(rows: int, passed: float, seen: float) -> Floats:
    """For each k, the chance that fewer than k rows pass.

    Beta-binomial under Jeffreys's prior, since the labels tell the rate only roughly.
    """
    a, b, k = passed + 0.5, seen - passed + 0.5, np.arange(rows)
    steps = np.log((rows - k) * (k + a)) - np.log((k + 1) * (rows - k - 1 + b))
    logs = np.concatenate([[0], steps.cumsum()])
    chances = np.exp(logs - logs.max())
    return np.concatenate([[0], chances.cumsum() / chances.sum()])
