"""The oracle's mean over the whole dataset, had every row been labelled."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from evalapp.comparison.loading.grid import UNSCORED, Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.stats.chance import chance_of_so_few
from evalapp.stats.figure import ENOUGH_ROWS, Figure, Floats, Mask, known
from evalapp.stats.prediction import labels_to_halve, true_mean
from labeling.annotation.models import Stage
from labeling.oracle.formulas import Oracle

# Rows are often scored because they are labelled. Until nearly all the others are too, the
# scores say more about the sample than about the rest, and the interval would be too narrow.
TRIED = 0.95
FALSE_REFUSALS = 0.01  # the chance that a random sample is taken to pass over some RAG version
_UNEVEN = "the RAG versions are labelled too unevenly for one estimate, so choose one version"


@dataclass(frozen=True)
class Estimate:
    mean: Figure
    rows: int
    more_labels: int  # that would halve the interval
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
    def __init__(self, whole: Overview, grid: Grid, oracle: str) -> None:
        rows = whole.rows.values()
        is_finished = np.array([row.stage in (Stage.DONE, Stage.EMPTY) for row in rows], bool)
        lacks = is_finished & ~known(grid.oracle)
        # That an answer makes no claim shows only once it is labelled, so such rows stay in.
        no_claims = np.array([bool(row.verdicts) for row in rows], bool) & lacks
        no_claims &= oracle == Oracle.FAITHFULNESS
        self.grid = grid
        self.rows: Mask = ~lacks | no_claims
        self.labelled: Mask = grid.in_sample & (known(grid.low) | no_claims)
        self.is_uneven = _is_uneven([row.rag_version for row in rows], self.rows, self.labelled)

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
        # A line through a few points fits them too well, and the interval would believe it.
        if not others.any() or unscored > (1 - TRIED) * others.sum() or pairs < ENOUGH_ROWS:
            return replace(from_labels, unscored=unscored, pairs=pairs)
        return replace(self._estimate(scores), unscored=unscored, pairs=pairs, uses_scores=True)

    def _estimate(self, scores: Floats) -> Estimate:
        grid, rows, labelled = self.grid, self.rows, int(self.labelled.sum())

        def given(oracles: Floats) -> Figure:
            return true_mean(grid.questions[rows], self.labelled[rows], oracles[rows], scores[rows])

        mean = given(grid.low)
        if disputed := int((grid.low < grid.high)[self.labelled].sum()):
            low, high = mean, given(grid.high)
            ends = low.interval and high.interval and (low.interval[0], high.interval[1])
            mean = replace(low, value=((low.value or 0) + (high.value or 0)) / 2, interval=ends)
        more = labelled and labels_to_halve(labelled, int(rows.sum()))
        return Estimate(mean, int(rows.sum()), more, disputed=disputed)


def _is_uneven(versions: list[str], rows: Mask, labelled: Mask) -> bool:
    """Whether some version has too few of the labelled rows for them to be a sample of all."""
    sizes, sample = Counter(compress(versions, rows)), Counter(compress(versions, rows & labelled))
    total, drawn = sizes.total(), sample.total()
    return any(
        chance_of_so_few(total, drawn, size, sample[name]) * len(sizes) < FALSE_REFUSALS
        for name, size in sizes.items()
    )
