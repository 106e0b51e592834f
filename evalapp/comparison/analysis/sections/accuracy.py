"""How well one pin tells bad answers from good ones, and how close it is to the oracle."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.grid import Grid, gaps
from evalapp.stats.auc import auc
from evalapp.stats.bootstrap import means
from evalapp.stats.correlation import correlations
from evalapp.stats.figure import Figure, Floats, known
from evalapp.stats.thresholds import LabelledScores

NOT_COMPARED = "no row has both an oracle and a usable score"


@dataclass(frozen=True)
class Accuracy:
    auc: Figure
    bias: Figure
    mae: Figure
    pearson: Figure
    spearman: Figure
    kendall: Figure

    @property
    def bare(self) -> "Versus":
        return Versus(
            n=self.bias.n,
            auc=self.auc.value,
            bias=self.bias.value,
            mae=self.mae.value,
            pearson=self.pearson.value,
            spearman=self.spearman.value,
        )


@dataclass(frozen=True)
class Versus:
    """The values without their intervals. One that is undefined is None."""

    n: int
    auc: float | None
    bias: float | None
    mae: float | None
    pearson: float | None
    spearman: float | None


def accuracy(labelled: LabelledScores, oracles: Floats, is_reversed: bool) -> Accuracy:
    """`is_reversed` says that the scores run the other way than the oracles."""
    questions = labelled.questions
    scores = 1 - labelled.scores if is_reversed else labelled.scores
    errors = gaps(scores, oracles)
    bias, mae = means(questions, errors, abs(errors), why=NOT_COMPARED)
    tells_apart = auc(questions, labelled.direction.merits(labelled.scores), labelled.bad)
    return Accuracy(tells_apart, bias, mae, *correlations(questions, scores, oracles))


def bias_range(grid: Grid, line: int) -> tuple[float, float] | None:
    """Where the bias may end once the disputes are settled. Disputed rows tend to be bad ones."""
    rows = known(grid.sampled(grid.scores[line]), grid.low)
    if not np.isnan(grid.oracle[rows]).any():
        return None
    scores = grid.on_oracles_scale[line][rows]
    return float((scores - grid.high[rows]).mean()), float((scores - grid.low[rows]).mean())
