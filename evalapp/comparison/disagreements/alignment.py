"""Matches a judge's claims to the labelled claims, by the words that they share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from labeling.text import overlap

ALIKE = 0.5  # the least share of words that makes two claims the same one
WITHIN = 0.75  # the least share of a claim's words that makes it part of a longer one

words = lru_cache(4096)(overlap.words)  # cached, since every pin is matched to the same claims


class Match(NamedTuple):
    claim: int  # its place among the labelled claims
    exact: bool


def align(labelled: Sequence[str], judged: Sequence[str]) -> list[Match | None]:
    """For each judged claim, the closest labelled one. Several may share one, as its parts."""
    if labelled == judged:
        return [Match(place, exact=True) for place in range(len(labelled))]
    return list(_align_by_words(tuple(labelled), tuple(judged)))


@lru_cache(64)  # Pins of one framework and judge often find the very same claims in a row.
def _align_by_words(labelled: tuple[str, ...], judged: tuple[str, ...]) -> list[Match | None]:
    labelled_words = [words(text) for text in labelled]
    matches: list[Match | None] = []
    taken: set[int] = set()
    for text in judged:
        judged_words = words(text)
        similarities = _similarities(judged_words, labelled_words)
        best = max(similarities, default=0)
        if best < ALIKE:
            matches.append(None)
            continue
        place = similarities.index(best)
        if text.endswith(":") and _only_introduces(text, labelled[place]):
            matches.append(None)
            continue
        if place in taken:  # of several equally close claims, prefer one that is still free
            closest = (other for other, value in enumerate(similarities) if value == best)
            place = next((other for other in closest if other not in taken), place)
        taken.add(place)
        is_exact = judged_words == labelled_words[place] and _bare(text) == _bare(labelled[place])
        matches.append(Match(place, is_exact))
    return matches


def is_part(part: str, longer: str) -> bool:
    return 0 < WITHIN * len(words(part)) <= len(words(part) & words(longer))


def _only_introduces(judged: str, labelled: str) -> bool:
    """A list's items carry their lead-in, but a verdict on the lead-in is about none of them."""
    lead_in, _, item = labelled.partition(": ")
    is_lead_in = is_part(lead_in.rpartition(" · ")[2], judged)
    return is_lead_in and bool(item) and not is_part(item, judged)


def _similarities(judged: frozenset[str], labelled: list[frozenset[str]]) -> list[float]:
    """Dice's coefficient with each labelled claim, whose length counts only up to a cap.

    The cap lets a short claim that the judge split from a long one still reach ALIKE.
    """
    size = len(judged) or 1
    cap = size * (2 * WITHIN / ALIKE - 1)
    return [
        2 * len(judged & claim) / (size + (len(claim) if len(claim) < cap else cap))
        for claim in labelled
    ]


def _bare(text: str) -> list[str]:
    """The words in order, without their case and the final full stop."""
    return text.casefold().rstrip(".。 ").split()
