"""Counts the threads that a worker has free for each of its queues.

Celery has one pool of threads for all queues, so one kind of work could fill it. The worker
therefore reads a queue only while that queue has a free place. Its messages meanwhile stay with the
broker, where another worker can take them.
"""

import threading
from collections import Counter

from evalapp.work.shutdown import stopping

_free: Counter[str] = Counter()
_counting = threading.Lock()


def add(queue: str, count: int = 1) -> None:
    with _counting:
        _free[queue] += count


def take(queue: str) -> None:
    with _counting:
        _free[queue] -= 1


def has_room(queue: str) -> bool:
    return _free[queue] > 0 and not stopping.is_set()
