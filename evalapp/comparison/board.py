"""One oracle's figures, joined with what is not cached: pins, thresholds and reviews."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from evalapp.comparison import charts
from evalapp.comparison.analysis import Analysis
from evalapp.comparison.cures import without_definition
from evalapp.comparison.figures import OracleFigures, PinFigures
from evalapp.comparison.finding import Finding, finding
from evalapp.comparison.grid import Grid
from evalapp.comparison.inference.figures import Figure, Floats, known, rate
from evalapp.comparison.inference.thresholds import Errors, errors_at, passes
from evalapp.comparison.models import Calibration, Review
from evalapp.comparison.splitting import why_whole
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import is_rated

EXAMPLE_THRESHOLD = 0.8  # shown as not calibrated, and never saved by itself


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

    @cached_property
    def pins(self) -> dict[str, Pin]:
        stored = Pin.objects.filter(digest__regex=f"^({'|'.join(p.pin for p in self.found.pins)})")
        by_short = {pin.short: pin for pin in stored}
        return {one.pin: by_short[one.pin] for one in self.found.pins}

    @cached_property
    def lines(self) -> list["Line"]:
        saved = {one.pin_id: one for one in Calibration.objects.filter(dataset=self.dataset)}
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
        return finding(self.found, self.pins)

    @cached_property
    def reviews(self) -> dict[int, Counter[str]]:
        """By pin, how often each side was right."""
        listed = Review.objects.filter(dataset=self.dataset).values_list(
            "pin", "row", "point", "right"
        )
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for (pin_id, _, _), right in {one[:3]: one[3] for one in listed}.items():
            counts[pin_id][right] += 1
        return counts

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

    @property
    def scores(self) -> Floats:
        """Those of the sample."""
        return self.board.grid.sampled(self.board.grid.scores[self.number])

    @property
    def threshold(self) -> float:
        if self.board.threshold is not None:
            return self.board.threshold
        return self.calibration.threshold if self.calibration else EXAMPLE_THRESHOLD

    @property
    def status(self) -> str:
        """Of the threshold: whether it was chosen for what is on show."""
        saved, board = self.calibration, self.board
        if saved is None or saved.threshold != self.threshold:
            return "not calibrated"
        how = "calibrated" if saved.tolerance else "set by hand"
        if saved.figures.get("bad_answer") != board.found.bad_answer:
            return f"{how} for another kind of bad answer"
        if saved.scope.words != board.analysis.scope.words:
            return f"{how} for {saved.scope.words or 'all rows'}"
        return how

    @cached_property
    def errors(self) -> Errors:
        return errors_at(self.scores, self.board.grid.bad, self.threshold)

    @property
    def blind_errors(self) -> Errors:
        return errors_at(self.scores, self.board.grid.blind_bad, self.threshold)

    @property
    def contradictions_passed(self) -> Figure:
        among = known(self.scores) & (self.board.grid.contradicted == 1)
        return rate(passes(self.scores, self.threshold), among, "no scored answer has one")

    @property
    def cure(self) -> str:
        return without_definition(self.pin)

    @property
    def takes_gold(self) -> bool:
        return self.pin.split == Split.CLAIMS and not is_rated(self.board.found.oracle)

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
        counts = self.board.reviews[self.pin.pk]
        return [(right.label, counts[right]) for right in Review.Right if counts[right]]

    @property
    def dots(self) -> list[charts.Dot]:
        return charts.dots(self.board.grid.oracle, self.scores)

    @property
    def bars(self) -> list[charts.Bar]:
        gaps = [one.gap for one in self.board.found.pins if one.gap]
        gap, scale = self.figures.gap, charts.bar_scale(gaps)
        return charts.bars(gap, scale, self.figures.noise) if gap else []


def boards(dataset: Dataset, analysis: Analysis, threshold: float | None = None) -> list[Board]:
    return [Board(dataset, analysis, number, threshold) for number in range(len(analysis.grids))]
