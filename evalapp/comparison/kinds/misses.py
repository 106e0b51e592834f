"""Counts, for each pin and kind of error, the bad answers that the pin's threshold lets pass."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.kinds.counting import BAD, WITHOUT_KIND, Group, KindCounts
from evalapp.comparison.loading.grid import UNSCORED
from evalapp.comparison.report.board import Board, Line
from evalapp.stats.aims import choose_threshold
from evalapp.stats.figure import Figure, Mask, rate
from labeling.oracle.formulas import rated


@dataclass(frozen=True)
class PinAtThreshold:
    line: Line
    threshold: float | None  # None if the half that chooses lacks good or bad answers with scores
    is_saved: bool


@dataclass(frozen=True)
class Missed:
    """How one pin did on one group of bad answers. Each list holds ids of rows."""

    pin: PinAtThreshold
    share: Figure  # of the judged answers
    missed: list[int]
    judged: list[int]  # They have a usable score.
    failed: list[int]
    unscored: list[int]


class KindMisses:
    """Measures on the sample's half that measures, which chose no pin and no threshold."""

    def __init__(self, counts: KindCounts, board: Board) -> None:
        self.board = board
        self._counts = counts

    @cached_property
    def pins(self) -> list[PinAtThreshold]:
        return [_at_threshold(line) for line in self.board.best_first]

    @cached_property
    def groups(self) -> list[Group]:
        """Only kinds from the oracle's own labels count, since its pins were asked nothing else."""
        grid = self.board.grid
        bad = frozenset(grid.rows[grid.in_sample & ~grid.chooses & (grid.bad == 1)].tolist())
        oracle = self.board.figures.oracle.removeprefix(rated(""))
        spec = self.board.dataset.catalogue.oracles.get(oracle)
        kinds = [
            Group(group.key, group.title, group.rows & bad)
            for group in self._counts.kinds_on(spec.steps if spec else ())
            if group.rows & bad
        ]
        without_kind = bad.difference(*(group.rows for group in kinds))
        return [
            *kinds,
            Group(WITHOUT_KIND, "Bad answers without a kind", without_kind),
            Group(BAD, "All bad answers", bad),
        ]

    @cached_property
    def table(self) -> list[tuple[Group, list[Missed]]]:
        measured = [pin for pin in self.pins if pin.threshold is not None]
        return [(group, [self._measure(pin, group) for pin in measured]) for group in self.groups]

    @property
    def rows_given_away(self) -> set[int]:
        """A count such as 1 of 1, or 0 of 3, tells how each answer of its kind has fared."""
        cells = (cell for group, of_pins in self.table if group.kind for cell in of_pins)
        telling = (cell for cell in cells if len(cell.missed) in (0, len(cell.judged)))
        return {row_id for cell in telling for row_id in cell.judged}

    def _measure(self, pin: PinAtThreshold, group: Group) -> Missed:
        assert pin.threshold is not None
        grid, number = self.board.grid, pin.line.number
        in_group = np.zeros(len(grid.rows), bool)
        in_group[grid.places(group.rows) if group.rows else []] = True
        judged = in_group & grid.usable[number]
        passes = pin.line.labelled.passes(pin.threshold)

        def ids(rows: Mask) -> list[int]:
            return list(grid.rows[rows].tolist())

        return Missed(
            pin=pin,
            share=rate(grid.questions, passes, judged, "no such answer has a usable score"),
            missed=ids(judged & passes),
            judged=ids(judged),
            failed=ids(in_group & grid.failed[number]),
            unscored=ids(in_group & (grid.outcomes[number] == UNSCORED)),
        )


def _at_threshold(line: Line) -> PinAtThreshold:
    """The saved threshold while it holds, and else the one that the decision gives this pin."""
    saved = line.calibration
    is_outdated = line.staleness or line.has_bad_answer_changed
    if saved and not is_outdated and saved.direction == line.direction:
        return PinAtThreshold(line, saved.threshold, is_saved=True)
    choosing = line.labelled.among(line.board.grid.chooses)
    threshold = choose_threshold(choosing, line.board.figures.decision.aims)
    return PinAtThreshold(line, threshold, is_saved=False)
