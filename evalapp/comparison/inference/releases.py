"""What a threshold would do to whole releases, whose rows pass as the labelled ones did."""

import math
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.inference.figures import Floats
from evalapp.comparison.inference.thresholds import Errors

FALSE_BLOCKS = 0.05
WORSE = 0.1  # of a worse release's answers, this share more is bad


@dataclass(frozen=True)
class Release:
    rows: int
    share: int  # the percentage of its rows that should have to pass
    blocks_good: float  # how often that blocks a release as good as the labelled rows
    blocks_worse: float
    every_row_blocks_flawless: float  # how often "every row" blocks one without a bad answer


def release(errors: Errors, rows: int) -> Release | None:
    bad, good = errors.bad_passed, errors.good_blocked
    if bad.value is None or good.value is None:
        return None
    passed_good = good.n - (good.count or 0)
    seen, passed = bad.n + good.n, (bad.count or 0) + passed_good
    as_good = _fewer_than(rows, passed, seen)
    share = max(one for one in range(101) if as_good[needed(one, rows)] <= FALSE_BLOCKS)
    # Each answer that turns bad passes at the bad answers' rate, in place of the good ones'.
    lost = min(WORSE * seen, good.n) * (1 - good.value - bad.value)
    worse = _fewer_than(rows, min(seen, max(0, passed - lost)), seen)
    flawless = _fewer_than(rows, passed_good, good.n)
    at = needed(share, rows)
    return Release(rows, share, float(as_good[at]), float(worse[at]), float(flawless[rows]))


def needed(percent: float, rows: int) -> int:
    return math.ceil(round(percent * rows / 100, 9))


def _fewer_than(rows: int, passed: float, seen: int) -> Floats:
    """For each k, the chance that fewer than k rows pass.

    Beta-binomial under Jeffreys's prior, since the labels tell the rate only roughly.
    """
    a, b, k = passed + 0.5, seen - passed + 0.5, np.arange(rows)
    steps = np.log((rows - k) * (k + a)) - np.log((k + 1) * (rows - k - 1 + b))
    logs = np.concatenate([[0], steps.cumsum()])
    chances = np.exp(logs - logs.max())
    return np.concatenate([[0], chances.cumsum() / chances.sum()])
