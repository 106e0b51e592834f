"""Cuts a paragraph into statements: its sentences, without marks and with their offsets."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from labeling.text.markdown.nodes import Node
from labeling.text.markup import citation_spans
from labeling.text.overlap import count_words
from labeling.text.sentences import Span, sentence_spans_by_windows
from labeling.text.structure.inline_lists import item_starts
from labeling.text.structure.letters import Letters

_LONGEST_TITLE = 8  # words
_WRAPPED_LINE = 60  # A line of this many characters may end only because it was full.
_LINE = re.compile(r"\S[^\n]*")
_ENDS_IN_A_STOP = re.compile(r"[.!?:;。！？：؟।|\]][\"'”)]*$")
_STARTS_AN_ENTRY = re.compile(r"[^\w\s\"'“(]|\w{1,3}[.)] |[^:.,]{1,40}: ")
# The parser takes no item from a list that is written on one line, or in plain text.
_ITEM_MARK = re.compile(
    r"\s*(?:(?P<ordinal>\d\d?\.)(?= [^\d\s])|\d\d?\) (?=[^\d\s])|[-*] (?!\d)|[•◦▪‣●])"
)
_LAYOUT_TAG = re.compile(r"</?(?:final_)?answer>|<br ?/?>", re.IGNORECASE)
_BRACKETED_SOURCE = re.compile(r"\((?:[^\W\d]+:? ){1,2}\d{1,2}(?:[^()\d]{1,16}\d{1,2}){0,9}\)\.?")


class Statement(NamedTuple):
    text: str
    start: int
    end: int
    is_line: bool = False  # It has a line to itself.
    is_bold: bool = False
    is_item: bool = False  # It opens an item of a list that the parser took for prose.


def statements_of(block: Node, item_number: int = 0) -> list[Statement]:
    """`item_number` is that of the list's item that the block belongs to."""
    letters = Letters(block)
    masked = letters.masked
    statements = []
    for line in _lines(masked, letters):
        edges = [line.start, *item_starts(masked, line, item_number), line.end]
        pieces = [Span(start, end) for start, end in pairwise(edges)]
        spans = [span for piece in pieces for span in _sentences(masked, piece, letters)]
        for span in spans:
            # A number that opens a paragraph is content, or the parser would have taken it.
            mark = _ITEM_MARK.match(masked, *span) if span.start else None
            # A number inside a line may be content too, as in the German "2. Klasse".
            keeps_mark = mark and mark["ordinal"] and span.start > line.start
            first = mark.end() if mark and not keeps_mark else span.start
            is_line = len(spans) == 1
            statements.append(_statement(letters, span, first, is_line=is_line, is_item=bool(mark)))
    return statements


def as_one_statement(block: Node) -> Statement | None:
    """None if the block is blank."""
    letters = Letters(block)
    shown = letters.shown
    if not shown.strip():
        return None
    span = Span(len(shown) - len(shown.lstrip()), len(shown.rstrip()))
    return _statement(letters, span, span.start, is_line=True, is_item=False)


def _statement(
    letters: Letters, span: Span, first: int, *, is_line: bool, is_item: bool
) -> Statement:
    """Its wording starts at `first`, which may lie past the mark of an item."""
    start, end = span
    text = _wording(letters.shown[first:end], letters.masked[first:end])
    offsets = letters.start_offset(start), letters.end_offset(end - 1)
    return Statement(text, *offsets, is_line, letters.is_bold(start, end), is_item)


def _wording(shown: str, masked: str) -> str:
    """The words without citations and tags, and with single spaces."""
    citations = citation_spans(masked)
    if citations or "<" in masked:
        kept = list(shown)
        for start, end in citations:
            kept[start:end] = [""] * (end - start)
        for tag in _LAYOUT_TAG.finditer(masked):
            kept[tag.start() : tag.end()] = " " * len(tag[0])
        shown = "".join(kept)
    return " ".join(shown.split())


def _lines(masked: str, letters: Letters) -> Iterator[Span]:
    """A line break ends a statement, unless the text was wrapped to a width."""
    start = 0
    previous: re.Match[str] | None = None
    for line in _LINE.finditer(masked):
        starts_bold = letters.is_bold_at(line.start())
        if previous and not _goes_on(previous[0].rstrip(), line[0], starts_bold):
            yield Span(start, previous.end())
            start = line.start()
        previous = line
    if previous:
        yield Span(start, previous.end())


def _goes_on(line: str, following: str, starts_bold: bool) -> bool:
    if _ENDS_IN_A_STOP.search(line[-4:]) or _STARTS_AN_ENTRY.match(following):
        return False
    if following[0].islower() or line.endswith((",", "，", "、")):
        return True
    return len(line) >= _WRAPPED_LINE and not starts_bold


def _sentences(masked: str, line: Span, letters: Letters) -> list[Span]:
    spans: list[Span] = []
    follows_a_title = False
    for start, end in sentence_spans_by_windows(masked[line.start : line.end].replace("\n", " ")):
        span = Span(line.start + start, line.start + end)
        # "(Passage 2)" after a full stop belongs to the sentence before it.
        if spans and (source := _BRACKETED_SOURCE.match(masked, *span)):
            spans[-1] = Span(spans[-1].start, source.end())
            span = Span(span.end - len(masked[source.end() : span.end].lstrip()), span.end)
        if span.start == span.end:
            continue
        # The exclamation mark in "Yahoo! is older" ends no sentence.
        follows_a_name = spans and masked[spans[-1].end - 1] == "!" and masked[span.start].islower()
        if follows_a_title or follows_a_name:
            span = Span(spans.pop().start, span.end)
        # In "**Storage.** Each plan has 5 GB." the title says nothing by itself.
        is_bold_opening = not spans and not follows_a_title and letters.is_bold(*span)
        follows_a_title = (
            is_bold_opening and count_words(masked[span.start : span.end]) <= _LONGEST_TITLE
        )
        spans.append(span)
    return spans
