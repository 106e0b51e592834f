"""Widens a correlation's interval for far-off rows that the sample has missed.

Most scores are near their oracle, and the few that are far off decide a correlation. A sample of
100 rows often holds none of those. Then neither its resamples nor a standard error can show them.
"""

import math
from dataclasses import replace

import numpy as np

from evalapp.stats.figure import Figure
from evalapp.stats.tolerance import DECIMALS


def widened(found: Figure, if_opposite: float, if_alike: float) -> Figure:
    """Takes the correlation as it would be with two more rows, at the extremes of both columns.

    `if_opposite` pairs each column's lowest value with the other's highest. `if_alike` pairs the
    lowest with the lowest, and the highest with the highest.
    """
    if found.value is None or found.interval is None:
        return found
    value, (low, high) = found.value, found.interval
    # Two independent reasons for doubt add up by their squares, as in Newcombe's method.
    down = math.hypot(max(value - low, 0), max(value - if_opposite, 0))
    up = math.hypot(max(high - value, 0), max(if_alike - value, 0))
    low, high = np.clip([value - down, value + up], -1, 1).round(DECIMALS) + 0.0
    return replace(found, interval=(float(low), float(high)))
