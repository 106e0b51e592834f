"""Drafts a text's claims from its structure, and says which parts of it were skipped.

Every word is in a claim or in a skipped part, and no two of them overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from labeling.text.markdown.nodes import Kind, Node
from labeling.text.markdown.parsing import parse
from labeling.text.overlap import count_words
from labeling.text.structure import lead_ins
from labeling.text.structure.courtesies import is_courtesy
from labeling.text.structure.statements import Statement, as_one_statement, statements_of
from labeling.text.structure.tables import cells_of

_MOST_INTRODUCTIONS = 3  # before one claim
_FEW_WORDS = 4
_INTRODUCED_KINDS = (Kind.LIST, Kind.TABLE, Kind.CODE_BLOCK)


class Why(StrEnum):
    HEADING = "heading"
    LEAD_IN = "lead-in"
    COURTESY = "courtesy"
    REASONING = "reasoning"
    MARKS = "marks"  # A citation, a tag or signs stand alone.


class Draft(NamedTuple):
    """`text` may begin with headers or a lead-in, which lie outside the offsets."""

    text: str
    start: int
    end: int


class Skipped(NamedTuple):
    """`text` is the claim that the part becomes if an annotator adds it."""

    text: str
    start: int
    end: int
    why: Why


class Drafted(NamedTuple):
    claims: tuple[Draft, ...]
    skipped: tuple[Skipped, ...]


@lru_cache(maxsize=16)  # One sheet asks several times about the same text.
def draft(text: str) -> Drafted:
    blocks = parse(text)
    drafter = _Drafter(text, blocks)
    drafter.read_blocks(blocks, [])
    return drafter.result()


@dataclass(eq=False)
class _Introduction:
    """A heading or a lead-in, which waits for the claims that it introduces."""

    statement: Statement
    why: Why
    context: str  # its words as they stand before a claim
    is_empty: bool  # It says no more than that something follows.
    may_stand_alone: bool  # It is skipped even if no claim carries it.
    needs_verdict: bool
    is_carried: bool = False

    @property
    def is_skipped(self) -> bool:
        return not self.needs_verdict and (self.is_carried or self.may_stand_alone)


_Waiting = list[_Introduction]


class _Drafter:
    """Each `read_` method takes the introductions that wait, and returns those that still do."""

    def __init__(self, text: str, blocks: list[Node]) -> None:
        self.text = text
        self.has_several_tables = sum(block.kind is Kind.TABLE for block in blocks) > 1
        self.claims: list[Draft] = []
        self.skipped: list[Skipped] = []
        self.introductions: list[_Introduction] = []
        self.item_numbers = {-1, 0}  # A count may start at 0 or at 1.

    def result(self) -> Drafted:
        for introduction in self.introductions:
            if introduction.is_skipped:
                self._skip(introduction.statement, introduction.why)
            else:
                self._claim(introduction.statement)
        if not self.claims:
            self._draft_what_was_skipped()
        claims = sorted(self.claims, key=lambda claim: claim.start)
        return Drafted(tuple(claims), tuple(sorted(self.skipped, key=lambda part: part.start)))

    def read_blocks(
        self,
        blocks: list[Node],
        waiting: _Waiting,
        item: Node | None = None,
        after: Node | None = None,
    ) -> _Waiting:
        """`after` is the block that follows these, if they could introduce it."""
        of_the_list = waiting if item else []
        for block, following in zip_longest(blocks, blocks[1:], fillvalue=after):
            match block:
                case Node(kind=Kind.PARAGRAPH):
                    waiting = self._read_paragraph(block, waiting, following, item)
                case Node(kind=Kind.HEADING):
                    waiting = self._read_heading(block, waiting, following)
                case Node(kind=Kind.QUOTE):
                    waiting = self.read_blocks(block.children, waiting)
                case Node(kind=Kind.LIST):
                    waiting = self._read_list(block, _joined(of_the_list, waiting), following)
                case Node(kind=Kind.TABLE):
                    waiting = self._read_table(block, _joined(of_the_list, waiting))
                case Node(kind=Kind.CODE_BLOCK):
                    waiting = self._read_code(block, waiting)
                case Node(kind=Kind.REASONING) if reasoning := as_one_statement(block):
                    self._skip(reasoning, Why.REASONING)
        return waiting

    def _read_list(self, items: Node, waiting: _Waiting, following: Node | None) -> _Waiting:
        """Models often leave a sublist unindented, so the last item may introduce the next list."""
        left: _Waiting = []
        for item in items.children:
            is_numbered = item.number is not None
            is_sublist = following and following.kind is Kind.LIST and is_numbered
            after = following if is_sublist and item is items.children[-1] else None
            left = self.read_blocks(self._blocks_of_item(item), waiting, item, after)
        return left if left != waiting else []

    def _blocks_of_item(self, item: Node) -> list[Node]:
        """A number that continues no count is content, as in "42. That is the limit."."""
        if item.number is None or not item.children:
            return item.children
        is_counted = item.number - 1 in self.item_numbers or item.number in self.item_numbers
        self.item_numbers.add(item.number)
        first, *others = item.children
        if is_counted or first.kind is not Kind.PARAGRAPH:
            return item.children
        start = self.text.index(str(item.number), item.start)
        number = Node(Kind.RUN, start, first.start, text=self.text[start : first.start])
        return [Node(Kind.PARAGRAPH, start, first.end, [number, *first.children]), *others]

    def _read_paragraph(
        self, paragraph: Node, waiting: _Waiting, following: Node | None, item: Node | None
    ) -> _Waiting:
        statements = statements_of(paragraph, (item.number or 0) if item else 0)
        of_the_items = waiting if item else []  # for the items that stand inside this paragraph
        for statement in statements:
            is_item = bool(item) or statement.is_item
            if statement.is_item:
                of_the_items = waiting or of_the_items
                waiting = waiting if _is_a_sentence_of_prose(statement) else of_the_items
            is_last = statement is statements[-1]
            is_followed = not is_last or following is not None
            opens_a_block = bool(is_last and following and following.kind in _INTRODUCED_KINDS)
            # After "The answer is:" a line in bold is that answer, and no title.
            is_awaited = not is_item and any(not before.may_stand_alone for before in waiting)
            if not _has_words(statement.text) and not (is_item and statement.text):
                self._skip(statement, Why.MARKS)
            elif not is_item and is_courtesy(statement.text):
                self._skip(statement, Why.COURTESY)
            elif lead_ins.ends_in_a_colon(statement) or (
                opens_a_block and lead_ins.announces_a_list(statement)
            ):
                waiting = self._introduce(waiting, statement, Why.LEAD_IN)
            elif (opens_a_block and lead_ins.could_be_a_title(statement)) or (
                is_followed and not is_awaited and lead_ins.looks_like_a_title(statement)
            ):
                waiting = self._introduce(waiting, statement, Why.HEADING)
            else:
                self._claim(statement, waiting if is_item else _carried_by(statement, waiting))
                waiting = []
        return waiting

    def _read_heading(self, heading: Node, waiting: _Waiting, following: Node | None) -> _Waiting:
        statement = as_one_statement(heading)
        if statement is None:
            return waiting
        # A line of dashes under a paragraph turns all of it into a heading.
        if not lead_ins.could_be_a_title(statement) and not self.text.startswith(
            "#", heading.start
        ):
            return self._read_paragraph(heading, waiting, following, None)
        if not _has_words(statement.text):
            self._skip(statement, Why.MARKS)
            return waiting
        lead_ins_before = [before for before in waiting if before.why is Why.LEAD_IN]
        return self._introduce(lead_ins_before, statement, Why.HEADING, is_heading=True)

    def _read_table(self, table: Node, waiting: _Waiting) -> _Waiting:
        """A heading is carried only where it tells one table's cells from another's."""
        carried = [
            before
            for before in waiting
            if not before.may_stand_alone or (self.has_several_tables and not before.is_empty)
        ]
        for cell in cells_of(table):
            if not cell.statement.text:
                self._skip(cell.statement, Why.MARKS)
            elif cell.is_header:
                self._skip(cell.statement, Why.HEADING)
            else:
                self._claim(cell.statement, carried, cell.headers)
        return []

    def _read_code(self, block: Node, waiting: _Waiting) -> _Waiting:
        code = "".join(run.text for run in block.children if run.kind is Kind.RUN)
        source = self.text[block.start : block.end].rstrip()
        # What follows an opening fence names a language, unless a writer put the code there.
        after_fence = "".join(run.text for run in block.runs()).removesuffix(code).strip()
        if " " in after_fence or not code.strip():
            code = f"{after_fence}\n{code}"
        statement = Statement(code.strip("\n"), block.start, block.start + len(source))
        if code.strip():
            self._claim(statement, [before for before in waiting if before.why is Why.LEAD_IN])
        return []

    def _introduce(
        self, waiting: _Waiting, statement: Statement, why: Why, *, is_heading: bool = False
    ) -> _Waiting:
        text = statement.text
        is_empty = why is Why.LEAD_IN and lead_ins.is_empty(text)
        is_assertion = is_heading and lead_ins.asserts(text)
        introduction = _Introduction(
            statement,
            why,
            context=lead_ins.as_context(text),
            is_empty=is_empty,
            may_stand_alone=is_empty or is_heading,
            needs_verdict=is_assertion or lead_ins.needs_its_own_verdict(text),
        )
        self.introductions.append(introduction)
        return _joined(waiting, [introduction])

    def _claim(
        self,
        statement: Statement,
        introductions: Sequence[_Introduction] = (),
        headers: Sequence[str] = (),
    ) -> None:
        for introduction in introductions:
            introduction.is_carried = True
        contexts = [before.context for before in introductions if before.context]
        context = " · ".join([*contexts, *headers])
        text = f"{context}: {statement.text}" if context else statement.text
        self.claims.append(Draft(text, statement.start, statement.end))

    def _skip(self, statement: Statement, why: Why) -> None:
        text = statement.text or self.text[statement.start : statement.end]
        self.skipped.append(Skipped(text, statement.start, statement.end, why))

    def _draft_what_was_skipped(self) -> None:
        """A row without a claim could not be labelled. Reasoning is the last resort."""
        worded = [part for part in self.skipped if _has_words(part.text)]
        chosen = {part for part in worded if part.why is not Why.REASONING} or set(worded)
        self.claims = [Draft(part.text, part.start, part.end) for part in chosen]
        self.skipped = [part for part in self.skipped if part not in chosen]


def _carried_by(sentence: Statement, waiting: _Waiting) -> _Waiting:
    """A few words after "Here are the free plans:" would say nothing without that lead-in."""
    if not waiting:
        return []
    needs_context = count_words(sentence.text) <= _FEW_WORDS
    return [
        before
        for before in waiting
        if not before.may_stand_alone or (needs_context and before.why is Why.LEAD_IN)
    ]


def _is_a_sentence_of_prose(item: Statement) -> bool:
    """A numbered sentence among others on a line can be read without the lead-in."""
    is_numbered_sentence = item.text[:1].isdecimal() and item.text.endswith(".")
    return is_numbered_sentence and not item.is_line and count_words(item.text) > _FEW_WORDS


def _joined(outer: _Waiting, inner: _Waiting) -> _Waiting:
    """An empty lead-in gives way to any introduction that is nearer to the claims."""
    if not inner:
        return outer
    kept = [before for before in outer if not before.is_empty and before not in inner]
    return [*kept, *inner][-_MOST_INTRODUCTIONS:]


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
