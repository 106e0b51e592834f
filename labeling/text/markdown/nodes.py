"""The tree that a text is parsed into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    REASONING = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    QUOTE = auto()
    LIST = auto()
    ITEM = auto()
    CODE_BLOCK = auto()
    TABLE = auto()
    HEADER_ROW = auto()
    ROW = auto()
    CELL = auto()
    RULE = auto()
    # The kinds below stand inside a line.
    RUN = auto()
    STRONG = auto()
    EMPHASIS = auto()
    CODE = auto()
    LINK = auto()
    ADDRESS = auto()
    LANGUAGE = auto()


INLINE_KINDS = frozenset({Kind.RUN, Kind.STRONG, Kind.EMPHASIS, Kind.CODE, Kind.LINK, Kind.ADDRESS})


@dataclass(slots=True)
class Node:
    """Offsets count code points of the stored text.

    Only a run has `text`. It is the stored text between its offsets, except that an entity is
    decoded and a line break is always a line feed. An item of a numbered list has `number`.
    """

    kind: Kind
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    number: int | None = None

    @property
    def is_one_to_one(self) -> bool:
        """Whether each character of a run's text stands for one of the stored text."""
        return len(self.text) == self.end - self.start

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order of the text."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def runs(self) -> list["Node"]:
        return [node for node in self.walk() if node.kind is Kind.RUN]
