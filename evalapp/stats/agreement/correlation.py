"""Pearson's r, Spearman's rho and Kendall's tau-b, with bootstrap intervals.

They are computed here, for many weightings of the same rows at once, because SciPy takes no
weights and would sort the rows again for each of a thousand resamples.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalapp.stats import bootstrap
from evalapp.stats.agreement.concordance import Split, concordance, concordance_by_cell, splits
from evalapp.stats.figure import Figure, Floats, Ints, known
from evalapp.stats.resampling.groups import Groups, midranks, renumbered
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
    codes = renumbered(questions[rows])
    first, second = sides.values()
    cells = _Cells(codes, first, second, only_spearman)
    lines = bootstrap.of_rows(codes, cells.correlations, cells.influences, cells.cells.width)
    return [bootstrap.figure(line, codes) for line in lines]


def _why_undefined(sides: dict[str, Floats]) -> str:
    for name, values in sides.items():
        if len(values) < 2:
            return "fewer than two rows"
        if np.ptp(values) == 0:
            return f"{name} is the same on every row"
    return ""


class _Cells:
    """Merges the rows with the same two values into one cell, since most scores take few values."""

    def __init__(self, codes: Ints, first: Floats, second: Floats, only_spearman: bool) -> None:
        # y is the side with fewer distinct values, since Kendall takes a pass for each bit of y.
        many, few = sorted((Groups(first), Groups(second)), key=lambda side: -len(side.keys))
        self.cells = Groups(many.group_of * len(few.keys) + few.group_of, codes)
        self.x, self.y = np.divmod(self.cells.keys.astype(int), len(few.keys))
        self.x_values, self.y_values = many.keys.astype(float), few.keys.astype(float)
        self.by_x, self.by_y = Groups(self.x), Groups(self.y)
        self.only_spearman = only_spearman

    @cached_property
    def splits(self) -> list[Split]:
        return list(splits(self.x, self.y))

    def correlations(self, counts: Ints) -> Floats:
        """For each resample: Pearson, Spearman and Kendall, or else Spearman alone."""
        weights = self.cells.sums(counts)
        at_x, at_y = self.by_x.sums(weights), self.by_y.sums(weights)
        untied = _untied_pairs(at_x) * _untied_pairs(at_y)

        def pearson_of(x_values: Floats, y_values: Floats) -> Floats:
            x, x_squares = _centred(x_values, at_x)
            y, y_squares = _centred(y_values, at_y)
            of_cells = x.take(self.x, axis=1), y.take(self.y, axis=1)
            products = np.einsum("rc,rc,rc->r", weights, *of_cells)
            return np.asarray(products / np.sqrt(x_squares * y_squares))

        spearman = pearson_of(midranks(at_x), midranks(at_y))
        if self.only_spearman:
            figures = [spearman]
        else:
            kendall = concordance(self.splits, weights) / np.sqrt(untied)
            figures = [pearson_of(self.x_values, self.y_values), spearman, kendall]
        return np.where(untied > 0, np.clip(figures, -1, 1), np.nan).T

    def influences(self) -> Iterator[Floats]:
        """For each of those figures, its derivative by the weight of each row."""
        sizes = np.bincount(self.cells.group_of).astype(float)
        if not self.only_spearman:
            pearson = _PearsonSlopes.of(sizes, self.x_values[self.x], self.y_values[self.y])
            yield pearson.by_weight[self.cells.group_of]
        yield self._spearman_influences(sizes)[self.cells.group_of]
        if not self.only_spearman:
            yield self._kendall_influences(sizes)[self.cells.group_of]

    def _spearman_influences(self, sizes: Floats) -> Floats:
        x_ranks, y_ranks = midranks(self.by_x.totals(sizes)), midranks(self.by_y.totals(sizes))
        slopes = _PearsonSlopes.of(sizes, x_ranks[self.x], y_ranks[self.y])
        influences = slopes.by_weight
        # One more row also raises the rank of each row above it by 1, and of each tied row by half.
        for by_value, by_rank in ((self.by_x, slopes.by_x), (self.by_y, slopes.by_y)):
            at_value = by_value.totals(by_rank)
            influences = influences + (at_value.sum() - midranks(at_value))[by_value.group_of]
        return influences

    def _kendall_influences(self, sizes: Floats) -> Floats:
        at_x, at_y = self.by_x.totals(sizes), self.by_y.totals(sizes)
        x_pairs, y_pairs = _untied_pairs(at_x), _untied_pairs(at_y)
        by_cell = concordance_by_cell(self.x, self.y, sizes)
        whole = (sizes * by_cell).sum() / 2
        # One more row makes an untied pair with each row that has another value.
        rows = sizes.sum()
        growth = (rows - at_x[self.x]) / x_pairs + (rows - at_y[self.y]) / y_pairs
        return np.asarray((by_cell - whole * growth / 2) / np.sqrt(x_pairs * y_pairs))


class _PearsonSlopes(NamedTuple):
    """The derivatives of Pearson's r by the weight, by the x and by the y of each cell."""

    by_weight: Floats
    by_x: Floats
    by_y: Floats

    @classmethod
    def of(cls, sizes: Floats, x: Floats, y: Floats) -> "_PearsonSlopes":
        (x, x_squares), (y, y_squares) = _centred(x, sizes), _centred(y, sizes)
        x_length, y_length = math.sqrt(x_squares), math.sqrt(y_squares)
        x, y = x / x_length, y / y_length
        r = (sizes * x * y).sum()
        return cls(
            by_weight=x * y - r * (x * x + y * y) / 2,
            by_x=sizes * (y - r * x) / x_length,
            by_y=sizes * (x - r * y) / y_length,
        )


def _centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The values minus their weighted mean, and the weighted sum of the squares of those."""
    mean = np.einsum("...v,...v->...", weights, values) / weights.sum(axis=-1)
    centred = values - mean[..., None]
    return centred, np.einsum("...v,...v,...v->...", weights, centred, centred)


def _untied_pairs(at_value: Floats) -> Floats:
    """From the number of rows with each value, the number of pairs of rows whose values differ."""
    tied = np.einsum("...v,...v->...", at_value, at_value)
    return np.asarray((at_value.sum(axis=-1) ** 2 - tied) / 2)
