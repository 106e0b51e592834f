"""The report that the pages, the HTML file, the terminal, the workbook and the JSON all render.

A `Report` has a `Board` for each oracle, and a board has a `Line` for each pin. A board holds the
finding with its cautions, and a line holds the pin's measures and its threshold.
"""

from dataclasses import dataclass
from functools import cached_property

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.unfinished import unfinished_runs
from evalapp.comparison.report.board import Board, Line
from evalapp.comparison.report.decision.statement import Decision
from evalapp.comparison.report.responses import Response, measure_responses
from evalapp.judging.scores.search_costs import SearchCosts, search_costs
from evalapp.snapshots.reading import shown_snapshot
from labeling.datasets.models import Dataset


@dataclass
class Report:
    dataset: Dataset
    analysis: Analysis
    threshold: float | None = None  # if given, it replaces each pin's saved threshold

    @cached_property
    def boards(self) -> list[Board]:
        numbers = range(len(self.analysis.grids))
        return [Board(self.dataset, self.analysis, number, self.threshold) for number in numbers]

    @cached_property
    def decisions(self) -> list[Decision]:
        """One for each board."""
        return [Decision(board) for board in self.boards]

    @cached_property
    def lines(self) -> dict[int, Line]:
        """The lines of all boards, by the primary key of their pins."""
        return {line.pin.pk: line for board in self.boards for line in board.lines}

    @cached_property
    def warnings(self) -> list[str]:
        """The warnings that concern the figures of every oracle."""
        of_runs = [warning for _, warning in unfinished_runs(self.dataset)]
        return self.analysis.figures.warnings + of_runs

    @cached_property
    def search_costs(self) -> SearchCosts | None:
        """Of the whole dataset. A snapshot keeps no alignments, so it has none."""
        return None if shown_snapshot() else search_costs(self.dataset)

    @cached_property
    def responses(self) -> list[Response]:
        return measure_responses(self.dataset, self.analysis)
