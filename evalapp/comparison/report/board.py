"""One oracle's figures, joined with what is not cached: pins, thresholds and reviews."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.figures import OracleFigures, PinFigures
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.oracles import own_oracle
from evalapp.comparison.loading.splitting import why_whole
from evalapp.comparison.models import Calibration, Review
from evalapp.comparison.report import charts
from evalapp.comparison.report.cautions import cautions_about
from evalapp.comparison.report.cures import without_definition
from evalapp.comparison.report.finding import Finding, finding
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure, Mask, known, rate
from evalapp.stats.thresholds import Errors, LabelledScores
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle

# These thresholds are shown as not calibrated, and never saved by themselves.
EXAMPLES = {Direction.HIGHER: 0.8, Direction.LOWER: 0.2}


@dataclass
class Board:
    dataset: Dataset
    analysis: Analysis
    number: int  # of the oracle
    threshold: float | None = None  # in place of each pin's own

    @property
    def found(self) -> OracleFigures:
        return self.analysis.figures.oracles[self.number]

    @property
    def grid(self) -> Grid:
        return self.analysis.grids[self.number]

    @property
    def has_claims(self) -> bool:
        return self.found.oracle == Oracle.FAITHFULNESS

    @cached_property
    def pins(self) -> dict[str, Pin]:
        stored = Pin.objects.filter(digest__regex=f"^({'|'.join(p.pin for p in self.found.pins)})")
        by_short = {pin.short: pin for pin in stored}
        return {one.pin: by_short[one.pin] for one in self.found.pins}

    @cached_property
    def lines(self) -> list["Line"]:
        stored = Calibration.objects.filter(dataset=self.dataset).defer("chosen_from")
        saved = {calibration.pin_id: calibration for calibration in stored}
        return [
            Line(self, number, pin, figures, saved.get(pin.pk))
            for number, (pin, figures) in enumerate(
                zip(self.pins.values(), self.found.pins, strict=True)
            )
        ]

    def line(self, short: str) -> "Line | None":
        return next((one for one in self.lines if one.pin.short == short), None)

    @cached_property
    def finding(self) -> Finding:
        about_thresholds = [line.staleness for line in self.lines if line.staleness]
        cautions = [*cautions_about(self.found, self.pins), *about_thresholds]
        return replace(finding(self.found, self.pins), cautions=cautions)

    @cached_property
    def having(self) -> dict[str, list["Line"]]:
        """The pins that have each of the things that only some have."""
        tests: dict[str, Callable[[Line], object]] = {
            "oracle": attrgetter("figures.accuracy.bias.n"),
            "calibration": attrgetter("calibration"),
            "judge": lambda line: not line.pin.is_external,
        }
        tests |= {
            one: attrgetter(f"figures.{one}") for one in ("gap", "claims", "failures", "noise")
        }
        return {name: list(filter(test, self.lines)) for name, test in tests.items()}


@dataclass
class Line:
    """One pin."""

    board: Board
    number: int
    pin: Pin
    figures: PinFigures
    calibration: Calibration | None

    @cached_property
    def labelled(self) -> LabelledScores:
        return self.board.grid.labelled_scores(self.number)

    @property
    def blindly_labelled(self) -> LabelledScores:
        return replace(self.labelled, bad=self.board.grid.blind_bad)

    @property
    def direction(self) -> Direction:
        return self.figures.better

    @property
    def threshold(self) -> float:
        if self.board.threshold is not None:
            return self.board.threshold
        return self.calibration.threshold if self.calibration else EXAMPLES[self.direction]

    @property
    def staleness(self) -> str:
        """Why its saved threshold must be chosen again, if it must."""
        stale = self.board.analysis.figures.stale_thresholds
        return stale.get(self.calibration.pk, "") if self.calibration else ""

    @property
    def status(self) -> str:
        """Of the threshold: whether it was chosen for what is on show."""
        saved, board = self.calibration, self.board
        if saved is None or saved.threshold != self.threshold:
            return "not calibrated"
        if self.staleness:
            return "out of date"
        how = "calibrated" if saved.tolerance else "set by hand"
        if saved.figures.get("bad_answer") != board.found.bad_answer:
            return f"{how} for another kind of bad answer"
        if saved.scope.words != board.analysis.scope.words:
            return f"{how} for {saved.scope.words or 'all rows'}"
        return how

    @property
    def was_chosen_by_labels(self) -> bool:
        """Of the threshold on show."""
        saved = self.calibration
        return bool(saved and saved.tolerance and self.board.threshold is None)

    @property
    def measuring(self) -> Mask:
        """The rows that its threshold is measured on, which are never those that chose it."""
        chooses = self.board.grid.chooses
        return ~chooses if self.was_chosen_by_labels else np.ones_like(chooses)

    @cached_property
    def errors(self) -> Errors:
        return self.labelled.among(self.measuring).errors_at(self.threshold)

    @property
    def blind_errors(self) -> Errors:
        return self.blindly_labelled.among(self.measuring).errors_at(self.threshold)

    @property
    def contradictions_passed(self) -> Figure:
        grid, labelled = self.board.grid, self.labelled.among(self.measuring)
        if not self.board.has_claims:
            return Figure(None, 0, why="these labels are not on the answer's claims")
        among = known(labelled.scores) & (grid.contradicted == 1)
        passed = labelled.passes(self.threshold)
        return rate(grid.questions, passed, among, "no scored answer has one")

    @property
    def cure(self) -> str:
        return without_definition(self.pin)

    @property
    def takes_gold(self) -> bool:
        return self.pin.split == Split.CLAIMS and self.board.found.oracle == own_oracle(self.pin)

    @property
    def why_whole(self) -> str:
        return why_whole(self.pin, self.board.found.oracle)

    @property
    def is_noise(self) -> bool:
        """Whether its mean error is no more than asking again would make."""
        figures = self.figures
        by_formula = figures.gap and figures.gap.parts[0].absolute.value
        return bool(figures.noise and not by_formula and figures.noise.covers(figures.accuracy.mae))

    @property
    def reviews(self) -> list[tuple[str, int]]:
        counts = self.figures.reviews
        return [(right.label, counts[right]) for right in Review.Right if right in counts]

    @property
    def dots(self) -> list[charts.Dot]:
        grid = self.board.grid
        return charts.dots(grid.oracle, grid.sampled(grid.on_oracles_scale[self.number]))

    @property
    def bars(self) -> list[charts.Bar]:
        gaps = [one.gap for one in self.board.found.pins if one.gap]
        gap, scale = self.figures.gap, charts.bar_scale(gaps)
        return charts.bars(gap, scale, self.figures.noise) if gap else []


def boards(dataset: Dataset, analysis: Analysis, threshold: float | None = None) -> list[Board]:
    return [Board(dataset, analysis, number, threshold) for number in range(len(analysis.grids))]
