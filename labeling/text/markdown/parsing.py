"""Parses a text into a tree, with pyromark (CommonMark with tables). Nothing is left out."""

import html
import re
from itertools import groupby
from typing import Any

import pyromark

from labeling.text.markdown import literal
from labeling.text.markdown.nodes import INLINE_KINDS, Kind, Node
from labeling.text.markdown.reasoning import reasoning_spans

_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_MAX_DEPTH = 32
_KINDS = {
    "Paragraph": Kind.PARAGRAPH,
    "Heading": Kind.HEADING,
    "BlockQuote": Kind.QUOTE,
    "List": Kind.LIST,
    "Item": Kind.ITEM,
    "CodeBlock": Kind.CODE_BLOCK,
    "Table": Kind.TABLE,
    "TableHead": Kind.HEADER_ROW,
    "TableRow": Kind.ROW,
    "TableCell": Kind.CELL,
    "Strong": Kind.STRONG,
    "Emphasis": Kind.EMPHASIS,
    "Link": Kind.LINK,
    "Image": Kind.LINK,
}
_LINE_OR_BREAK = re.compile(r"[^\r\n]+|\r\n?|\n")
_PARAGRAPH = re.compile(r"[^\r\n]+(?:(?:\r\n?|\n)[^\r\n]+)*")
_ITEM_NUMBER = re.compile(r"[\s>]*+(\d+)[.)]")
_FENCE = re.compile(r"[ \t]*+(?:`{3,}+|~{3,}+)[ \t]*+([^\r\n]*)")
_CELL = re.compile(r"[^|\s][^|\r\n]*")


def parse(text: str) -> list[Node]:
    """The text's blocks, in order."""
    blocks: list[Node] = []
    position = 0
    for start, end in reasoning_spans(text):
        blocks += _parse_stretch(text, position, start)
        blocks.append(Node(Kind.REASONING, start, end, runs_of(text, start, end)))
        position = end
    return blocks + _parse_stretch(text, position, len(text))


def plain_text(text: str) -> str:
    """The words on one line, without the Markdown and without a model's reasoning."""
    shown = (block for block in parse(text) if block.kind is not Kind.REASONING)
    pieces = (
        node.text if node.kind in INLINE_KINDS else " " for block in shown for node in block.walk()
    )
    return " ".join("".join(pieces).split())


def _parse_stretch(text: str, start: int, end: int) -> list[Node]:
    if literal.has_no_marks(text[start:end]):  # Most chunks have none, and this is much faster.
        paragraphs = [found.span() for found in _PARAGRAPH.finditer(text, start, end)]
        return [Node(Kind.PARAGRAPH, *span, runs_of(text, *span)) for span in paragraphs]
    root = Node(Kind.QUOTE, start, end)
    open_nodes = [root]
    # The events are nested dictionaries with one key each, which mypy cannot narrow.
    events: Any = _PARSER.events_with_range(literal.for_the_parser(text[start:end]))
    for event, place in events:
        name, detail = _name_and_detail(event)
        first, last = start + place["start"], start + place["end"]
        if name == "Start":
            if len(open_nodes) > _MAX_DEPTH:  # No writer means this, and no page could show it.
                return [Node(Kind.PARAGRAPH, start, end, runs_of(text, start, end))]
            open_nodes.append(Node(_KINDS[_name_and_detail(detail)[0]], first, last))
        elif name == "End":
            node = open_nodes.pop()
            _append(open_nodes[-1], _finished(text, node))
        else:
            _append(open_nodes[-1], _leaves(text, name, detail, first, last))
    for block in root.children:
        if block.kind is Kind.PARAGRAPH:
            _keep_indentation(text, block)
    return root.children


def _keep_indentation(text: str, paragraph: Node) -> None:
    """Markdown drops the spaces that start a line, but in plain text they may show its nesting."""
    line_start: int | None = paragraph.start
    while line_start and text[line_start - 1] in " \t":
        line_start -= 1
    children = []
    for child in paragraph.children:
        if line_start is not None and text[line_start : child.start].isspace():
            children += runs_of(text, line_start, child.start)
        children.append(child)
        line_start = child.end if child.text == "\n" else None
    paragraph.children = children


def _name_and_detail(event: str | dict[str, Any]) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _append(parent: Node, nodes: list[Node]) -> None:
    """The parser cuts a line at every mark that it has considered. This joins the pieces."""
    for node in nodes:
        previous = parent.children[-1] if parent.children else None
        if previous and previous.end == node.start and _can_join(previous) and _can_join(node):
            previous.text += node.text
            previous.end = node.end
        else:
            parent.children.append(node)


