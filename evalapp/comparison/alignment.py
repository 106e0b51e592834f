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
        # Of two equal claims, the one that is still free.
        ranked = [(_alike(wanted, one), n not in taken, -n) for n, one in enumerate(our_words)]
        alike, _, negated = max(ranked, default=(0.0, False, 0))
        if alike < ALIKE:
            matches.append(None)
        else:
            taken.add(-negated)
            matches.append(Match(-negated, _bare(text) == _bare(ours[-negated])))
    return matches


def is_part(part: str, whole: str) -> bool:
    return _share(words(part), words(whole)) >= WITHIN


def _alike(theirs: frozenset[str], ours: frozenset[str]) -> float:
    """Judges split a long sentence into short claims, each with few of its words."""
    return max(overlap.similarity(theirs, ours), _share(theirs, ours) * ALIKE / WITHIN)


def _share(part: frozenset[str], whole: frozenset[str]) -> float:
    return len(part & whole) / len(part) if part else 0.0


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(".。 ").split()
