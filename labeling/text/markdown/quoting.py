"""Gives a stretch of a text in the words that a reader of the rendered text sees."""

from collections.abc import Iterator
from functools import lru_cache

from labeling.text.markdown.nodes import Kind, Node
from labeling.text.markdown.parsing import parse

_ENDING_A_LINE = (
    Kind.PARAGRAPH,
    Kind.HEADING,
    Kind.HEADER_ROW,
    Kind.ROW,
    Kind.CODE_BLOCK,
    Kind.LANGUAGE,
)
_parsed = lru_cache(maxsize=16)(parse)  # One page quotes the same text many times.


def quote(text: str, start: int, end: int) -> str:
    """The whole text is parsed, since a stretch may begin inside a table or between two marks."""
    pieces = (piece for block in _parsed(text) for piece in _pieces(block, start, end))
    return "".join(pieces).strip() or text[start:end]


def _pieces(node: Node, start: int, end: int) -> Iterator[str]:
    if node.end <= start or end <= node.start:
        return
    if node.kind is Kind.RUN:
        inside = node.text[max(0, start - node.start) : end - node.start]
        yield inside if node.is_one_to_one else node.text
    if node.kind is Kind.ADDRESS:
        yield " "
    for child in node.children:
        yield from _pieces(child, start, end)
        if child.kind is Kind.CELL and child is not node.children[-1] and start < child.end < end:
            yield " · "
    if node.kind in _ENDING_A_LINE:
        yield "\n"
