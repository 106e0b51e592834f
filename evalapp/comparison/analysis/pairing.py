"""Which two rows answer the same question: those with one id, and else those with one text."""

from collections import defaultdict, deque
from collections.abc import Sequence

Named = tuple[str, str]  # a row's id, and its question


def pair_rows(old: Sequence[Named], new: Sequence[Named]) -> list[tuple[int, int]]:
    """As places in the two lists. No row is in two pairs."""
    partners: dict[int, int] = {}
    for by in (0, 1):
        waiting: dict[str, deque[int]] = defaultdict(deque)
        taken = set(partners.values())
        for place, names in enumerate(old):
            if place not in taken:
                waiting[names[by]].append(place)
        for place, names in enumerate(new):
            if place not in partners and waiting[names[by]]:
                partners[place] = waiting[names[by]].popleft()
    return [(first, second) for second, first in sorted(partners.items())]
