"""Pearson's r, Spearman's rho and Kendall's tau-b, with bootstrap intervals.

They are computed here, for many weightings of the same rows at once, because SciPy takes no
weights and would sort the rows again for each of a thousand resamples.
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
    sides = {"the score": scores, "the oracle": oracles}
    return Correlations(*_figures(questions, sides, only_spearman=False))


def spearman(questions: Ints, first: Floats, second: Floats) -> Figure:
    sides = {"the first score": first, "the second score": second}
    return _figures(questions, sides, only_spearman=True)[0]


def _figures(questions: Ints, sides: dict[str, Floats], only_spearman: bool) -> list[Figure]:
    rows = known(*sides.values())
    sides = {name: values[rows].round(DECIMALS) for name, values in sides.items()}
    if why := _why_undefined(sides):
        return [Figure(None, int(rows.sum()), why=why)] * 3
    statistic = partial(_Cells(*sides.values()).correlations, only_spearman=only_spearman)
    lines = bootstrap.of_weights(questions[rows], statistic)
    return [bootstrap.figure(line, questions[rows]) for line in lines.T]


def _why_undefined(sides: dict[str, Floats]) -> str:
    for name, values in sides.items():
        if len(values) < 2:
            return "fewer than two rows"
        if np.ptp(values) == 0:
            return f"{name} is the same on every row"
    return ""


class Groups:
    """Groups items by their key, in rising order, to add up the weights of each group."""

    def __init__(self, keys: Floats | Ints) -> None:
        self.keys, self.group_of = np.unique(keys, return_inverse=True)
        self._order = np.argsort(self.group_of, kind="stable")
        self._starts = np.searchsorted(self.group_of[self._order], np.arange(len(self.keys)))

    def sums(self, weights: Floats) -> Floats:
        """`weights` has a column for each item, and the result a column for each group."""
        return np.add.reduceat(weights.take(self._order, axis=1), self._starts, axis=1)


class _Cells:
    """Merges the rows with the same two values into one cell, since most scores take few values."""

    def __init__(self, first: Floats, second: Floats) -> None:
        # y is the side with fewer distinct values, since `_splits` makes a pass for each bit of y.
        many, few = sorted((Groups(first), Groups(second)), key=lambda side: -len(side.keys))
        self.cells = Groups(many.group_of * len(few.keys) + few.group_of)
        x, y = np.divmod(self.cells.keys.astype(int), len(few.keys))
        self.x_values, self.y_values = many.keys[x].astype(float), few.keys[y].astype(float)
        self.by_x, self.by_y = Groups(x), Groups(y)
        self.splits = list(_splits(x, y))

    def correlations(self, row_weights: Floats, only_spearman: bool) -> Floats:
        """For each line of weights: Pearson, Spearman and Kendall, or else Spearman alone."""
        weights = self.cells.sums(row_weights)
        x_ranks, x_pairs = _ranks_and_untied_pairs(self.by_x, weights)
        y_ranks, y_pairs = _ranks_and_untied_pairs(self.by_y, weights)
        spearman = _pearson(weights, x_ranks, y_ranks)
        if only_spearman:
            figures = [spearman]
        else:
            kendall = self._concordance(weights) / np.sqrt(x_pairs * y_pairs)
            figures = [_pearson(weights, self.x_values, self.y_values), spearman, kendall]
        return np.where(x_pairs * y_pairs > 0, np.clip(figures, -1, 1), np.nan).T

    def _concordance(self, weights: Floats) -> Floats:
        """The pairs of rows that x and y put in the same order, minus those in opposite order."""
        total = np.zeros(len(weights))
        for lower, upper, (start, below, above, end) in self.splits:
            running = np.pad(weights[:, lower].cumsum(axis=1), ((0, 0), (1, 0)))
            with_smaller_x = running[:, below] - running[:, start]
            with_larger_x = running[:, end] - running[:, above]
            total += (weights[:, upper] * (with_smaller_x - with_larger_x)).sum(axis=1)
        return total


def _ranks_and_untied_pairs(by_value: Groups, weights: Floats) -> tuple[Floats, Floats]:
    """Each cell's rank, and the number of pairs of rows whose values differ."""
    tied = by_value.sums(weights)
    ranks = tied.cumsum(axis=1) - tied / 2  # rows with one value share the mean of their ranks
    untied_pairs = (tied.sum(axis=1) ** 2 - (tied**2).sum(axis=1)) / 2
    return ranks[:, by_value.group_of], untied_pairs


def _splits(x: Ints, y: Ints) -> Iterator[tuple[Ints, Ints, list[Ints]]]:
    """Arranges the cells so that Kendall's pairs can be counted without visiting each pair.

    x and y number the distinct values. Two cells that differ in y are paired exactly once: at the
    highest bit in which their y differs. So for each bit, cells with the same higher bits form a
    group, and this yields three things:

    - the lower cells, which have the bit unset, sorted by group and then by x;
    - the upper cells, which have it set;
    - for each upper cell, four places among the lower ones: where its group starts, where its own
      x starts, where its own x ends, and where its group ends.
    """
    width = int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        group = (y >> (bit + 1)) * width
        key = group + x
        is_set = (y >> bit) & 1
        lower, upper = np.flatnonzero(is_set == 0), np.flatnonzero(is_set)
        lower = lower[np.argsort(key[lower])]
        bounds = (group, key, key + 1, group + width)
        yield lower, upper, [np.searchsorted(key[lower], bound[upper]) for bound in bounds]


def _pearson(weights: Floats, x: Floats, y: Floats) -> Floats:
    shares = weights / weights.sum(axis=1, keepdims=True)

    def centred(values: Floats) -> Floats:
        return np.asarray(values - (shares * values).sum(axis=1, keepdims=True))

    def covariance(first: Floats, second: Floats) -> Floats:
        return np.asarray(np.einsum("rc,rc,rc->r", shares, first, second))

    x, y = centred(x), centred(y)
    return np.asarray(covariance(x, y) / np.sqrt(covariance(x, x) * covariance(y, y)))
