"""Pauses between the batches of a long action, so that annotators can write meanwhile.

SQLite has no queue of writers. One that finds the lock taken sleeps and tries again, and would
never get its turn if each batch began the moment that the last one ended.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_LONGEST_PAUSE = 0.11  # A waiting writer tries again at least every 0.1 seconds.
_SHARE_OF_THE_WORK = 1 / 3


@contextmanager
def one_of_many_transactions() -> Iterator[None]:
    began = time.monotonic()
    with transaction.atomic():
        yield
    give_way(began)


def give_way(began: float) -> None:
    """Pauses after a transaction. `began` is `time.monotonic()` at the transaction's start."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min((time.monotonic() - began) * _SHARE_OF_THE_WORK, _LONGEST_PAUSE))
