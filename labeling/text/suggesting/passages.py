"""Cuts a row's sources into the passages that can be suggested."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from labeling.text.markdown.nodes import Kind, Node
from labeling.text.markdown.parsing import parse
from labeling.text.sentences import sentence_spans_by_windows

# A log, a tool's JSON or Thai prose has no stops, and would otherwise be one passage.
LONGEST_PASSAGE = 300
_SHORTEST_CUT = 100
_PLACES_TO_CUT = ("\n", "; ", ": ", " | ", " - ", " – ", ", ", "，", "、", ",", " ")
# The sentence splitter keeps these together: the lines of a menu, a heading of a page that has
# lost its line breaks, and the sentences of a quotation. A line that was only wrapped goes on.
_BREAK = regex.compile(
    r"(?<![,-]|\b(?:the|of|an?|and|in|to|by|der|die|das|und))\n(?=[^\p{Ll}\s])"
    r"| (?=#{1,6} \p{L})"
    r"|(?<=\p{Ll}{4}[.!?][\"”)]?) (?=[\"“(]?\p{Lu})"
)
# Every break has one of these signs, which are far quicker to look for.
_SIGN_OF_A_BREAK = re.compile(r"[\n#.!?](?:(?<=[\n#])|[\"”)]? )")


class Passage(NamedTuple):
    """`chunk` is an index into the sources, and the offsets count code points."""

    chunk: int
    start: int
    end: int

    def overlaps(self, other: "Passage") -> bool:
        return self.chunk == other.chunk and self.start < other.end and other.start < self.end


def passages_of(sources: Sequence[str]) -> list[Passage]:
    """The sentences in their order, with the overlong ones in pieces."""
    return [
        Passage(chunk, start, end)
        for chunk, text in enumerate(sources)
        for start, end in passage_spans(text)
    ]


@lru_cache(maxsize=32)  # A sheet both ranks the passages of a source and lists them for the page.
def passage_spans(text: str) -> tuple[tuple[int, int], ...]:
    """The start and end of each passage of one source."""
    return tuple(
        piece
        for sentence in sentence_spans_by_windows(text)
        for start, end in _between_breaks(text, *sentence)
        for piece in _pieces(text, start, end)
    )


def searched_texts(sources: Sequence[str], passages: Sequence[Passage]) -> list[str]:
    """The words by which each passage is found."""
    tables = [_tables_in(text) for text in sources]
    return [
        _searched_text(sources[passage.chunk], passage, tables[passage.chunk])
        for passage in passages
    ]


def _tables_in(text: str) -> list[Node]:
    blocks = parse(text) if "|" in text and "-" in text else []
    tables = (node for block in blocks for node in block.walk() if node.kind is Kind.TABLE)
    return [table for table in tables if len(table.children) > 1]


def _searched_text(text: str, passage: Passage, tables: list[Node]) -> str:
    """A table's header is no evidence by itself, so its words lead to the rows below it."""
    own = text[passage.start : passage.end]
    for table in tables:
        if table.start <= passage.start < table.end:
            header, first_row = table.children[:2]
            names = text[header.start : header.end][:LONGEST_PASSAGE]
            return f"{names} {own}" if passage.end > first_row.start else ""
    return own


def _between_breaks(text: str, start: int, end: int) -> Iterable[tuple[int, int]]:
    sentence = text[start:end]
    if not _SIGN_OF_A_BREAK.search(sentence):
        return [(start, end)]
    cuts = [start + found.end() for found in _BREAK.finditer(sentence)]
    return pairwise([start, *cuts, end])


def _pieces(text: str, start: int, sentence_end: int) -> Iterator[tuple[int, int]]:
    while start < sentence_end:
        is_short = sentence_end - start <= LONGEST_PASSAGE
        end = sentence_end if is_short else _place_to_cut(text, start)
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end


def _place_to_cut(text: str, start: int) -> int:
    for mark in _PLACES_TO_CUT:
        place = text.rfind(mark, start + _SHORTEST_CUT, start + LONGEST_PASSAGE)
        if place >= 0:
            return place + len(mark)
    return start + LONGEST_PASSAGE
