"""How close one pin is to the oracle."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.grid import Grid, gaps
from evalapp.comparison.inference.bootstrap import means
from evalapp.comparison.inference.correlation import correlations
from evalapp.comparison.inference.figures import Figure, Floats, Ints, known

NOT_COMPARED = "no row has both an oracle and a usable score"


@dataclass(frozen=True)
class Accuracy:
    bias: Figure
    mae: Figure
    pearson: Figure
    spearman: Figure
    kendall: Figure


def accuracy(questions: Ints, scores: Floats, oracles: Floats) -> Accuracy:
    errors = gaps(scores, oracles)
    bias, mae = means(questions, errors, abs(errors), why=NOT_COMPARED)
    return Accuracy(bias, mae, *correlations(questions, scores, oracles))


def bias_range(grid: Grid, line: int) -> tuple[float, float] | None:
    """Where the bias may end once the disputes are settled. Disputed rows tend to be bad ones."""
    rows = known(grid.sampled(grid.scores[line]), grid.low)
    if not np.isnan(grid.oracle[rows]).any():
        return None
    scores = grid.scores[line][rows]
    return float((scores - grid.high[rows]).mean()), float((scores - grid.low[rows]).mean())
