"""Counts Kendall's pairs without visiting each pair.

A cell holds the rows with the same two values. Its x and y number those values in rising order.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from evalapp.stats.figure import Floats, Ints


class Split(NamedTuple):
    """Two cells that differ in y are paired exactly once: at the highest bit in which y differs.

    So there is a split for each bit, in which the cells with the same higher bits form a group.
    """

    lower: Ints  # the cells that have the bit unset, sorted by group and then by x
    upper: Ints  # the cells that have it set
    # For each upper cell, four places among the lower ones.
    group_start: Ints
    x_start: Ints
    x_end: Ints
    group_end: Ints

    def balances(self, weights: Floats) -> Floats:
        """For each upper cell: its group's lower rows with a smaller x, minus a larger x."""
        running = np.zeros((len(weights), len(self.lower) + 1))
        weights.take(self.lower, axis=1).cumsum(axis=1, out=running[:, 1:])
        balances = running.take(self.x_start, axis=1)
        balances -= running.take(self.group_start, axis=1)
        balances += running.take(self.x_end, axis=1)
        balances -= running.take(self.group_end, axis=1)
        return balances


def splits(x: Ints, y: Ints) -> Iterator[Split]:
    width = int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        key = (y >> (bit + 1)) * width + x
        order = np.argsort(key, kind="stable")
        is_set = ((y[order] >> bit) & 1).astype(bool)
        lower, upper = order[~is_set], order[is_set]
        lower_keys, upper_keys = key[lower], key[upper]
        group = upper_keys - x[upper]
        bounds = (group, upper_keys, upper_keys + 1, group + width)
        yield Split(lower, upper, *(np.searchsorted(lower_keys, bound) for bound in bounds))


def concordance(of_cells: Iterable[Split], weights: Floats) -> Floats:
    """The pairs of rows that x and y put in the same order, minus those in opposite order."""
    total = np.zeros(len(weights))
    for split in of_cells:
        total += np.einsum("rc,rc->r", weights.take(split.upper, axis=1), split.balances(weights))
    return total


def concordance_by_cell(x: Ints, y: Ints, sizes: Floats) -> Floats:
    """The same difference, among the pairs that one row of each cell is in."""
    total = np.zeros(len(sizes))
    # A split counts a pair for the cell with the larger y. In the mirror image that is the other.
    for sides in ((x, y), (x.max() - x, y.max() - y)):
        for split in splits(*sides):
            total[split.upper] += split.balances(sizes[None])[0]
    return total
