"""Suggests the passages that a claim may rest on, and decides which come close enough to it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from labeling.text.suggesting.citations import (
    Citation,
    citations_in,
    cited_between,
    without_citations,
)
from labeling.text.suggesting.index import Index
from labeling.text.suggesting.passages import LONGEST_PASSAGE, Passage, passages_of, searched_texts
from labeling.text.suggesting.terms import Word, words_of

MOST_SUGGESTIONS = 8
# A passage comes close if it holds this much times the claim's substance to this power. So the
# share that it must hold falls as claims get longer, since they draw on several passages.
# The bar is low, since "no passage comes close" may lead a person to a wrong Unsupported.
_SUBSTANCE_NEEDED = 0.4
_GROWTH_WITH_THE_CLAIM = 0.65
# One shared word is enough only for a short claim.
_WORDS_OF_A_SHORT_CLAIM = 4
_MOST_BY_ONE_WORD = 0.9
# An item with this much substance says enough by itself, and its lead-in counts for less.
_SUBSTANCE_OF_A_WHOLE_ITEM = 4
_WEIGHT_OF_A_LEAD_IN = 0.4


class Stretch(NamedTuple):
    """Where a claim stands in the whole answer. Without offsets, only its own text can cite."""

    text: str = ""
    start: int | None = None
    end: int | None = None


_NOWHERE = Stretch()


class Suggestions(NamedTuple):
    passages: list[Passage]  # best first, and only such as come close
    cited: list[int]  # the chunks that the claim cites, counted from 0

    @property
    def is_close(self) -> bool:
        return bool(self.passages)


class Finder:
    """Reads a row's sources once, for all of its claims. The first `citable` can be cited."""

    def __init__(self, sources: Sequence[str], citable: int | None = None) -> None:
        self._sources = sources
        self._citable = len(sources) if citable is None else citable
        self._citations: dict[str, list[Citation]] = {}

    def suggest(self, claim: str, stretch: Stretch = _NOWHERE) -> Suggestions:
        """The best passage of each cited chunk comes first, and then the best of all others."""
        words, cited = self._words(claim), self._cited(claim, stretch)
        own_words = _without_lead_in(claim, words, stretch)
        weights = self._index.weigh(words)
        if own_words != words:
            lowered = {term: weight * _WEIGHT_OF_A_LEAD_IN for term, weight in weights.items()}
            weights = lowered | self._index.weigh(own_words)
        scores = self._index.scores(weights)
        close = self._close(own_words, cited)
        in_cited = [place for place in close if self._passages[place].chunk in cited]
        best_of_cited: dict[int, int] = {}
        for place in sorted(in_cited, key=lambda place: (-scores[place], place)):
            best_of_cited.setdefault(self._passages[place].chunk, place)
        ranked = self._index.in_order(weights, scores, close, MOST_SUGGESTIONS)
        order = list(dict.fromkeys([*best_of_cited.values(), *ranked]))[:MOST_SUGGESTIONS]
        return Suggestions([self._passages[place] for place in order], cited)

    def comes_close(self, passage: Passage, claim: str, stretch: Stretch = _NOWHERE) -> bool:
        """The passage may be any part of a source, such as a judge's quote."""
        words = _without_lead_in(claim, self._words(claim), stretch)
        text = self._text(passage)
        # Most passages come close by themselves, so a submit need not read the other sources.
        if len(text) <= LONGEST_PASSAGE and _closeness(Index([text]), words).get(0, 0) >= 1:
            return True
        close = self._close(words, self._cited(claim, stretch))
        return any(passage.overlaps(self._passages[place]) for place in close)

    def nearest(self, claim: str, limit: int) -> list[Passage]:
        """The best passages however far off they are, for where some must be shown."""
        weights = self._index.weigh(self._words(claim))
        scores = self._index.scores(weights)
        ranked = self._index.in_order(weights, scores, scores, limit)
        unrelated = [place for place in range(len(self._passages)) if place not in scores]
        return [self._passages[place] for place in (ranked + unrelated)[:limit]]

    @cached_property
    def _passages(self) -> list[Passage]:
        return passages_of(self._sources)

    @cached_property
    def _index(self) -> Index:
        return Index(searched_texts(self._sources, self._passages))

    def _text(self, passage: Passage) -> str:
        return self._sources[passage.chunk][passage.start : passage.end]

    def _words(self, claim: str) -> list[Word]:
        return words_of(without_citations(claim, self._citations_in(claim)))

    def _close(self, words: list[Word], cited: list[int]) -> list[int]:
        """Half as much will do in a cited chunk, and anywhere once one passage comes close."""
        closeness = _closeness(self._index, words)
        half_close = [place for place, value in closeness.items() if value >= 0.5]
        if max(closeness.values(), default=0) >= 1:
            return half_close
        return [place for place in half_close if self._passages[place].chunk in cited]

    def _cited(self, claim: str, stretch: Stretch) -> list[int]:
        text, start, end = stretch
        cited = []
        if start is not None and end is not None and 0 <= start < end <= len(text):
            cited = cited_between(self._citations_in(text), text, start, end)
        return cited or cited_between(self._citations_in(claim), claim, 0, len(claim))

    def _citations_in(self, text: str) -> list[Citation]:
        if text not in self._citations:
            self._citations[text] = citations_in(text, self._citable)
        return self._citations[text]


def _without_lead_in(claim: str, words: list[Word], stretch: Stretch) -> list[Word]:
    """A list's item is drafted as "lead-in: item", which pulls every item to the same passage."""
    text, start, end = stretch
    if ": " not in claim or start is None or end is None:
        return words
    in_place = set(words_of(text[start:end]))
    own = [word for word in words if word in in_place]
    is_whole = sum(word.substance for word in set(own)) >= _SUBSTANCE_OF_A_WHOLE_ITEM
    return own if is_whole else words


def _closeness(index: Index, words: list[Word]) -> dict[int, float]:
    """What each passage holds of the claim, where 1 is just enough to come close."""
    substances = {word: word.substance for word in words if word.substance}
    substances = substances or dict.fromkeys(words, 1)
    needed = _SUBSTANCE_NEEDED * sum(substances.values()) ** _GROWTH_WITH_THE_CLAIM
    most = _MOST_BY_ONE_WORD if len(substances) > _WORDS_OF_A_SHORT_CLAIM else 1
    return index.amounts_held({word: min(most, own / needed) for word, own in substances.items()})
