"""Which of a judge's claims stands for which of the people's."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from labeling.text import overlap

ALIKE = 0.5  # the least share of words that makes two claims the same one
WITHIN = 0.75  # the least share of a claim's words that makes it part of a longer one

words = lru_cache(4096)(overlap.words)  # every pin meets the same claims


class Match(NamedTuple):
    claim: int
    exact: bool


def align(ours: Sequence[str], theirs: Sequence[str]) -> list[Match | None]:
    """For each of their claims, the closest of ours. Several may share one, as its parts."""
    if ours == theirs:
        return [Match(place, True) for place in range(len(ours))]
    our_words = [words(text) for text in ours]
    matches: list[Match | None] = []
    taken: set[int] = set()
    for text in theirs:
        wanted = words(text)
        alike = _alike(wanted, our_words)
        if (most := max(alike, default=0)) < ALIKE:
            matches.append(None)
            continue
        if (place := alike.index(most)) in taken:  # of two equal claims, the one that is still free
            place = next(
                (n for n, one in enumerate(alike) if one == most and n not in taken), place
            )
        taken.add(place)
        matches.append(
            Match(place, wanted == our_words[place] and _bare(text) == _bare(ours[place]))
        )
    return matches


def is_part(part: str, whole: str) -> bool:
    return 0 < WITHIN * len(words(part)) <= len(words(part) & words(whole))


def _alike(theirs: frozenset[str], ours: list[frozenset[str]]) -> list[float]:
    """Dice's coefficient, or more where theirs is a short claim split from a long one of ours."""
    own = len(theirs) or 1
    longest = own * (2 * WITHIN / ALIKE - 1)  # beyond which the length of ours no longer counts
    return [2 * len(theirs & one) / (own + min(len(one), longest)) for one in ours]


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(".。 ").split()
