"""A row as a line of a list: its scores, and why they disagree."""

from typing import NamedTuple

import numpy as np
from django.utils.text import capfirst

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.loading.grid import OUTCOMES, RETURNED, UNSCORED, Grid
from evalapp.comparison.report.board import Board
from evalapp.filters import spaced
from evalapp.stats.figure import Mask
from labeling.datasets.models import Row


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


def entry(board: Board, place: int, row: Row, about: Mask) -> Entry:
    """`about` marks the pins whose causes are wanted."""
    grid = board.grid
    about = about if about.any() else grid.usable[:, place]
    causes = Cause(int(np.bitwise_or.reduce(grid.causes[about, place], initial=0)))
    failures = grid.outcomes[about & grid.failed[:, place], place]
    why = [capfirst(spaced(OUTCOMES[code])) for code in dict.fromkeys(failures)]
    is_lenient = any(line.pin.unsupported_passes for line in board.lines if about[line.number])
    for cause in causes & ~Cause.NO_USABLE_SCORE:
        count = grid.unsupported[place] if cause == Cause.DEFINITION and is_lenient else 0
        claims = "claim passes" if count == 1 else "claims pass"
        why.append(f"{cause.words}: {count} unsupported {claims}" if count else cause.words)
    return Entry(
        row,
        or_none(grid.oracle[place]),
        [cell(grid, line.number, place) for line in board.lines],
        " · ".join(why),
        is_decided=bool(causes) and not grid.is_open[about, place].any(),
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
