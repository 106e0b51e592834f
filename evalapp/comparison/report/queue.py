"""The rows to review, worst first."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.disagreements.causes import BY_KEY, NO_CAUSE
from evalapp.comparison.loading.grid import OUTCOMES, RETURNED, UNSCORED, gaps
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.charts import spots
from evalapp.comparison.report.listing import Entry, entry, rows_named
from evalapp.filters import spaced
from evalapp.stats.figure import Floats, Ints, Mask, known
from evalapp.stats.tolerance import DECIMALS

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
    "claims": "with a claim labelled {1} and judged {2}",
    "stage": "{1}",
    "part": "with a part of the gap in {1}",
    "apart": "where {0} and {1} are far apart",
    "moved": "whose score moved when {0} was repeated",
    "ranked": "that every ranked pin scored",
    "quoted": "that the prompts of {0} quote",
}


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
        asked, line = defaultdict(str, self.asked), self.board.line(self.asked.get("pin", ""))
        found = [line.pin.name if line else "", spaced(asked["outcome"])]
        if wrong := _WRONG.get(asked["wrong"]):
            found.append(f"{wrong} at {line.threshold:g}" if line else wrong)
        if asked["among"] in self.board.grid.row_sets:
            kind, *parts = spaced(asked["among"]).split(".")
            found.append(_SETS.get(kind, "").format(*parts))
        if asked["spot"]:
            found.append(f"oracle and score near {asked['spot'].replace(',', ' and ')}")
        return ", ".join(filter(None, found))

    @cached_property
    def spread(self) -> Floats:
        scores = self.board.grid.on_oracles_scale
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
                fits[line.number] &= _decided_wrongly(line, wrong)
        if self.is_of_disagreements:
            fits &= grid.causes != 0
        if self.hides_unlabelled:
            fits &= known(grid.oracle)
        if cause := get("cause"):
            fits &= (grid.causes & BY_KEY.get(cause, NO_CAUSE).value) != 0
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
                spots(grid.on_oracles_scale) == twentieths.get(y)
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
        return [entry(self.board, place, row, self._cells[:, place]) for place, row in found if row]


def _decided_wrongly(line: Line, how: str) -> Mask:
    grid, passed = line.board.grid, line.labelled.passes(line.threshold)
    wrongly = {
        "bad_passed": passed & (grid.bad == 1),
        "good_blocked": ~passed & (grid.bad == 0),
        "contradiction_passed": passed & (grid.contradicted == 1),
    }
    return np.asarray(known(line.labelled.scores) & line.measuring & wrongly.get(how, False))
