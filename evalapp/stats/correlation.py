"""Pearson, Spearman and Kendall's tau-b, for many weightings of the same rows at once.

SciPy takes no weights, and would sort the rows again for each of a thousand resamples.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.figure import Figure, Floats, Ints, known
from evalapp.stats.tolerance import DECIMALS


class Correlations(NamedTuple):
    pearson: Figure
    spearman: Figure
    kendall: Figure


def correlations(questions: Ints, scores: Floats, oracles: Floats) -> Correlations:
    return Correlations(*_figures(questions, {"the score": scores, "the oracle": oracles}, True))


def spearman(questions: Ints, first: Floats, second: Floats) -> Figure:
    return _figures(questions, {"the first score": first, "the second score": second}, False)[0]


def _figures(questions: Ints, named: dict[str, Floats], all_three: bool) -> list[Figure]:
    both = known(*named.values())
    sides = [side[both].round(DECIMALS) for side in named.values()]
    why = "fewer than two rows" if both.sum() < 2 else ""
    for name, side in zip(named, sides, strict=True):
        why = why or f"{name} is the same on every row" * bool(np.ptp(side) == 0)
    if why:
        return [Figure(None, int(both.sum()), why=why)] * 3
    statistic = partial(_Cells(*sides).correlations, all_three=all_three)
    lines = bootstrap.of_weights(questions[both], statistic)
    return [bootstrap.figure(line, questions[both]) for line in lines.T]


class Groups:
    """Columns that belong together, such as the rows with one value."""

    def __init__(self, keys: Floats | Ints) -> None:
        self.keys, self.of = np.unique(keys, return_inverse=True)
        self._order = np.argsort(self.of, kind="stable")
        self._starts = np.searchsorted(self.of[self._order], np.arange(len(self.keys)))

    def sums(self, weights: Floats) -> Floats:
        return np.add.reduceat(weights.take(self._order, axis=1), self._starts, axis=1)


class _Cells:
    """Rows with the same two values make one cell. Most scores take few values."""

    def __init__(self, first: Floats, second: Floats) -> None:
        many, few = sorted((Groups(first), Groups(second)), key=lambda one: -len(one.keys))
        self.cells = Groups(many.of * len(few.keys) + few.of)
        x, y = np.divmod(self.cells.keys.astype(int), len(few.keys))
        self.values = many.keys[x].astype(float), few.keys[y].astype(float)
        self.sides = Groups(x), Groups(y)
        self.splits = list(_splits(x, y))

    def correlations(self, row_weights: Floats, all_three: bool) -> Floats:
        weights = self.cells.sums(row_weights)
        ties = [side.sums(weights) for side in self.sides]
        # Rows with one value share the mean of their ranks.
        ranks = [(t.cumsum(axis=1) - t / 2)[:, s.of] for t, s in zip(ties, self.sides, strict=True)]
        x_pairs, y_pairs = ((one.sum(axis=1) ** 2 - (one**2).sum(axis=1)) / 2 for one in ties)
        found = [_pearson(weights, *ranks)]
        if all_three:
            kendall = self._concordance(weights) / np.sqrt(x_pairs * y_pairs)
            found = [_pearson(weights, *self.values), *found, kendall]
        return np.where(x_pairs * y_pairs > 0, np.clip(found, -1, 1), np.nan).T

    def _concordance(self, weights: Floats) -> Floats:
        """Concordant less discordant pairs."""
        total = np.zeros(len(weights))
        for lower, upper, (start, below, above, end) in self.splits:
            upto = np.pad(weights[:, lower].cumsum(axis=1), ((0, 0), (1, 0)))
            balance = (upto[:, below] - upto[:, start]) - (upto[:, end] - upto[:, above])
            total += (weights[:, upper] * balance).sum(axis=1)
        return total


def _splits(x: Ints, y: Ints) -> Iterator[tuple[Ints, Ints, list[Ints]]]:
    """Two cells that differ in y are met once: at the highest bit in which their levels differ.

    For each bit: the cells with it unset, in order of x within each group of higher bits; those
    with it set; and for each of these, where its group and its own x start and end in that order.
    """
    width = int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        group = (y >> (bit + 1)) * width
        key, is_set = group + x, (y >> bit) & 1
        lower, upper = np.flatnonzero(is_set == 0), np.flatnonzero(is_set)
        lower = lower[np.argsort(key[lower])]
        bounds = (group, key, key + 1, group + width)
        yield lower, upper, [np.searchsorted(key[lower], bound[upper]) for bound in bounds]


def _pearson(weights: Floats, x: Floats, y: Floats) -> Floats:
    shares = weights / weights.sum(axis=1, keepdims=True)
    dx, dy = (side - (shares * side).sum(axis=1, keepdims=True) for side in (x, y))
    xy, xx, yy = (np.einsum("rc,rc,rc->r", shares, *two) for two in ((dx, dy), (dx, dx), (dy, dy)))
    return np.asarray(xy / np.sqrt(xx * yy))
