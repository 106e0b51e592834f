"""Scores passages for a claim with BM25, and says how much of the claim each of them holds.

The constants were chosen on one half of WiCE's claims. benchmarks/evidence.py measures both halves.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise

from labeling.text.suggesting.terms import Word, words_of

# BM25's k1 and b. The usual b of 0.75 suits documents, but a longer sentence really says more.
_SATURATION = 1.2
_LENGTH_PENALTY = 0.2
_WEIGHT_OF_A_NUMBER = 2
_WEIGHT_OF_A_PAIR = 0.4  # of two words that are neighbours in the claim and in the passage
# Texts begin with their main facts, and retrievers with their best chunk. So a passage after this
# many others loses up to a quarter of its score, and none loses more than half.
_PLACE_THAT_LOSES_A_QUARTER = 100
_WEIGHT_ONCE_SHOWN = 0.5  # of a term, after a passage that holds it has been suggested
_CANDIDATES = 30

Weights = dict[str, float]  # by term


class Index:
    """A passage is known by its place in the list that the index was made from."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._terms = [_terms_of(words_of(passage)) for passage in passages]
        self._holders: dict[str, list[int]] = {}  # only of the terms that were looked up
        mean_length = sum(map(len, passages)) / len(passages) if any(passages) else 1
        self._length_factors = [_length_factor(len(text) / mean_length) for text in passages]

    def weigh(self, words: Sequence[Word]) -> Weights:
        """A rare term weighs more. A long word weighs more too, but less than its many terms."""
        weights = dict.fromkeys(_pairs(words), _WEIGHT_OF_A_PAIR)
        for word in words:
            weight = _WEIGHT_OF_A_NUMBER if word.is_number else 1 / math.sqrt(len(word.terms))
            for term in word.terms:
                weights[term] = max(weight, weights.get(term, 0))
        self._look_up(weights)
        return {
            term: weight * self._rarity(term)
            for term, weight in weights.items()
            if self._holders[term]
        }

    def scores(self, weights: Weights) -> dict[int, float]:
        """The score of each passage that has one of the terms."""
        sums: defaultdict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._holders[term]:
                sums[place] += weight
        whole = sum(weights.values())
        return {
            place: held * self._length_factors[place] * _place_factor(place, held / whole)
            for place, held in sums.items()
        }

    def amounts_held(self, amounts: Mapping[Word, float]) -> dict[int, float]:
        """For each passage, the sum over the words of which it has at least half the terms."""
        self._look_up(term for word in amounts for term in word.terms)
        sums: defaultdict[int, float] = defaultdict(float)
        for word, amount in amounts.items():
            counts = Counter(chain.from_iterable(self._holders[term] for term in word.terms))
            for place, count in counts.items():
                if 2 * count >= len(word.terms):
                    sums[place] += amount
        return sums

    def in_order(
        self, weights: Weights, scores: dict[int, float], among: Collection[int], limit: int
    ) -> list[int]:
        """The best passage, and then each time the one that adds the most to those before it.

        A claim often joins facts from several sentences, and chunks often repeat each other.
        """
        best = heapq.nlargest(_CANDIDATES, sorted(among), key=scores.__getitem__)
        waiting = {place: scores[place] for place in best}
        unshown = set(weights)
        held = {place: self._weight_in(place, unshown, weights) for place in best}
        order: list[int] = []
        while waiting and len(order) < limit:
            chosen = max(waiting, key=waiting.__getitem__)
            order.append(chosen)
            del waiting[chosen]
            newly_shown = unshown & self._terms[chosen]
            unshown -= newly_shown
            for place in waiting:
                repeated = self._weight_in(place, newly_shown, weights) / held[place]
                waiting[place] -= scores[place] * repeated * (1 - _WEIGHT_ONCE_SHOWN)
        return order

    def _weight_in(self, place: int, terms: set[str], weights: Weights) -> float:
        # The order of a set differs from process to process, and fsum does not depend on it.
        return math.fsum(weights[term] for term in terms & self._terms[place])

    def _look_up(self, terms: Iterable[str]) -> None:
        """Claims have few of the passages' terms, so listing the holders of all would be slower."""
        new = {term for term in terms if term not in self._holders}
        if not new:
            return
        self._holders.update((term, []) for term in new)
        for place, held in enumerate(self._terms):
            for term in new & held:
                self._holders[term].append(place)

    def _rarity(self, term: str) -> float:
        holders = len(self._holders[term])
        return math.log(1 + (len(self._terms) - holders + 0.5) / (holders + 0.5))


def _terms_of(words: Sequence[Word]) -> set[str]:
    return set(_pairs(words)).union(*[word.terms for word in words])


def _pairs(words: Sequence[Word]) -> Iterator[str]:
    for first, second in pairwise(words):
        if first.substance or second.substance:
            yield f"{first.text}+{second.text}"


def _length_factor(relative_length: float) -> float:
    """BM25's factor for a term that a passage has once. To have it twice counts no more here."""
    stretch = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_length
    return (_SATURATION + 1) / (1 + _SATURATION * stretch)


def _place_factor(place: int, share_held: float) -> float:
    """A passage that holds the whole claim loses nothing, or an early look-alike could beat it."""
    loss = place / (place + _PLACE_THAT_LOSES_A_QUARTER) / 2
    return 1 - loss * (1 - share_held**4)
