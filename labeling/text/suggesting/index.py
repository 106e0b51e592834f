"""Scores passages for a claim with BM25, and says how much of the claim each of them holds."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from labeling.text.suggesting.terms import Word, tokens_of, words_of

# BM25's k1 and b. The usual b of 0.75 suits documents, but a longer sentence really says more.
_SATURATION = 1.2
_LENGTH_PENALTY = 0.2
# What is left of a term's weight once a passage that holds it has been suggested.
_WEIGHT_ONCE_SHOWN = 0.5
_CANDIDATES = 30


def distinct_words(text: str) -> list[Word]:
    return list(dict.fromkeys(word for token in tokens_of(text) for word in words_of(token)))


class Index:
    """A passage is known by its place in the list that the index was made from."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._holders: defaultdict[str, set[int]] = defaultdict(set)
        holders_of_tokens = defaultdict(list)
        for place, passage in enumerate(passages):
            for token in tokens_of(passage):
                holders_of_tokens[token].append(place)
        for token, places in holders_of_tokens.items():
            for word in words_of(token):
                for term in word.terms:
                    self._holders[term].update(places)
        mean_length = sum(map(len, passages)) / max(1, len(passages))
        self._length_factors = [_length_factor(len(text) / (mean_length or 1)) for text in passages]

    def scores(self, words: Iterable[Word]) -> dict[int, float]:
        """The score of each passage that shares a term with the words."""
        sums: defaultdict[int, float] = defaultdict(float)
        for term, weight in self._weights(words).items():
            for place in self._holders[term]:
                sums[place] += weight
        return {place: total * self._length_factors[place] for place, total in sums.items()}

    def words_held(self, words: Iterable[Word]) -> dict[int, set[Word]]:
        """For each passage, the words of which it has at least half the terms."""
        held = defaultdict(set)
        for word in words:
            counts: Counter[int] = Counter()
            for term in word.terms:
                counts.update(self._holders.get(term, ()))
            for place, count in counts.items():
                if 2 * count >= len(word.terms):
                    held[place].add(word)
        return held

    def in_order(
        self, words: Iterable[Word], scores: dict[int, float], among: Collection[int], limit: int
    ) -> list[int]:
        """The best passage, and then each time the one that adds the most to those before it.

        A claim often joins facts from several sentences, and chunks often repeat each other.
        """
        weights = self._weights(words)
        best = heapq.nlargest(_CANDIDATES, sorted(among), key=scores.__getitem__)
        waiting = {place: scores[place] for place in best}
        order: list[int] = []
        while waiting and len(order) < limit:
            chosen = max(waiting, key=waiting.__getitem__)
            order.append(chosen)
            del waiting[chosen]
            for term in [term for term in weights if chosen in self._holders[term]]:
                lost = weights.pop(term) * (1 - _WEIGHT_ONCE_SHOWN)
                for place in self._holders[term].intersection(waiting):
                    waiting[place] -= lost * self._length_factors[place]
        return order

    def _weights(self, words: Iterable[Word]) -> dict[str, float]:
        """A rare term weighs more. A long word weighs more too, but less than its many terms."""
        weights: dict[str, float] = {}
        for word in words:
            for term in word.terms:
                if term in self._holders:
                    weight = self._rarity(term) / math.sqrt(len(word.terms))
                    weights[term] = max(weight, weights.get(term, 0))
        return weights

    def _rarity(self, term: str) -> float:
        holders = len(self._holders[term])
        return math.log(1 + (len(self._length_factors) - holders + 0.5) / (holders + 0.5))


def _length_factor(relative_length: float) -> float:
    """BM25's factor for a term that a passage has once. To have it twice counts no more here."""
    stretch = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_length
    return (_SATURATION + 1) / (1 + _SATURATION * stretch)
