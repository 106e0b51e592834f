"""A block's characters as a reader sees them, and where each stands in the stored text."""

import re
from bisect import bisect_right

from labeling.text.markdown.nodes import Kind, Node

_STOP_OR_BRACKET = re.compile(r"[.!?。！？\[\]<【]")


class Letters:
    """A place is an index into `shown` or `masked`. An offset is one into the stored text."""

    def __init__(self, block: Node) -> None:
        self._runs: list[Node] = []
        self._run_places: list[int] = []  # where each run begins
        self._bold_places: set[int] = set()
        # A statement's offsets include the marks around its words.
        self._opening_marks: dict[int, int] = {}
        self._closing_marks: dict[int, int] = {}
        self._length = 0
        masked_runs: list[str] = []
        for child in block.children:
            self._add(child, masked_runs, is_code=False)
        self.shown = "".join([run.text for run in self._runs])
        self.masked = "".join(masked_runs)  # Here code ends no sentence and cites nothing.

    def start_offset(self, place: int) -> int:
        if place in self._opening_marks:
            return self._opening_marks[place]
        number = bisect_right(self._run_places, place) - 1
        run = self._runs[number]
        return run.start + place - self._run_places[number] if run.is_one_to_one else run.start

    def end_offset(self, place: int) -> int:
        """The offset after the character at this place."""
        if place in self._closing_marks:
            return self._closing_marks[place]
        number = bisect_right(self._run_places, place) - 1
        run = self._runs[number]
        return run.start + place - self._run_places[number] + 1 if run.is_one_to_one else run.end

    def is_bold_at(self, place: int) -> bool:
        return place in self._bold_places

    def is_bold(self, start: int, end: int) -> bool:
        """Whether all the letters and digits between these places are."""
        for place in range(start, end):
            if place not in self._bold_places and self.shown[place].isalnum():
                return False
        return True

    def _add(self, node: Node, masked_runs: list[str], *, is_code: bool) -> None:
        if node.kind is Kind.RUN:
            self._runs.append(node)
            self._run_places.append(self._length)
            self._length += len(node.text)
            masked_runs.append(_STOP_OR_BRACKET.sub("_", node.text) if is_code else node.text)
            return
        if node.kind is Kind.ADDRESS:
            self._add(Node(Kind.RUN, node.start, node.start, text=" "), masked_runs, is_code=False)
        first = self._length
        holds_code = is_code or node.kind in (Kind.CODE, Kind.ADDRESS)
        for child in node.children:
            self._add(child, masked_runs, is_code=holds_code)
        if node.kind is Kind.STRONG:
            self._bold_places.update(range(first, self._length))
        if self._length > first:
            self._opening_marks[first] = node.start
            self._closing_marks[self._length - 1] = node.end
