"""Letting annotators write between the batches of a long action.

SQLite has no queue of writers. One that finds the lock taken sleeps and tries again, and would
never get its turn if each batch began the moment that the last one ended.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

_LONGEST_PAUSE = 0.11  # seconds. A writer that waits tries again at least every tenth of a second
_SHARE_OF_THE_WORK = 1 / 3


@contextmanager
def one_of_many_transactions() -> Iterator[None]:
    began = time.monotonic()
    with transaction.atomic():
        yield
    give_way(began)


def give_way(began: float) -> None:
    """After a transaction that began then, by `time.monotonic`."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min((time.monotonic() - began) * _SHARE_OF_THE_WORK, _LONGEST_PAUSE))
