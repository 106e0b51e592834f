"""Pauses between the batches of a long action, so that annotators can write meanwhile.

SQLite has no queue of writers. One that finds the lock taken sleeps and tries again, and would
never get its turn if each batch began the moment that the last one ended. So a pause lasts as long
as the sleep of a writer that has waited all through the transaction. That is for a statement which
stands alone: a transaction that waits to begin tries again every millisecond.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from django.db import connection, transaction

Thing = TypeVar("Thing")

# The milliseconds that a waiting writer sleeps in turn, in SQLite's `sqliteDefaultBusyCallback`.
# After these it sleeps as long as the last one, again and again.
_SLEEPS = (1, 2, 5, 10, 15, 20, 25, 25, 25, 50, 50, 100)
_TIME_TO_WAKE = 1  # in milliseconds
_SECONDS_FOR_A_PORTION = 0.03
_FIRST_PORTION, _SMALLEST_PORTION, _LARGEST_PORTION = 50, 25, 200


class Pacer:
    """Spaces the transactions of one action. What it does between two counts as their pause."""

    def __init__(self) -> None:
        self._free_until = 0.0  # by `time.monotonic`
        self._last_seconds = 0.0
        self._portion_size = _FIRST_PORTION

    @contextmanager
    def transaction(self) -> Iterator[None]:
        time.sleep(max(self._free_until - time.monotonic(), 0))
        with transaction.atomic():
            began = time.monotonic()
            yield
            before_commit = time.monotonic()
        # Most of SQLite's commit is a checkpoint, which holds up no writer. PostgreSQL checks the
        # foreign keys in its commit, and keeps its locks meanwhile.
        ended = before_commit if connection.vendor == "sqlite" else time.monotonic()
        self._last_seconds = ended - began
        self._free_until = time.monotonic() + _pause_after(self._last_seconds)

    def portions(self, things: Iterable[Thing]) -> Iterator[list[Thing]]:
        """As many at a time as fit one short transaction, which the caller makes for each."""
        remaining = iter(things)
        while portion := list(islice(remaining, self._portion_size)):
            yield portion
            is_typical = len(portion) == self._portion_size  # A small rest is mostly overhead.
            if self._last_seconds and (is_typical or self._last_seconds > _SECONDS_FOR_A_PORTION):
                fitting = int(len(portion) * _SECONDS_FOR_A_PORTION / self._last_seconds)
                largest = min(2 * self._portion_size, _LARGEST_PORTION)
                self._portion_size = min(max(fitting, _SMALLEST_PORTION), largest)


@contextmanager
def one_of_many_transactions() -> Iterator[None]:
    began = time.monotonic()
    with transaction.atomic():
        yield
    give_way(began)


def give_way(began: float) -> None:
    """Pauses after a transaction. `began` is `time.monotonic()` at the transaction's start."""
    time.sleep(_pause_after(time.monotonic() - began))


def _pause_after(transaction_seconds: float) -> float:
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return 0
    waited = 0
    for sleep in _SLEEPS:
        waited += sleep
        if waited > 1000 * transaction_seconds:
            break
    return (sleep + _TIME_TO_WAKE) / 1000
