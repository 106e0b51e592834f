"""What every reader of a file gives: entries that should each become a row, and warnings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from labeling.text.storable import make_storable

MAX_NAMED = 20  # A message names at most this many places or columns.
# The unit, the number and the rest of a place: "line 3", "row 2 of `data`", "line 1, row 2".
_PLACE = re.compile(r"(?:line \d+, )?(line|row) (\d+)(.*)", re.DOTALL)

NumberedRows = Iterator[tuple[int, list[str]]]  # each row's number, from 1, and its cells
Warn = Callable[[str], None]  # notes a warning about the row that is being read


class Entry(NamedTuple):
    """One line, JSON object or spreadsheet row, still under the file's own column names."""

    place: str  # as a message names it: "line 3", "row 2 of `data`"
    content: Any  # what the file holds there, which should be a dict of values by column
    fault: str = ""  # why the entry cannot be a row, if the reader already knows
    is_cells: bool = False  # The entry is from a table, so even a list or a number is text.
    is_exported: bool = False  # evalapp wrote the entry, so its texts are exactly as stored.
    is_turn: bool = False  # It was split off a conversation, so its messages are read already.

    def as_exported(self) -> "Entry":
        """This runs for every row of an export, and `_replace` would take three times as long."""
        return Entry(self.place, self.content, self.fault, self.is_cells, True, self.is_turn)


class NumberCell(str):
    """A workbook's number as plain text, `0.15`, together with what its cell shows, `15%`."""

    shown: str | None = None  # None for an xls file, whose number formats cannot be read


def as_shown(value: Any) -> Any:
    """A workbook's number as its cell shows it. Any other value is returned as it is."""
    if isinstance(value, NumberCell):
        return value.shown or str(value)
    return value


class Notes(Counter[str]):
    """The warnings about a file. It counts the rows of each, and keeps the first rows' places."""

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[str, list[str]] = defaultdict(list)
        self._file_notes: dict[str, None] = {}  # The keys serve as an ordered set.

    def add(self, note: str, place: str) -> None:
        self[note] += 1
        if self[note] <= MAX_NAMED:
            self._places[note].append(place)

    def insert(self, position: int, note: str, rows: int, places: list[str]) -> None:
        """Adds a new warning about so many rows, with `position` other warnings before it."""
        counts = list(self.items())
        counts.insert(position, (note, rows))
        self.clear()
        self.update(dict(counts))
        self._places[note] = places

    def add_for_file(self, note: str) -> None:
        self._file_notes[note] = None

    def merge(self, notes: "Notes") -> None:
        self.update(notes)
        self._file_notes |= notes._file_notes
        for note, places in notes._places.items():
            self._places[note] = (self._places[note] + places)[:MAX_NAMED]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the attributes too, where a Counter would keep only the counts."""
        return type(self), (), vars(self), None, iter(self.items())

    def sentences(self, of_rows: int) -> list[str]:
        """Each warning as a sentence, such as "There are no chunks (2 rows: lines 3, 9)."

        `of_rows` is how many rows the file has. A warning about all of them names no places.
        """
        sentences = [f"{note}." for note in self._file_notes]
        for note, row_count in self.items():
            if not row_count:
                continue
            detail = "1 row" if row_count == 1 else f"{row_count:,} rows"
            places = list_places(self._places[note], row_count) if row_count < of_rows else ""
            if places:
                # "2 rows: 3, 9" reads better than "2 rows: rows 3, 9".
                detail += ": " + re.sub(r"^rows? ", "", places)
            sentences.append(f"{note} ({detail}).")
        return [make_storable(sentence) for sentence in sentences]


def list_places(places: Iterable[str], total: int) -> str:
    """Joins the first few of `total` places into a phrase: "lines 3, 4, 9 and 12 more"."""
    numbers_by_group: dict[tuple[str, str], list[str]] = defaultdict(list)
    for place in places:
        if match := _PLACE.fullmatch(place):
            unit, number, within = match.groups()
            numbers_by_group[unit, within].append(number)
    phrases = []
    for (unit, within), numbers in numbers_by_group.items():
        noun = unit if len(numbers) == 1 else f"{unit}s"
        phrases.append(f"{noun} {', '.join(numbers)}{within}")
    named = "; ".join(phrases)
    unnamed_count = total - sum(map(len, numbers_by_group.values()))
    return f"{named} and {unnamed_count:,} more" if named and unnamed_count else named


def quote_names(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in list(names)[:MAX_NAMED])


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value in (None, [], {})
