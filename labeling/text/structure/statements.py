"""Cuts a paragraph into statements: its sentences, without marks and with their offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from labeling.text.markdown.nodes import Kind, Node
from labeling.text.markup import citation_spans
from labeling.text.overlap import count_words
from labeling.text.sentences import Span, sentence_spans_by_windows
from labeling.text.structure.inline_lists import item_starts

_LONGEST_TITLE = 8  # words
_WRAPPED_LINE = 60  # A line of this many characters may end only because it was full.
_STOP_OR_BRACKET = re.compile(r"[.!?。！？\[\]<【]")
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


@dataclass
class _Letters:
    """A block's characters as they are read. Each list has an entry for each character."""

    shown: list[str] = field(default_factory=list)
    masked: list[str] = field(default_factory=list)  # Here code ends no sentence and cites nothing.
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    bold: list[bool] = field(default_factory=list)

    def add(self, node: Node, *, is_bold: bool = False, is_code: bool = False) -> None:
        if node.kind is Kind.RUN:
            self._add_run(node, is_bold=is_bold, is_code=is_code)
            return
        if node.kind is Kind.ADDRESS:
            self.add(Node(Kind.RUN, node.start, node.start, text=" "))
        first = len(self.shown)
        for child in node.children:
            self.add(
                child,
                is_bold=is_bold or node.kind is Kind.STRONG,
                is_code=is_code or node.kind in (Kind.CODE, Kind.ADDRESS),
            )
        if len(self.shown) > first:  # A statement's offsets include the marks around its words.
            self.starts[first], self.ends[-1] = node.start, node.end

    def _add_run(self, run: Node, *, is_bold: bool, is_code: bool) -> None:
        length = len(run.text)
        self.shown += run.text
        self.masked += _STOP_OR_BRACKET.sub("_", run.text) if is_code else run.text
        self.bold += [is_bold] * length
        if length == run.end - run.start:
            self.starts += range(run.start, run.end)
            self.ends += range(run.start + 1, run.end + 1)
        else:
            self.starts += [run.start] * length
            self.ends += [run.end] * length

    def is_bold(self, span: Span) -> bool:
        return all(self.bold[at] for at in range(*span) if self.shown[at].isalnum())

    def statement(self, span: Span, *, is_line: bool, first: int) -> Statement:
        """Its wording starts at `first`, which may lie past the mark of an item."""
        masked = "".join(self.masked[first : span.end])
        kept = self.shown[first : span.end]
        for start, end in citation_spans(masked):
            kept[start:end] = [""] * (end - start)
        for tag in _LAYOUT_TAG.finditer(masked):
            kept[tag.start() : tag.end()] = " " * len(tag[0])
        text = " ".join("".join(kept).split())
        start, end = self.starts[span.start], self.ends[span.end - 1]
        return Statement(text, start, end, is_line, self.is_bold(span))


def statements_of(block: Node, item_number: int = 0) -> list[Statement]:
    """`item_number` is that of the list's item that the block belongs to."""
    letters = _letters_of(block)
    masked = "".join(letters.masked)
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
            statement = letters.statement(span, is_line=len(spans) == 1, first=first)
            statements.append(statement._replace(is_item=bool(mark)))
    return statements


def as_one_statement(block: Node) -> Statement | None:
    """None if the block is blank."""
    letters = _letters_of(block)
    shown = "".join(letters.shown)
    if not shown.strip():
        return None
    span = Span(len(shown) - len(shown.lstrip()), len(shown.rstrip()))
    return letters.statement(span, is_line=True, first=span.start)


def _letters_of(block: Node) -> _Letters:
    letters = _Letters()
    for child in block.children:
        letters.add(child)
    return letters


def _lines(masked: str, letters: _Letters) -> Iterator[Span]:
    """A line break ends a statement, unless the text was wrapped to a width."""
    start = 0
    previous: re.Match[str] | None = None
    for line in re.finditer(r"\S[^\n]*", masked):
        if previous and not _goes_on(previous[0].rstrip(), line[0], letters.bold[line.start()]):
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


def _sentences(masked: str, line: Span, letters: _Letters) -> list[Span]:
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
        is_short = not spans and count_words(masked[span.start : span.end]) <= _LONGEST_TITLE
        follows_a_title = is_short and not follows_a_title and letters.is_bold(span)
        spans.append(span)
    return spans
