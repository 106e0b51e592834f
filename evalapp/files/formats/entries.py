"""What every reader gives: the things in a file that should each be a row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from labeling.text.storable import make_storable

MAX_NAMED = 20
_PLACE = re.compile(r"(?:line \d+, )?(line|row) (\d+)(.*)", re.DOTALL)


class Entry(NamedTuple):
    place: str  # as a message names it: "line 3", "row 2 of `data`"
    given: Any  # values by column, if all is well
    fault: str = ""  # why it cannot be a row, if the reader already knows
    is_cells: bool = False  # each value is text, whatever it spells
    is_exported: bool = False  # by evalapp, so its texts are exactly as they were stored


class NumberCell(str):
    """A workbook's number, spelled plainly, whose cell may show it otherwise: 0.15 as 15%."""

    shown: str | None = None  # None where the file's kind does not tell


def as_shown(value: Any) -> Any:
    return (value.shown or str(value)) if isinstance(value, NumberCell) else value


class Notes(Counter[str]):
    """Warnings, each with the number of rows that it is about and the places of the first."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[str, list[str]] = defaultdict(list)
        self.of_the_file: dict[str, None] = {}

    def add(self, note: str, place: str) -> None:
        self[note] += 1
        if self[note] <= MAX_NAMED:
            self.places[note].append(place)

    def merge(self, other: "Notes") -> None:
        self.update(other)
        self.of_the_file |= other.of_the_file
        for note, places in other.places.items():
            self.places[note] = (self.places[note] + places)[:MAX_NAMED]

    def __reduce__(self) -> tuple[Any, ...]:
        """A Counter would be pickled without the places."""
        return type(self), (), vars(self), None, iter(self.items())

    def add_for_file(self, note: str) -> None:
        self.of_the_file[note] = None

    def sentences(self, of_rows: int) -> list[str]:
        found = [f"{note}." for note in self.of_the_file]
        for note, rows in self.items():
            which = listed(self.places[note], rows) if rows < of_rows else ""
            which = re.sub(r"^rows? ", "", which)
            if rows:
                found.append(f"{note} ({rows:,} row{'s' * (rows > 1)}{which and ': '}{which}).")
        return [make_storable(one) for one in found]


def listed(places: Iterable[str], total: int) -> str:
    """Such as "lines 3, 4, 9 and 12 more"."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for found in filter(None, map(_PLACE.fullmatch, places)):
        groups[found[1], found[3]].append(found[2])
    named = "; ".join(
        f"{unit}{'s' * (len(numbers) > 1)} {', '.join(numbers)}{within}"
        for (unit, within), numbers in groups.items()
    )
    more = total - sum(map(len, groups.values()))
    return f"{named} and {more:,} more" if named and more else named


def quoted(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in list(names)[:MAX_NAMED])


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
