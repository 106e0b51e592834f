"""Joins one oracle's cached figures with its pins and their saved thresholds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.analysis.figures import OracleFigures, PinFigures
from evalapp.comparison.analysis.sections.parts import Part
from evalapp.comparison.analysis.sections.versions import Change
from evalapp.comparison.loading.gaps.splitting import why_not_split
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.oracles import outdated_question, own_oracle, why_outdated
from evalapp.comparison.loading.pin_settings import hidden_pins
from evalapp.comparison.models import Calibration, Review
from evalapp.comparison.report import charts, measures
from evalapp.comparison.report.cautions import cautions_about, cautions_about_threshold
from evalapp.comparison.report.cures import without_definition
from evalapp.comparison.report.finding import Finding, word_finding
from evalapp.comparison.report.measures import Measure
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin
from evalapp.judging.scores.used_pins import spec_in, spec_or_id
from evalapp.stats.direction import Direction
from evalapp.stats.figure import ENOUGH_ROWS, Figure, Mask, known, rate
from evalapp.stats.thresholds import Errors, LabelledScores
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle
from labeling.oracle.own_questions import OwnQuestion

# A pin without a saved threshold is shown at one of these, marked as not calibrated.
EXAMPLE_THRESHOLDS = {Direction.HIGHER: 0.8, Direction.LOWER: 0.2}


def pins_by_id(short_ids: list[str]) -> dict[str, Pin]:
    """The pins with these short ids, in this order."""
    stored = Pin.objects.filter(digest__regex=f"^({'|'.join(short_ids)})")
    by_short_id = {pin.short: pin for pin in stored}
    return {short_id: by_short_id[short_id] for short_id in short_ids}


@dataclass
class Board:
    """One oracle's part of the report."""

    dataset: Dataset
    analysis: Analysis
    number: int  # the oracle's place in the analysis
    threshold: float | None = None  # if given, it replaces each pin's saved threshold

    @property
    def figures(self) -> OracleFigures:
        return self.analysis.figures.oracles[self.number]

    @property
    def grid(self) -> Grid:
        return self.analysis.grids[self.number]

    @property
    def has_claims(self) -> bool:
        return self.figures.oracle == Oracle.FAITHFULNESS

    @property
    def own_question(self) -> OwnQuestion | None:
        """The question that its pins answer, or that they answered in another version."""
        catalogue, oracle = self.dataset.catalogue, self.figures.oracle
        outdated = outdated_question(catalogue, oracle)
        return outdated.question if outdated else catalogue.questions.get(oracle)

    @property
    def why_outdated(self) -> str:
        """Completes "It", for pins that were meant for another version of an own question."""
        return why_outdated(self.dataset.catalogue, self.figures.oracle)

    @cached_property
    def pins(self) -> dict[str, Pin]:
        """The pins by their short ids, in the order of the figures."""
        return pins_by_id([figures.pin for figures in self.figures.pins])

    @cached_property
    def hidden_pins(self) -> list[Pin]:
        """The dataset's hidden pins, of every oracle."""
        return hidden_pins(self.dataset)

    @cached_property
    def lines(self) -> list["Line"]:
        stored = Calibration.objects.filter(dataset=self.dataset).defer("chosen_from")
        latest = {calibration.pin_id: calibration for calibration in stored}
        lines = []
        for number, figures in enumerate(self.figures.pins):
            pin = self.pins[figures.pin]
            lines.append(Line(self, number, pin, figures, latest.get(pin.pk)))
        return lines

    @cached_property
    def best_first(self) -> list["Line"]:
        """The lines in the order in which pages list them: the chosen pin, and then by AUC."""
        ranking = self.figures.ranking
        ranked = [place.pin for place in ranking.places] if ranking else []

        def order(line: Line) -> tuple[bool, int, int]:
            short_id = line.pin.short
            place = ranked.index(short_id) if short_id in ranked else len(ranked)
            return not line.is_chosen, place, -line.figures.accuracy.bias.n

        return sorted(self.lines, key=order)

    @property
    def first_line(self) -> "Line | None":
        """The line that a page about one pin opens with."""
        return next(iter(self.best_first), None)

    @property
    def changes(self) -> list[Change]:
        """The change between the RAG versions by the oracle, and then by each pin, best first."""
        if self.figures.versions is None:
            return []
        of_oracle, *of_pins = self.figures.versions.changes
        return [of_oracle, *(of_pins[line.number] for line in self.best_first)]

    def line(self, short_id: str) -> "Line | None":
        return next((line for line in self.lines if line.pin.short == short_id), None)

    @property
    def measures(self) -> dict[str, Measure]:
        """The oracle's own figures, by their keys and in the order to list them."""
        return {measure.key: measure for measure in measures.of_oracle(self.figures)}

    @cached_property
    def finding(self) -> Finding:
        about_thresholds = [line.staleness for line in self.lines if line.staleness]
        cautions = [*cautions_about(self.figures, self.pins), *about_thresholds]
        return replace(word_finding(self.dataset, self.figures, self.pins), cautions=cautions)

    @property
    def cautions_and_alarms(self) -> list[str]:
        """The finding's cautions, and a sentence for each slice that is much worse than others."""
        return self.finding.cautions + [alarm.sentence for alarm in self.figures.slices.alarms]

    @cached_property
    def lines_with(self) -> dict[str, list["Line"]]:
        """For the templates: `lines_with.noise` are the lines of the pins with a known noise."""
        lines = self.best_first
        return {
            "oracle": [line for line in lines if line.figures.accuracy.bias.n],
            "calibration": [line for line in lines if line.calibration],
            "judge": [line for line in lines if not line.pin.is_external],
            "gap": [line for line in lines if line.figures.gap],
            "claims": [line for line in lines if line.figures.claims],
            "failures": [line for line in lines if line.figures.failures],
            "noise": [line for line in lines if line.figures.noise],
        }


