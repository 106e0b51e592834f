"""The widening of a correlation's interval, from SciPy's figures."""

import numpy as np
from scipy import stats


def with_extreme_rows(interval, x, y, test=stats.pearsonr):
    """Widens a correlation's interval by how far two more rows at the extremes would move it."""
    r = test(x, y).statistic
    longer = np.append(x, [x.min(), x.max()])
    lowest = test(longer, np.append(y, [y.max(), y.min()])).statistic
    highest = test(longer, np.append(y, [y.min(), y.max()])).statistic
    down, up = np.hypot(np.array(interval) - r, [lowest - r, highest - r])
    return max(r - down, -1), min(r + up, 1)
