"""Numbers the questions, and adds up the weights of groups for many resamples at once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalapp.stats.figure import Floats, Ints

# Adding up one item costs about as much as this many steps of a matrix product.
_STEPS_FOR_AN_ITEM = 150
_LARGEST_TABLE = 2_000_000  # entries


def count_distinct(questions: Ints) -> int:
    return int(np.count_nonzero(np.bincount(questions)))


def renumbered(questions: Ints) -> Ints:
    """The same questions in the same order, numbered from 0 without gaps."""
    new_numbers = (np.bincount(questions) > 0).cumsum() - 1
    return new_numbers[questions]


class Groups:
    """Groups items by their key, in rising order.

    `columns` says where each item finds its weight, as a row finds it under its question. Without
    it, each item has a column of its own.
    """

    def __init__(self, keys: Floats | Ints, columns: Ints | None = None) -> None:
        self.keys, self.group_of = np.unique(keys, return_inverse=True)
        self._columns = np.arange(len(keys)) if columns is None else columns
        self._column_count = int(self._columns.max()) + 1
        entries = self._column_count * len(self.keys)
        self._suits_a_table = entries <= min(_LARGEST_TABLE, _STEPS_FOR_AN_ITEM * len(keys))

    @property
    def width(self) -> int:
        """How many numbers `sums` makes of each line of weights."""
        return len(self.keys) if self._suits_a_table else len(self._columns)

    def totals(self, values: Floats) -> Floats:
        """Adds up one value for each item."""
        return np.bincount(self.group_of, values).astype(float, copy=False)

    def sums(self, weights: Floats | Ints) -> Floats:
        """Adds up each line of whole-number weights. The result has a column for each group."""
        if len(weights) == 1:
            return self.totals(weights[0, self._columns].astype(float))[None]
        if self._suits_a_table:
            # Single precision holds each whole number up to 16 million, so these sums are exact
            # in whatever order a machine adds them.
            return (weights[:, : self._column_count].astype(np.float32) @ self._table).astype(float)
        columns, starts = self._sorted_by_group
        of_items = weights.take(columns, axis=1).astype(float, copy=False)
        if len(starts) == len(columns):  # each group has one item
            return of_items
        return np.add.reduceat(of_items, starts, axis=1)

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        """How many items each column has in each group."""
        shape = self._column_count, len(self.keys)
        places = self._columns * len(self.keys) + self.group_of
        return np.bincount(places, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32)

    @cached_property
    def _sorted_by_group(self) -> tuple[Ints, Ints]:
        """The items' columns in the order of their groups, and where each group starts."""
        order = np.argsort(self.group_of, kind="stable")
        starts = np.searchsorted(self.group_of[order], np.arange(len(self.keys)))
        return self._columns[order], starts
