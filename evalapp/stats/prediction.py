"""Prediction-powered inference: the oracle's mean over all rows, from few labels and many scores.

The scores only correct the sample's luck, so a biased judge widens the interval and moves nothing.
"""

import math
from dataclasses import replace

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.figure import Figure, Floats, Ints, Mask, unmet_share


def true_mean(questions: Ints, labelled: Mask, oracles: Floats, scores: Floats) -> Figure:
    """`labelled` is a random sample of the rows. In it, a NaN oracle is a row without claims."""
    counts = ~np.isnan(oracles[labelled])
    if not counts.any():
        return Figure(None, 0, why="no labelled rows")
    usable = ~np.isnan(scores)
    # Centred on all rows, so a row without a usable score is predicted at the others' mean.
    predicted = np.where(usable, scores - scores[usable].mean(), 0) if usable.any() else usable
    f, y, a = predicted[labelled].astype(float), np.nan_to_num(oracles[labelled]), counts * 1.0
    columns = [np.ones(len(f)), a, y, f, f * f, a * f, y * f]
    line = bootstrap.of_sums(questions[labelled], columns, _estimate)
    # The target is these rows' mean, so what is labelled is no longer uncertain.
    line[1:] = line[0] + (line[1:] - line[0]) * math.sqrt(1 - labelled.mean())
    found = bootstrap.figure(line.clip(0, 1), questions[labelled][counts])
    if labelled.all() and found.value is not None:
        return replace(found, interval=(found.value, found.value), why="")
    if found.value is None or found.interval is None:
        return found
    # Resamples repeat only what the sample holds. If its labels are all alike, or the scores
    # happen to fit them exactly, the other rows may still hold 0s and 1s that it has not met.
    unmet = unmet_share(len(np.unique(questions[labelled][counts]))) * float(1 - labelled.mean())
    low = min(found.interval[0], found.value * (1 - unmet))
    high = max(found.interval[1], found.value + (1 - found.value) * unmet)
    return replace(found, interval=(low, high))


def _estimate(sums: Floats) -> Floats:
    a, y, f, ff, af, yf = (sums[:, 1:] / sums[:, :1]).T
    mean, variance = y / a, ff - f * f
    # As much weight as the scores have earned on the sample: none if they say nothing.
    weight = np.where(variance > 1e-12, (yf - mean * af) / variance, 0).clip(0, 1)
    return np.asarray(mean - weight * f / a)


def labels_to_halve(labelled: int, rows: int) -> int:
    """How many more it takes. The interval's width goes with the root of 1/labelled - 1/rows."""
    return -(-4 * labelled * rows // (rows + 3 * labelled)) - labelled
