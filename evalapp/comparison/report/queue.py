"""Selects the rows to review by the filters of a URL, and puts the worst first."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.disagreements.causes import BY_KEY, NO_CAUSE
from evalapp.comparison.loading.grid import OUTCOMES, RETURNED, UNSCORED
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.charts import SPOT_STEPS, round_to_spots
from evalapp.comparison.report.listing import Entry, load_rows, make_entry
from evalapp.filters import spaced
from evalapp.stats.figure import Floats, Ints, Mask, known
from evalapp.stats.tolerance import DECIMALS, gaps

# With one of these filters, a link leads to the rows behind a number, whether or not they disagree.
BEHIND_A_NUMBER = ("outcome", "returned", "spot", "rows", "among", "wrong")
FILTERS = ("pin", "cause", "status", *BEHIND_A_NUMBER)
MOST_COLUMNS = 4  # pins whose scores a list of rows shows
_SELECTIONS_KEPT = 4
_WRONG = {
    "bad_passed": "bad answers passed",
    "good_blocked": "good answers blocked",
    "contradiction_passed": "contradictions passed",
}
# Words for `Grid.row_sets`, by the first part of a set's dotted name. The other parts fill them in.
_SETS = {
    "decision": "{0}",
    "claims": "with a claim labelled {1} and judged {2}",
    "stage": "{1}",
    "part": "with a part of the gap in {1}",
    "apart": "where {0} and {1} are far apart",
    "moved": "whose score moved when {0} was repeated",
    "ranked": "that every ranked pin scored",
    "quoted": "that the prompts of {0} quote",
    "other_sources": "that people labelled against other sources than {0} read",
}


@dataclass
class ReviewQueue:
    board: Board
    filters: Mapping[str, str]

    @property
    def is_of_disagreements(self) -> bool:
        return not any(self.filters.get(name) for name in BEHIND_A_NUMBER)

    @property
    def status(self) -> str:
        return self.filters.get("status") or ("open" if self.is_of_disagreements else "any")

    @property
    def hides_unlabelled(self) -> bool:
        """Unlabelled rows are hidden unless asked for, so that a lead can still label blind."""
        cause = self.filters.get("cause")
        has_labels = known(self.board.grid.oracle).any()
        is_asked = cause == "pins_differ" or (cause and not has_labels)
        return self.is_of_disagreements and not is_asked

    @property
    def words(self) -> str:
        """What the rows behind a number have in common."""
        filters = defaultdict(str, self.filters)
        line = self.board.line(filters["pin"])
        phrases = [line.name if line else "", spaced(filters["outcome"])]
        if wrong := _WRONG.get(filters["wrong"]):
            phrases.append(f"{wrong} at {line.threshold:g}" if line else wrong)
        if filters["among"] in self.board.grid.row_sets:
            kind, *keys = filters["among"].split(".")
            names = {line.pin.short: line.name for line in self.board.lines}
            parts = [names.get(key, spaced(key)) for key in keys]
            phrases.append(_SETS.get(kind, "").format(*parts))
        if filters["spot"]:
            phrases.append(f"oracle and score near {filters['spot'].replace(',', ' and ')}")
        return ", ".join(filter(None, phrases))

    @cached_property
    def spread(self) -> Floats:
        """For each row, how far its highest score lies above its lowest."""
        scores = self.board.grid.on_oracles_scale
        highest = np.fmax.reduce(scores, initial=np.nan)
        lowest = np.fmin.reduce(scores, initial=np.nan)
        return np.nan_to_num(gaps(highest, lowest))

    @property
    def places(self) -> Ints:
        """The places in the grid of the rows that fit: by largest error, then by most failures."""
        return self._selection[1]

    @cached_property
    def _selection(self) -> tuple[Mask, Ints]:
        """Which scores fit, and the places of their rows. The next page finds both in the grid."""
        selections = self.board.grid.selections
        thresholds = [(line.threshold, line.was_chosen_by_labels) for line in self.board.lines]
        key = frozenset(self.filters.items()), *thresholds
        if (selection := selections.get(key)) is None:
            if len(selections) >= _SELECTIONS_KEPT:
                selections.clear()
            fits = self._find_fitting()
            selection = selections[key] = fits, self._in_order(fits)
        return selection

    def _in_order(self, fits: Mask) -> Ints:
        grid = self.board.grid
        rows = np.asarray(fits.any(axis=0))
        if among := self.filters.get("among"):
            in_set = np.isin(grid.rows, grid.row_sets.get(among, []))
            is_narrowed = any(self.filters.get(name) for name in ("pin", "cause", "status"))
            rows = in_set & rows if is_narrowed else in_set
        elif self.filters.get("rows") == "labelled":
            rows = known(grid.only_sample(grid.oracle))
        errors = np.where(fits, abs(np.nan_to_num(grid.errors)), 0).max(axis=0, initial=0)
        size = np.where(known(grid.oracle), errors, self.spread).round(DECIMALS)
        failures = (grid.failed & fits).sum(axis=0)
        order = np.lexsort((-failures, -size))
        return order[rows[order]]

    def _find_fitting(self) -> Mask:
        """For each pin and row, whether that score fits the filters."""
        grid = self.board.grid
        filters = defaultdict(str, self.filters)
        fits = np.asarray(grid.outcomes != UNSCORED)
        for line in self.board.lines:
            fits[line.number] &= filters["pin"] in ("", line.pin.short)
            if filters["wrong"]:
                fits[line.number] &= _decided_wrongly(line, filters["wrong"])
        if self.is_of_disagreements:
            fits &= grid.causes != 0
        if self.hides_unlabelled:
            fits &= known(grid.oracle)
        if cause := filters["cause"]:
            fits &= (grid.causes & BY_KEY.get(cause, NO_CAUSE).value) != 0
        if outcome := filters["outcome"]:
            fits &= outcome in OUTCOMES and grid.outcomes == OUTCOMES.index(outcome)
        if returned := filters["returned"]:
            fits &= returned in RETURNED and grid.returned == RETURNED.index(returned)
        if filters["spot"] or filters["rows"] == "compared":
            fits &= ~np.isnan(grid.only_sample(grid.errors))
        if filters["spot"]:
            oracle, _, score = filters["spot"].partition(",")
            steps = {str(step / SPOT_STEPS): step for step in range(SPOT_STEPS + 1)}
            fits &= round_to_spots(grid.oracle) == steps.get(oracle)
            fits &= round_to_spots(grid.on_oracles_scale) == steps.get(score)
        if self.status != "any":
            fits &= (grid.causes != 0) & (grid.is_open == (self.status == "open"))
        return fits

    @cached_property
    def columns(self) -> list[Line]:
        """The pins whose scores are listed: those that the filters name, and then the best."""
        named = {self.filters.get("pin"), *self.filters.get("among", "").split(".")}
        lines = sorted(self.board.best_first, key=lambda line: line.pin.short not in named)
        return lines[:MOST_COLUMNS]

    @property
    def row_ids(self) -> list[int]:
        return list(self.board.grid.rows[self.places].tolist())

    def entries(self, places: Ints) -> list[Entry]:
        rows = load_rows(self.board.grid.rows[places].tolist())
        fits, _ = self._selection
        pairs = zip(places.tolist(), rows, strict=True)
        return [
            make_entry(self.board, place, row, fits[:, place], self.columns)
            for place, row in pairs
            if row
        ]


def _decided_wrongly(line: Line, how: str) -> Mask:
    grid = line.board.grid
    passed = line.labelled.passes(line.threshold)
    wrongly = {
        "bad_passed": passed & (grid.bad == 1),
        "good_blocked": ~passed & (grid.bad == 0),
        "contradiction_passed": passed & (grid.contradicted == 1),
    }
    return np.asarray(known(line.labelled.scores) & line.measuring & wrongly.get(how, False))
