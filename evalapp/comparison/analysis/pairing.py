"""Pairs the rows of two lists that answer the same question: first by id, and then by text."""

from collections import defaultdict, deque
from collections.abc import Sequence
from operator import itemgetter

Named = tuple[str, str]  # a row's id, and its question


def pair_rows(old: Sequence[Named], new: Sequence[Named]) -> list[tuple[int, int]]:
    """Each pair is a place in `old` and a place in `new`. No row is in two pairs."""
    old_place_of: dict[int, int] = {}
    for name_of in (itemgetter(0), itemgetter(1)):  # the id, and then the question
        unpaired: dict[str, deque[int]] = defaultdict(deque)
        taken = set(old_place_of.values())
        for place, row in enumerate(old):
            if place not in taken:
                unpaired[name_of(row)].append(place)
        for place, row in enumerate(new):
            if place not in old_place_of and unpaired[name_of(row)]:
                old_place_of[place] = unpaired[name_of(row)].popleft()
    return [(old_place, new_place) for new_place, old_place in sorted(old_place_of.items())]
