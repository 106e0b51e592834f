"""Subtraction that ignores floating-point error, so that nearly equal values count as equal."""

import numpy as np

from evalapp.stats.figure import Floats

DECIMALS = 9  # Ragas gives a perfect precision as 0.9999999999


def difference(first: float, second: float) -> float:
    """The first minus the second, and exactly 0 if they are equal at nine decimals."""
    return first - second if round(first - second, DECIMALS) else 0.0


def gaps(first: Floats, second: Floats) -> Floats:
    """`difference` for arrays."""
    return np.where((first - second).round(DECIMALS) == 0, 0, first - second)
