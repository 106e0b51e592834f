"""Renders a text as HTML that is safe to show, and that says where each run of text came from."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from labeling.text.markdown.nodes import Kind, Node
from labeling.text.markdown.parsing import parse, runs_of

# No element here can run a script, load anything or lead anywhere.
_TAGS = {
    Kind.REASONING: ('<p class="reasoning" dir="auto">', "</p>"),
    Kind.PARAGRAPH: ('<p dir="auto">', "</p>"),
    # A text's own headings stay out of the outline of the page that shows it.
    Kind.HEADING: ('<p class="heading" dir="auto">', "</p>"),
    Kind.QUOTE: ('<blockquote dir="auto">', "</blockquote>"),
    Kind.CODE_BLOCK: ('<pre dir="ltr">', "</pre>"),
    Kind.TABLE: ('<div class="table" tabindex="0" dir="auto"><table>', "</table></div>"),
    Kind.HEADER_ROW: ("<tr>", "</tr>"),
    Kind.ROW: ("<tr>", "</tr>"),
    Kind.RULE: ("<hr>", ""),
    Kind.STRONG: ("<strong>", "</strong>"),
    Kind.EMPHASIS: ("<em>", "</em>"),
    Kind.CODE: ("<code>", "</code>"),
    Kind.LINK: ('<span class="link">', "</span>"),
    Kind.ADDRESS: ('<span class="address">', "</span>"),
    Kind.LANGUAGE: ('<span class="language">', "</span>"),
}
# A browser would hide these characters, or let them reverse the letters that follow.
_VISIBLE_FORMS = {
    **{chr(code): chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n"},
    **{chr(0xE0000 + code): chr(code) for code in range(0x20, 0x7F)},
    "\u202d": "⇥",
    "\u202e": "⇤",
}
_HIDDEN = re.compile(f"[{''.join(_VISIBLE_FORMS)}]")


class Mark(NamedTuple):
    """A stretch of the stored text to show in an element with this tag and these attributes."""

    start: int
    end: int
    tag: str = "mark"
    attributes: Mapping[str, str] = {}


def render(text: str, marks: Sequence[Mark] = ()) -> str:
    """Every run of text is a `<span data-at="START" data-end="END">`, in code points.

    Where a run is END - START long, its characters map one to one. Any other run is one unit.
    Where marks overlap, the later one shows. A mark with a class gets "first" too where it begins.
    """
    run_html = _Marker(text, marks).run_html if marks else _run_html
    return "".join(_html(block, run_html) for block in parse(text))


def render_original(text: str, marks: Sequence[Mark] = ()) -> str:
    """The same, with the text as it is stored and no mark of it read as Markdown."""
    paragraph = Node(Kind.PARAGRAPH, 0, len(text), runs_of(text, 0, len(text)))
    return _html(paragraph, _Marker(text, marks).run_html) if text else ""


class _Marker:
    def __init__(self, text: str, marks: Sequence[Mark]) -> None:
        self._marks = marks
        self._begun: set[int] = set()
        self._mark_at: list[int | None] = [None] * len(text)
        for number, mark in enumerate(marks):
            end = min(mark.end, len(text))
            self._mark_at[mark.start : end] = [number] * (end - mark.start)

    def run_html(self, run: Node) -> str:
        if not run.is_one_to_one:
            return self._piece_html(run, self._mark_at[run.start])
        pieces = []
        start = run.start
        for number, characters in groupby(self._mark_at[run.start : run.end]):
            end = start + len(list(characters))
            piece = Node(Kind.RUN, start, end, text=run.text[start - run.start : end - run.start])
            pieces.append(self._piece_html(piece, number))
            start = end
        return "".join(pieces)

    def _piece_html(self, piece: Node, number: int | None) -> str:
        if number is None:
            return _run_html(piece)
        mark = self._marks[number]
        attributes = dict(mark.attributes)
        if "class" in attributes and number not in self._begun:
            self._begun.add(number)
            attributes["class"] += " first"
        listed = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
        return _run_html(piece, f"<{mark.tag}{listed}>", f"</{mark.tag}>")


def _run_html(run: Node, opening: str = "", closing: str = "") -> str:
    content = opening + _escaped(run.text) + closing
    return f'<span data-at="{run.start}" data-end="{run.end}">{content}</span>'


def _escaped(text: str) -> str:
    if not text.isprintable():
        text = _HIDDEN.sub(lambda hidden: _VISIBLE_FORMS[hidden[0]], text)
    return html.escape(text, quote=False)


def _html(node: Node, run_html: Callable[[Node], str], parent: Node | None = None) -> str:
    if node.kind is Kind.RUN:
        return run_html(node)
    opening, closing = _tags(node, parent)
    if parent:  # A list or a quote can take its direction only from children that set none.
        opening = opening.replace(' dir="auto"', "")
    return opening + "".join(_html(child, run_html, node) for child in node.children) + closing


def _tags(node: Node, parent: Node | None) -> tuple[str, str]:
    match node.kind:
        case Kind.LIST if node.children[0].number is None:
            return '<ul dir="auto">', "</ul>"
        case Kind.LIST:
            return '<ol dir="auto">', "</ol>"
        case Kind.ITEM:
            return "<li>" if node.number is None else f'<li value="{node.number}">', "</li>"
        case Kind.CELL if parent and parent.kind is Kind.HEADER_ROW and node.children:
            return "<th>", "</th>"
        case Kind.CELL:
            return "<td>", "</td>"
    return _TAGS[node.kind]
