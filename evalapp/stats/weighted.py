"""The weighted mean (Hájek's estimator) of a sample whose members had unequal chances."""

import numpy as np

from evalapp.stats.bootstrap import FEWEST, student_t
from evalapp.stats.figure import Z_95, Figure, Floats, Ints, known, wilson
from evalapp.stats.tolerance import DECIMALS


def weighted_mean(
    values: Floats, weights: Floats, why: str = "no rows", clusters: Ints | None = None
) -> Figure:
    """Uses the values that are known. Each weight is one over its member's chance.

    Members with the same number in `clusters` count as one in the interval.

    Scores pile up at 1, so the interval is Wilson's, for as many yes-or-no answers as would give
    the same variance. A mean ± its error would shrink to nothing just where a sample is lucky.
    """
    present = known(values)
    n = int(present.sum())
    if not n:
        return Figure(None, 0, why=why)
    values = values[present]
    shares = weights[present] / weights[present].sum()
    mean = round(float(shares @ values), 12)  # so that all ones make 1
    members = np.arange(n) if clusters is None else clusters[present]
    cluster_shares = np.bincount(members, shares)
    effective_n = 1 / float(cluster_shares @ cluster_shares)  # Kish's effective sample size
    if round(effective_n, DECIMALS) < FEWEST:
        return Figure(mean, n, why=f"an interval takes the weight of {FEWEST} traces")
    # A small sample may lack the rare extreme scores, so half a member stands at 0 and half at 1.
    for_extremes = (mean**2 + (1 - mean) ** 2) / 2 / effective_n**2
    deviations = np.bincount(members, shares * (values - mean))
    variance = float(np.square(deviations).sum()) * effective_n / (effective_n - 1)
    clipped = min(1, max(0, mean))
    trials = max(effective_n, clipped * (1 - clipped) / (variance + for_extremes))
    trials *= (Z_95 / student_t(effective_n - 1)) ** 2
    low, high = wilson(clipped * trials, trials)
    return Figure(mean, n, (min(low, mean), max(high, mean)))
