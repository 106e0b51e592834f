"""Works out how the resamples of a large sample would spread, without drawing any.

A question's influence is how far a figure moves if that question counts once more. In a large
sample, a resample's figure is the value plus many small influences, so it is nearly normal.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from evalapp.stats.figure import Floats, Ints
from evalapp.stats.resampling.draws import RESAMPLES

LARGE = 1000  # a smaller sample is always resampled
FEWEST_INFLUENTIAL = 50  # questions; a sum of fewer influences is not normal enough
_NO_SPREAD = 1e-11  # a standard error under this is floating-point error


def is_spread_widely(sizes: Floats | Ints) -> bool:
    """Whether no few questions hold much of the weight. `sizes` has the weight of each.

    A huge question that is like the rest has no influence. Yet a third of the resamples lack it,
    and those spread far more than the influences say.
    """
    shares = sizes / sizes.sum()
    return float((shares * shares).sum()) <= 1 / FEWEST_INFLUENTIAL


def ideal_resamples(value: float, influences: Floats) -> Floats | None:
    """Evenly spaced percentiles of the figure's resamples, which can stand in for drawn ones.

    None if a few questions decide the figure, as three errors among 10,000 rows decide their mean.
    """
    centred = influences - influences.mean()
    squares = centred * centred
    variance = float(squares.sum())
    if not math.isfinite(variance):
        return None
    error = math.sqrt(variance)
    if error < _NO_SPREAD:
        return np.full(RESAMPLES, value)
    # If k questions have the same influence and the others none, this is k.
    influential = variance**2 / float((squares * squares).sum())
    if influential < FEWEST_INFLUENTIAL:
        return None
    # The second term is Cornish and Fisher's, which allows for the skew of the influences.
    skew = float((squares * centred).sum()) / error**3
    normal = _normal_points()
    return value + error * (normal + skew * (normal * normal - 1) / 6)


@cache
def _normal_points() -> Floats:
    normal = NormalDist()
    return np.array([normal.inv_cdf(rank / (RESAMPLES + 1)) for rank in range(1, RESAMPLES + 1)])
