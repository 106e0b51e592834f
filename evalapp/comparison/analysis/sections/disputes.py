"""The lowest and the highest value that a figure can take once the open disputes are settled.

Disputed rows tend to be bad ones, so a figure that leaves them out may flatter.
Each range is None if no dispute affects the figure.
"""

from evalapp.comparison.loading.grid import Grid
from evalapp.stats.figure import known


def mean_range(grid: Grid) -> tuple[float, float] | None:
    rows = known(grid.only_sample(grid.low))
    if known(grid.oracle)[rows].all():
        return None
    return float(grid.low[rows].mean()), float(grid.high[rows].mean())


def bias_range(grid: Grid, line: int) -> tuple[float, float] | None:
    rows = known(grid.only_sample(grid.scores[line]), grid.low)
    if known(grid.oracle)[rows].all():
        return None
    scores = grid.on_oracles_scale[line][rows]
    return float((scores - grid.high[rows]).mean()), float((scores - grid.low[rows]).mean())
