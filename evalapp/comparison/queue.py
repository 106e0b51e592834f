"""The rows to review, worst first."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalapp.comparison.board import Board
from evalapp.comparison.causes import BY_KEY, Cause
from evalapp.comparison.charts import spots
from evalapp.comparison.grid import OUTCOMES, RETURNED, UNSCORED, Grid, gaps
from evalapp.comparison.inference.figures import Floats, Ints, Mask, known
from evalapp.comparison.inference.thresholds import passes
from evalapp.comparison.statistics import DECIMALS
from evalapp.filters import spaced
from labeling.datasets.models import Row

# With one of these, a link leads to the rows behind a number, whether or not they disagree.
BEHIND_A_NUMBER = ("outcome", "returned", "spot", "rows", "among", "wrong")
FILTERS = ("pin", "cause", "status", *BEHIND_A_NUMBER)
_WRONG = {
    "bad_passed": "bad answers passed",
    "good_blocked": "good answers blocked",
    "contradiction_passed": "contradictions passed",
}
# The sets of rows that a grid keeps, by the first part of their name. The rest fills the gaps.
_SETS = {
    "claims": "with a claim labelled {2} and judged {3}",
    "stage": "{2}",
    "part": "with a part of the gap in {2}",
    "apart": "where {1} and {2} are far apart",
    "moved": "whose score moved when {1} was repeated",
    "ranked": "that every ranked pin scored",
}


class Cell(NamedTuple):
    returned: str
    value: float | None
    is_usable: bool
    differs: bool
    is_noise: bool


class Entry(NamedTuple):
    row: Row
    oracle: float | None
    cells: list[Cell | None]  # for each pin
    why: str
    is_decided: bool


@dataclass
class Queue:
    board: Board
    asked: Mapping[str, str]

    @property
    def is_of_disagreements(self) -> bool:
        return not any(self.asked.get(name) for name in BEHIND_A_NUMBER)

    @property
    def status(self) -> str:
        return self.asked.get("status") or ("open" if self.is_of_disagreements else "any")

    @property
    def hides_unlabelled(self) -> bool:
        """Their scores stay out of sight unless asked for, so that a lead can still label blind."""
        cause, has_labels = self.asked.get("cause"), known(self.board.grid.oracle).any()
        is_asked = cause == "pins_differ" or (cause and not has_labels)
        return self.is_of_disagreements and not is_asked

    @property
    def words(self) -> str:
        """What the rows behind a number have in common."""
        get, line = self.asked.get, self.board.line(self.asked.get("pin", ""))
        found = [
            line.pin.name if line else "",
            _WRONG.get(get("wrong", ""), "")
            + (f" at {line.threshold:g}" if line and get("wrong") else ""),
            _SETS.get(get("among", "").partition(".")[0], "").format(
                *spaced(get("among", "")).split("."), *"   "
            ),
            spaced(get("outcome", "")),
            "oracle {}, score {}".format(*get("spot", "").partition(",")[::2]) * bool(get("spot")),
        ]
        return ", ".join(filter(None, found))

    @cached_property
    def spread(self) -> Floats:
        scores = self.board.grid.scores
        highest, lowest = (pick.reduce(scores, initial=np.nan) for pick in (np.fmax, np.fmin))
        return np.nan_to_num(gaps(highest, lowest))

    @cached_property
    def places(self) -> Ints:
        grid, cells = self.board.grid, self._cells
        rows = np.asarray(cells.any(axis=0))
        if among := self.asked.get("among"):
            inside = np.isin(grid.rows, grid.row_sets.get(among, []))
            rows = inside & rows if any(map(self.asked.get, ("pin", "cause", "status"))) else inside
        elif self.asked.get("rows") == "labelled":
            rows = known(grid.sampled(grid.oracle))
        errors = np.where(cells, abs(np.nan_to_num(grid.errors)), 0).max(axis=0, initial=0)
        size = np.where(known(grid.oracle), errors, self.spread).round(DECIMALS)
        order = np.lexsort((-(grid.failed & cells).sum(axis=0), -size))
        return order[rows[order]]

    @cached_property
    def _cells(self) -> Mask:
        """For each pin and row, whether it fits."""
        grid, get = self.board.grid, self.asked.get
        fits = np.asarray(grid.outcomes != UNSCORED)
        for line in self.board.lines:
            fits[line.number] &= get("pin", "") in ("", line.pin.short)
            if wrong := get("wrong"):
                passed = passes(line.scores, line.threshold)
                fits[line.number] &= known(line.scores) & {
                    "bad_passed": passed & (grid.bad == 1),
                    "good_blocked": ~passed & (grid.bad == 0),
                    "contradiction_passed": passed & (grid.contradicted == 1),
                }.get(wrong, False)
        if self.is_of_disagreements:
            fits &= grid.causes != 0
        if self.hides_unlabelled:
            fits &= known(grid.oracle)
        if cause := get("cause"):
            fits &= grid.causes & BY_KEY.get(cause, Cause(0)).value != 0
        for name, codes, names in (
            ("outcome", grid.outcomes, OUTCOMES),
            ("returned", grid.returned, RETURNED),
        ):
            if word := get(name):
                fits &= word in names and codes == names.index(word)
        if get("spot") or get("rows") == "compared":
            fits &= ~np.isnan(grid.sampled(grid.errors))
        if spot := get("spot"):
            x, _, y = spot.partition(",")
            twentieths = {str(n / 20): n for n in range(21)}
            fits &= (spots(grid.oracle) == twentieths.get(x)) & (
                spots(grid.scores) == twentieths.get(y)
            )
        if self.status != "any":
            fits &= (grid.causes != 0) & (grid.is_open == (self.status == "open"))
        return fits

    @property
    def row_ids(self) -> list[int]:
        return list(self.board.grid.rows[self.places].tolist())

    def entries(self, places: Ints) -> list[Entry]:
        rows = rows_named(self.board.grid.rows[places].tolist())
        found = zip(places.tolist(), rows, strict=True)
        return [self._entry(place, row) for place, row in found if row]

    def _entry(self, place: int, row: Row) -> Entry:
        grid = self.board.grid
        cells = [cell(grid, line, place) for line in range(len(grid.outcomes))]
        fits = self._cells[:, place] if self._cells[:, place].any() else grid.usable[:, place]
        causes = Cause(int(np.bitwise_or.reduce(grid.causes[fits, place], initial=0)))
        failures = grid.outcomes[fits & grid.failed[:, place], place]
        why = [spaced(OUTCOMES[code]) for code in dict.fromkeys(failures)]
        for cause in causes & ~Cause.NO_USABLE_SCORE:
            why.append(cause.words)
            lenient = (
                line.pin.unsupported_passes for line in self.board.lines if fits[line.number]
            )
            if cause == Cause.DEFINITION and (count := grid.unsupported[place]) and any(lenient):
                why[-1] += (
                    f": {count} unsupported {'claim passes' if count == 1 else 'claims pass'}"
                )
        return Entry(
            row,
            or_none(grid.oracle[place]),
            cells,
            " · ".join(words[0].upper() + words[1:] for words in why),
            bool(causes) and not grid.is_open[fits, place].any(),
        )


def cell(grid: Grid, line: int, place: int) -> Cell | None:
    at = line, place
    if grid.outcomes[at] == UNSCORED:
        return None
    flags = grid.usable[at], np.nan_to_num(grid.errors[at]) != 0, grid.is_noise[at]
    return Cell(RETURNED[grid.returned[at]], or_none(grid.numbers[at]), *map(bool, flags))


def rows_named(row_ids: list[int]) -> list[Row | None]:
    """With just what a list shows. None for a row that is gone since the analysis."""
    rows = Row.objects.only("key", "rag_version", "question").in_bulk(row_ids)
    return [rows.get(pk) for pk in row_ids]


def or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