def _can_join(node: Node) -> bool:
    """Joining copies a run, so a long one is left as it is."""
    return node.is_one_to_one and len(node.text) < 1000 and node.text not in ("", "\n")


def runs_of(text: str, start: int, end: int) -> list[Node]:
    """The stored text as it is: a run for each line, and one for each line break."""
    line = text[start:end]
    if line and "\n" not in line and "\r" not in line:
        return [Node(Kind.RUN, start, start + len(line), text=line)]
    return [
        Node(Kind.RUN, *piece.span(), text="\n" if piece[0][0] in "\r\n" else piece[0])
        for piece in _LINE_OR_BREAK.finditer(text, start, end)
    ]


def _leaves(text: str, name: str, content: str | None, start: int, end: int) -> list[Node]:
    source = text[start:end]
    if name == "Rule":
        return [Node(Kind.RULE, start, end)]
    if name == "Code":
        ticks = len(source) - len(source.lstrip("`"))
        return [Node(Kind.CODE, start, end, runs_of(text, start + ticks, end - ticks))]
    if content and source.startswith("&") and len(content) < len(source):
        character = html.unescape(source)
        if character and (character.isprintable() or character == "\u00a0"):
            return [Node(Kind.RUN, start, end, text=character)]
    return runs_of(text, start, end)


def _finished(text: str, node: Node) -> list[Node]:
    """What stands for a node in the tree, once its children are known."""
    match node.kind:
        case Kind.STRONG | Kind.EMPHASIS:
            is_strong = node.kind is Kind.STRONG
            if not literal.is_emphasis(text, node.start, node.end, is_strong=is_strong):
                return _with_its_marks(text, node)
        case Kind.LINK:
            return _link(text, node)
        case Kind.CODE_BLOCK:
            _finish_code_block(text, node)
        case Kind.ITEM:
            _finish_item(text, node)
        case Kind.LIST:
            _count_repeated_ones(node)
        case Kind.ROW:
            _add_cells_past_the_header(text, node)
    return [node]


def _with_its_marks(text: str, node: Node) -> list[Node]:
    if not node.children:
        return runs_of(text, node.start, node.end)
    opening = runs_of(text, node.start, node.children[0].start)
    return opening + node.children + runs_of(text, node.children[-1].end, node.end)


def _link(text: str, link: Node) -> list[Node]:
    """A judge reads a link's address, so it is shown too. An image is shown as its source."""
    if text[link.start] == "!" or not link.children:
        return [Node(Kind.ADDRESS, link.start, link.end, runs_of(text, link.start, link.end))]
    label_end = link.children[-1].end
    if not literal.is_link(text, label_end):
        return _with_its_marks(text, link)
    address = Node(Kind.ADDRESS, label_end + 1, link.end, runs_of(text, label_end + 1, link.end))
    link.end = address.start
    if text[link.start + 1 : label_end].isdigit():  # This is a citation, as in "[2](https://...)".
        return [*runs_of(text, link.start, link.end), address]
    return [link, address]


def _finish_code_block(text: str, block: Node) -> None:
    is_indented = bool(block.children) and block.children[0].start == block.start
    while block.children and block.children[-1].text == "\n":
        block.children.pop()
    if is_indented:
        if not literal.is_code(text[block.start : block.end]):
            block.kind = Kind.PARAGRAPH
    elif (fence := _FENCE.match(text, block.start, block.end)) and fence[1]:
        block.children.insert(0, Node(Kind.LANGUAGE, *fence.span(1), runs_of(text, *fence.span(1))))


def _finish_item(text: str, item: Node) -> None:
    """The parser gives the items of a tight list no paragraphs. Here every item has them."""
    if number := _ITEM_NUMBER.match(text, item.start, item.end):
        item.number = int(number[1])
    blocks = []
    for is_inline, group in groupby(item.children, key=lambda child: child.kind in INLINE_KINDS):
        nodes = list(group)
        if is_inline:
            blocks.append(Node(Kind.PARAGRAPH, nodes[0].start, nodes[-1].end, nodes))
        else:
            blocks += nodes
    item.children = blocks


def _count_repeated_ones(items: Node) -> None:
    """Items keep the numbers that they were given, unless all are "1.", which asks for a count."""
    if all(item.number == 1 for item in items.children):
        for number, item in enumerate(items.children, start=1):
            item.number = number


def _add_cells_past_the_header(text: str, row: Node) -> None:
    """The parser drops the cells that have no column."""
    for cell in _CELL.finditer(text, row.children[-1].end, row.end):
        start, end = cell.start(), cell.start() + len(cell[0].rstrip())
        row.children.append(Node(Kind.CELL, start, end, runs_of(text, start, end)))
