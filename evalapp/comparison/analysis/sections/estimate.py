"""The true mean: an estimate of the oracle's mean over all rows, had they all been labelled.

This chooses the rows and decides whether scores may help. `stats.prediction` does the arithmetic.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from evalapp.comparison.analysis.tables.compared import Compared
from evalapp.comparison.loading.grid import UNSCORED, Grid
from evalapp.stats.chance import chance_of_so_few
from evalapp.stats.figure import ENOUGH_ROWS, Figure, Floats, Ints, Mask, known
from evalapp.stats.prediction import labels_to_halve, true_mean
from labeling.oracle.formulas import Oracle

# A pin must have tried this share of the unlabelled rows. Rows are often scored because they are
# labelled, and scores on little more than the sample would make the interval too narrow.
LEAST_SHARE_TRIED = 0.95
FALSE_REFUSALS = 0.01  # the chance that a truly random sample is refused as uneven
_UNEVEN = "the RAG versions are labelled too unevenly for one estimate, so choose one version"


@dataclass(frozen=True)
class Estimate:
    mean: Figure
    rows: int
    more_labels: int  # how many more labelled rows would halve the interval
    unscored: int = 0  # rows that the pin has not tried
    uses_scores: bool = False
    disputed: int = 0  # labelled rows whose oracle is still open
    pairs: int = 0  # labelled rows with a usable score

    @property
    def why_labels_alone(self) -> str:
        if self.uses_scores:
            return ""
        if self.pairs < ENOUGH_ROWS:
            return f"the scores count from {ENOUGH_ROWS} labelled rows that have one"
        return f"{self.unscored:,} other rows are not scored"

    @property
    def advice(self) -> str:
        halving = f"{self.more_labels:,} more labelled rows would halve the interval"
        if self.disputed:
            return f"It spans {self.disputed:,} disputed rows. Once they are settled, {halving}."
        return f"{halving}."


class Estimator:
    def __init__(self, compared: Compared, grid: Grid, oracle: str) -> None:
        has_no_oracle = compared.rows.is_finished & ~known(grid.oracle)
        # That an answer makes no claim shows only once it is labelled, so such rows stay in.
        no_claims = compared.rows.has_verdicts & has_no_oracle
        no_claims &= oracle == Oracle.FAITHFULNESS
        self.grid = grid
        self.rows: Mask = ~has_no_oracle | no_claims  # those that the mean is about
        self.labelled: Mask = grid.in_sample & (known(grid.low) | no_claims)
        _, versions = compared.rag_versions
        self.is_uneven = _is_uneven(versions, self.rows, self.labelled)

    def from_labels(self) -> Estimate:
        if self.is_uneven:
            unknown = Figure(None, int(self.labelled.sum()), why=_UNEVEN)
            return Estimate(unknown, int(self.rows.sum()), more_labels=0)
        return self._estimate(np.full(len(self.rows), np.nan))

    def with_pin(self, line: int, from_labels: Estimate) -> Estimate:
        if self.is_uneven:
            return from_labels
        others = self.rows & ~self.labelled
        unscored = int((others & (self.grid.outcomes[line] == UNSCORED)).sum())
        scores = self.grid.on_oracles_scale[line]
        pairs = int((self.labelled & known(scores, self.grid.low)).sum())
        too_many_unscored = unscored > (1 - LEAST_SHARE_TRIED) * others.sum()
        # A line through a few points fits them too well, which would narrow the interval.
        if not others.any() or too_many_unscored or pairs < ENOUGH_ROWS:
            return replace(from_labels, unscored=unscored, pairs=pairs)
        return replace(self._estimate(scores), unscored=unscored, pairs=pairs, uses_scores=True)

    def _estimate(self, scores: Floats) -> Estimate:
        grid, rows = self.grid, self.rows

        def mean_of(oracles: Floats) -> Figure:
            return true_mean(grid.questions[rows], self.labelled[rows], oracles[rows], scores[rows])

        mean = mean_of(grid.low)
        disputed = int((grid.low < grid.high)[self.labelled].sum())
        if disputed:
            mean = _spanning(mean, mean_of(grid.high))
        labelled, total = int(self.labelled.sum()), int(rows.sum())
        more_labels = labels_to_halve(labelled, total) if labelled else 0
        return Estimate(mean, total, more_labels, disputed=disputed)


def _spanning(low: Figure, high: Figure) -> Figure:
    """The middle of two estimates, with an interval that covers both of theirs."""
    interval = (low.interval[0], high.interval[1]) if low.interval and high.interval else None
    return replace(low, value=((low.value or 0) + (high.value or 0)) / 2, interval=interval)


def _is_uneven(versions: Ints, rows: Mask, labelled: Mask) -> bool:
    """Whether some version has too few of the labelled rows for them to be a sample of all.

    It is a hypergeometric test of each version, with Bonferroni's correction.
    """
    sizes = Counter(versions[rows].tolist())
    sample = Counter(versions[rows & labelled].tolist())
    total, drawn = sizes.total(), sample.total()
    return any(
        chance_of_so_few(total, drawn, size, sample[name]) * len(sizes) < FALSE_REFUSALS
        for name, size in sizes.items()
    )
