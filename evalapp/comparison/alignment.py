"""Which of a judge's claims stands for which of the people's."""

from collections.abc import Sequence
from typing import NamedTuple

from labeling.text.overlap import similarity, words

ALIKE = 0.5  # the least share of words that makes two claims the same one


class Match(NamedTuple):
    claim: int
    exact: bool


def align(ours: Sequence[str], theirs: Sequence[str]) -> list[Match | None]:
    """For each of their claims, the closest of ours. Several may share one, as its parts."""
    our_words = [words(text) for text in ours]
    matches: list[Match | None] = []
    taken: set[int] = set()
    for text in theirs:
        wanted = words(text)
        # Of two equal claims, the one that is still free.
        ranked = [(similarity(wanted, one), n not in taken, -n) for n, one in enumerate(our_words)]
        alike, _, negated = max(ranked, default=(0.0, False, 0))
        if alike < ALIKE:
            matches.append(None)
        else:
            taken.add(-negated)
            matches.append(Match(-negated, _bare(text) == _bare(ours[-negated])))
    return matches


def _bare(text: str) -> list[str]:
    return text.casefold().rstrip(".。 ").split()
