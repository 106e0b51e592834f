"""The mean of a sample whose members had unequal chances, with its interval."""

import numpy as np

from evalapp.stats.bootstrap import FEWEST, student
from evalapp.stats.figure import Figure, Floats, Z, known, wilson
from evalapp.stats.tolerance import DECIMALS


def weighted_mean(values: Floats, weights: Floats, why: str = "no rows") -> Figure:
    """Over the values that are known. Each weight is one over its member's chance.

    Scores pile up at 1, so the interval is Wilson's, for as many yes-or-no answers as would give
    the same variance. A mean ± its error would shrink to nothing just where a sample is lucky.
    """
    has = known(values)
    if not (n := int(has.sum())):
        return Figure(None, 0, why=why)
    values, shares = values[has], weights[has] / weights[has].sum()
    mean = round(float(shares @ values), 12)  # so that all ones make 1
    effective = 1 / float(shares @ shares)
    if round(effective, DECIMALS) < FEWEST:
        return Figure(mean, n, why=f"an interval takes the weight of {FEWEST} traces")
    # A small sample may lack the rare extreme scores, so half a member stands at 0 and half at 1.
    extra = (mean**2 + (1 - mean) ** 2) / 2 / effective**2
    variance = float(np.square(shares * (values - mean)).sum()) * effective / (effective - 1)
    inside = min(1, max(0, mean))
    size = max(effective, inside * (1 - inside) / (variance + extra))
    size *= (Z / student(effective - 1)) ** 2
    low, high = wilson(inside * size, size)
    return Figure(mean, n, (min(low, mean), max(high, mean)))