@dataclass
class Line:
    """One pin's part of a board."""

    board: Board
    number: int  # the pin's place on the board and in its grid
    pin: Pin
    figures: PinFigures
    calibration: Calibration | None  # the saved threshold

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """The figures that this pin has, by their keys and in the order to list them."""
        return {measure.key: measure for measure in measures.of_pin(self)}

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
        saved = self.calibration
        return saved.threshold if saved else EXAMPLE_THRESHOLDS[self.direction]

    @property
    def staleness(self) -> str:
        """Why its saved threshold must be chosen again, if it must."""
        stale = self.board.analysis.figures.stale_thresholds
        return stale.get(self.calibration.pk, "") if self.calibration else ""

    @property
    def has_bad_answer_changed(self) -> bool:
        saved = self.calibration
        return saved is not None and not saved.was_chosen_for(self.board.figures.bad_answer)

    @property
    def status(self) -> str:
        """Says whether the threshold was chosen for the rows and labels that are shown."""
        saved = self.calibration
        if saved is None or saved.threshold != self.threshold:
            return "not calibrated"
        if self.staleness:
            return "out of date"
        how = "calibrated" if saved.was_chosen_by_labels else "set by hand"
        if self.has_bad_answer_changed:
            return f"{how} for another kind of bad answer"
        then, now = saved.scope, self.board.analysis.scope
        if (then.rag_version, then.slice, then.blind) != (now.rag_version, now.slice, now.blind):
            return f"{how} for {then.words or 'all rows'}"
        return how

    @property
    def threshold_cautions(self) -> list[str]:
        """What to know before choosing a threshold for this pin."""
        grid = self.board.grid
        is_labelled = known(grid.only_sample(grid.bad))
        labelled_failures = int((grid.failed[self.number] & is_labelled).sum())
        return list(
            cautions_about_threshold(self.board.figures, self.figures, self.pin, labelled_failures)
        )

    @property
    def was_chosen_by_labels(self) -> bool:
        """Whether the threshold that is shown is a calibrated one."""
        saved = self.calibration
        return bool(saved and saved.was_chosen_by_labels and self.board.threshold is None)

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

    @cached_property
    def contradictions_passed(self) -> Figure:
        if not self.board.has_claims:
            return Figure(None, 0, why="these labels are not on the answer's claims")
        grid = self.board.grid
        labelled = self.labelled.among(self.measuring)
        among = known(labelled.scores) & (grid.contradicted == 1)
        passed = labelled.passes(self.threshold)
        return rate(grid.questions, passed, among, "no scored answer has one")

    @property
    def cure(self) -> str:
        return without_definition(self.board.dataset, self.pin)

    @property
    def takes_gold(self) -> bool:
        return self.pin.split == Split.CLAIMS and self.board.figures.oracle == own_oracle(self.pin)

    @property
    def why_not_split(self) -> str:
        return why_not_split(self.pin, self.board.figures.oracle)

    @property
    def is_noise(self) -> bool:
        """Whether its mean error is no more than asking again would make."""
        figures = self.figures
        if figures.gap and figures.gap.parts[0].absolute.value:  # the formula has a part in it
            return False
        return bool(figures.noise and figures.noise.covers(figures.accuracy.mae))

    @property
    def reviews(self) -> list[tuple[str, int]]:
        """How often the review found each side to be right."""
        counts = self.figures.reviews
        return [(right.label, counts[right]) for right in Review.Right if right in counts]

    @property
    def dots(self) -> list[charts.Dot]:
        grid = self.board.grid
        return charts.draw_dots(grid.oracle, grid.only_sample(grid.on_oracles_scale[self.number]))

    @property
    def name(self) -> str:
        return self.figures.name

    @property
    def spec(self) -> str:
        """The spec that runs this pin in this dataset."""
        return spec_in(self.board.dataset, self.pin)

    @property
    def in_a_link(self) -> str:
        """What names this pin in a link to the Score page."""
        return spec_or_id(self.board.dataset, self.pin)

    @property
    def is_chosen(self) -> bool:
        return self.figures.pin == self.board.figures.decision.pin

    @property
    def nearest(self) -> "Line | None":
        """The line of the earlier pin that is most like this one."""
        return self.board.line(self.figures.nearest)

    @property
    def has_enough_labels(self) -> bool:
        return self.figures.accuracy.bias.n >= ENOUGH_ROWS

    @property
    def largest_part(self) -> Part | None:
        return self.figures.gap.largest if self.figures.gap else None

    @cached_property
    def bars(self) -> list[charts.Bar]:
        if not self.figures.gap:
            return []
        gaps = [figures.gap for figures in self.board.figures.pins if figures.gap]
        return charts.draw_bars(self.figures.gap, charts.bar_scale(gaps), self.figures.noise)
