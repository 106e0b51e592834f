"""Suggests the passages that a claim may rest on, and decides which come close enough to it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from labeling.text.suggesting.citations import (
    Citation,
    citations_in,
    cited_between,
    without_citations,
)
from labeling.text.suggesting.index import Index, distinct_words
from labeling.text.suggesting.passages import Passage, passages_of
from labeling.text.suggesting.terms import Word

MOST_SUGGESTIONS = 8
_SHARE_OF_BEST_SCORE = 0.25


class Stretch(NamedTuple):
    """Where a claim stands in the whole answer. Without offsets, only its own text can cite."""

    text: str = ""
    start: int | None = None
    end: int | None = None


class Suggestions(NamedTuple):
    passages: list[Passage]  # best first, and only such as come close
    cited: list[int]  # the chunks that the claim cites, counted from 0

    @property
    def is_close(self) -> bool:
        return bool(self.passages)


class _Matches(NamedTuple):
    words: list[Word]
    cited: list[int]
    scores: dict[int, float]
    close: set[int]


class Finder:
    """Reads a row's sources once, for all of its claims. The first `citable` can be cited."""

    def __init__(self, sources: Sequence[str], citable: int | None = None) -> None:
        self._passages = passages_of(sources)
        self._index = Index([sources[chunk][start:end] for chunk, start, end in self._passages])
        self._citable = len(sources) if citable is None else citable
        self._citations: dict[str, list[Citation]] = {}

    def suggest(self, claim: str, stretch: Stretch | None = None) -> Suggestions:
        """The best passage of each cited chunk comes first, and then the best of all others."""
        words, cited, scores, close = self._match(claim, stretch)
        best_of_cited: dict[int, int] = {}
        for place in sorted(close, key=lambda place: (-scores[place], place)):
            if self._passages[place].chunk in cited:
                best_of_cited.setdefault(self._passages[place].chunk, place)
        ranked = self._index.in_order(words, scores, close, MOST_SUGGESTIONS)
        order = list(dict.fromkeys([*best_of_cited.values(), *ranked]))[:MOST_SUGGESTIONS]
        return Suggestions([self._passages[place] for place in order], cited)

    def comes_close(self, passage: Passage, claim: str, stretch: Stretch | None = None) -> bool:
        """The passage may be any part of a source, such as a judge's quote."""
        close = self._match(claim, stretch).close
        return any(passage.overlaps(self._passages[place]) for place in close)

    def nearest(self, claim: str, limit: int) -> list[Passage]:
        """The best passages however far off they are, for where some must be shown."""
        words, _, scores, _ = self._match(claim, None)
        ranked = self._index.in_order(words, scores, scores, limit)
        unrelated = [place for place in range(len(self._passages)) if place not in scores]
        return [self._passages[place] for place in (ranked + unrelated)[:limit]]

    def _match(self, claim: str, stretch: Stretch | None) -> _Matches:
        words = distinct_words(without_citations(claim, self._citations_in(claim)))
        cited = self._cited(claim, stretch or Stretch())
        scores = self._index.scores(words)
        return _Matches(words, cited, scores, self._close(words, cited, scores))

    def _close(self, words: list[Word], cited: list[int], scores: dict[int, float]) -> set[int]:
        content = [word for word in words if word.is_content] or words
        held = self._index.words_held(content)
        close = {place for place in held if self._passages[place].chunk in cited}
        if max(map(len, held.values()), default=0) >= math.sqrt(len(content)) / 2:
            best = max((scores[place] for place in held), default=0)
            close.update(place for place in held if scores[place] >= _SHARE_OF_BEST_SCORE * best)
        return close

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
