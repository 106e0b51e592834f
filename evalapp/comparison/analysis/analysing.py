"""Computes every figure of a comparison from an overview, by calling each section in turn."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.figures import Figures, OracleFigures, PinFigures
from evalapp.comparison.analysis.sections.claims import compare_verdicts
from evalapp.comparison.analysis.sections.disputes import bias_range, mean_range
from evalapp.comparison.analysis.sections.estimate import Estimator
from evalapp.comparison.analysis.sections.failures import measure_failures
from evalapp.comparison.analysis.sections.noise import measure_noise
from evalapp.comparison.analysis.sections.parts import split_mean_gap
from evalapp.comparison.analysis.sections.people import load_votes, person_agreement
from evalapp.comparison.analysis.sections.pipeline import diagnose_pipeline
from evalapp.comparison.analysis.sections.ranking import compare_pairs, rank_pins
from evalapp.comparison.analysis.sections.reviews import who_was_right
from evalapp.comparison.analysis.sections.series import series_of
from evalapp.comparison.analysis.sections.slices import compare_slices
from evalapp.comparison.analysis.sections.versions import check_versions, compare_versions, pair_up
from evalapp.comparison.analysis.staleness import stale_thresholds
from evalapp.comparison.deciding.figures import Entrant, cost_of_one, decide
from evalapp.comparison.disagreements.explaining import VerdictPair, explain
from evalapp.comparison.loading.bad_answers import describe, rule_of
from evalapp.comparison.loading.grid import Grid, grid_of
from evalapp.comparison.loading.oracles import is_unpaired, oracle_name, question_of, title_of
from evalapp.comparison.loading.overview import Overview, overview_of_scope
from evalapp.comparison.loading.results import PinResults
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin
from evalapp.judging.pins.pin_diff import chief_differences
from evalapp.stats.accuracy import Accuracy, accuracy
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import Floats, known
from evalapp.stats.tolerance import gaps
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, is_rated, rated


@dataclass
class Analysis:
    scope: Scope
    figures: Figures
    grids: list[Grid]  # one for each of `figures.oracles`


def load_overview(dataset: Dataset, scope: Scope, *, with_hidden: bool = False) -> Overview:
    """`with_hidden` is for a caller who names a pin, which may be a hidden one."""
    check_versions(dataset, scope)
    overview = overview_of_scope(dataset, scope)
    return overview if with_hidden else overview.without_hidden()


def analyse(overview: Overview, scope: Scope | None = None) -> Analysis:
    scope = scope or Scope()
    analyst = _Analyst(overview, scope)
    sources, rows_by_stage = diagnose_pipeline(overview)
    stale = stale_thresholds(overview.dataset)
    grids, oracles = [], []
    for oracle in _oracles_to_show(overview):
        grid = analyst.grid(oracle)
        for stage, rows in rows_by_stage.items():
            grid.keep(f"stage.{stage}", rows)
        grids.append(grid)
        oracles.append(analyst.figures(oracle, grid))
    figures = Figures(
        rows=len(overview.rows),
        excluded=overview.excluded,
        disputes=overview.disputes,
        warnings=overview.warnings,
        oracles=oracles,
        pipeline=sources,
        stale_thresholds=stale,
    )
    return Analysis(scope, figures, grids)


class _Analyst:
    """Holds what the figures of all the oracles share."""

    def __init__(self, overview: Overview, scope: Scope) -> None:
        self.overview = overview
        self.blind = overview.as_blind()
        self.rule = rule_of(overview.dataset)
        self.paired = pair_up(overview, scope)
        self.reviews = who_was_right(overview)

    def grid(self, oracle: str) -> Grid:
        return grid_of(self.overview, self.blind, oracle, self._pins_of(oracle), self.rule)

    def figures(self, oracle: str, grid: Grid) -> OracleFigures:
        """Also notes in the grid the causes of its gaps, and the rows behind each figure."""
        overview = self.overview
        name = oracle_name(overview.dataset, oracle)
        of_pins = self._pins_of(oracle)
        pins = [of_pin.pin for of_pin in of_pins]
        sample = grid.only_sample(grid.oracle)
        blind = np.array([row.oracles.get(oracle) for row in self.blind.rows.values()], float)
        is_corrected = (gaps(grid.oracle, blind) != 0) & (known(grid.oracle) | known(blind))
        estimator = Estimator(overview, grid, oracle)
        from_labels = estimator.from_labels()
        votes = load_votes(overview.source, grid, oracle, self.rule)

        def pin_figures(line: int, verdict_pairs: list[VerdictPair]) -> PinFigures:
            of_pin = of_pins[line]
            pin, reading = of_pin.pin, of_pin.reading
            nearest, differs = _nearest_pin(pin, pins[:line])
            against_blind = None
            if is_corrected.any():
                against_blind = _accuracy(grid, line, blind, grid.blind_bad)
            claims = None
            if not is_rated(oracle):
                claims = compare_verdicts(grid, line, pin.short, verdict_pairs, votes)
            return PinFigures(
                pin=pin.short,
                name=pin.name,
                nearest=nearest,
                differs=differs,
                better=reading.direction,
                is_reversed=reading.is_reversed,
                is_direction_set=reading.is_direction_set,
                is_version_in_doubt=reading.is_version_in_doubt,
                in_prompts=len(of_pin.quoted),
                scored=int(grid.usable[line].sum()),
                mean=grid.mean(line, grid.scores[line], "no usable score"),
                accuracy=_accuracy(grid, line, grid.oracle, grid.bad),
                blind=against_blind,
                bias_range=bias_range(grid, line),
                gap=split_mean_gap(grid, line, of_pin),
                claims=claims,
                failures=measure_failures(grid, line, of_pin),
                true_mean=estimator.with_pin(line, from_labels),
                noise=measure_noise(grid, line, of_pin),
                cost=of_pin.cost,
                reviews=dict(self.reviews[pin.pk]),
            )

        series = series_of(grid, oracle, name, pins)
        other_sources = {of_pin.reading.other_source for of_pin in of_pins}
        unused = sum(not other_sources.isdisjoint(row.oracles) for row in overview.rows.values())
        entrants = [Entrant(of_pin.pin.short, cost_of_one(of_pin)) for of_pin in of_pins]
        pairs_by_line = explain(overview, of_pins, grid)
        return OracleFigures(
            oracle=oracle,
            title=title_of(oracle),
            question=question_of(overview.catalogue, oracle),
            name=name,
            bad_answer=describe(self.rule, oracle),
            mean=means(grid.questions, sample, why="no labelled rows")[0],
            mean_range=mean_range(grid),
            out_of_turn=overview.out_of_turn(oracle),
            corrected=int(is_corrected.sum()),
            excluded_after_scores=overview.source.count_excluded_after_scores(
                overview.excluded_rows
            ),
            unused_ratings=0 if is_rated(oracle) else unused,
            unused_labels=unused if is_rated(oracle) else 0,
            unlabelled_versions=self._unlabelled_versions(sample),
            person_agreement=None if is_unpaired(oracle) else person_agreement(grid, votes, votes),
            is_weighted=grid.is_weighted,
            true_mean=from_labels,
            pins=[pin_figures(line, pairs_by_line[line]) for line in range(len(pins))],
            ranking=rank_pins(grid, pins),
            pairs=compare_pairs(grid, pins),
            slices=compare_slices(overview, grid, series),
            versions=compare_versions(self.paired, grid, series) if self.paired else None,
            decision=decide(overview.source, grid, oracle, entrants, self.rule),
        )

    def _pins_of(self, oracle: str) -> list[PinResults]:
        return [of_pin for of_pin in self.overview.pins if of_pin.oracle == oracle]

    def _unlabelled_versions(self, sample: Floats) -> list[str]:
        versions = np.array([row.rag_version for row in self.overview.rows.values()], object)
        labelled = set(versions[known(sample)])
        return sorted(set(versions) - labelled - {""}) if labelled else []


def _accuracy(grid: Grid, line: int, oracles: Floats, bad: Floats) -> Accuracy:
    return accuracy(
        scores=grid.only_sample(grid.scores[line]),
        oracles=oracles,
        bad=bad,
        questions=grid.questions,
        direction=grid.direction(line),
        is_reversed=grid.is_reversed[line],
    )


def _oracles_to_show(overview: Overview) -> list[str]:
    """The pins' oracles and the own questions that are asked, those with labels first.

    Before there is any score, the first oracle with labels stands in for those of the pins.
    """
    labelled = {oracle for row in overview.rows.values() for oracle in row.oracles}
    catalogue = overview.catalogue
    usual = [name for oracle in catalogue.oracles for name in (oracle, rated(oracle))]
    of_pins = {of_pin.oracle for of_pin in overview.pins}
    asked = {key for key, question in catalogue.questions.items() if not question.retired}

    def order(oracle: str) -> tuple[bool, bool, int, str]:
        return oracle not in labelled, oracle not in of_pins, [*usual, oracle].index(oracle), oracle

    first = of_pins or {min(labelled, key=order, default=Oracle.FAITHFULNESS.value)}
    return sorted(first | asked, key=order)


def _nearest_pin(pin: Pin, earlier: list[Pin]) -> tuple[str, list[str]]:
    """The short id of the earlier pin that is most like this one, and how the two differ."""

    def distance(other: Pin) -> tuple[bool, int]:
        return other.definition["family"] != pin.definition["family"], len(
            chief_differences(other, pin)
        )

    nearest = min(earlier, key=distance, default=None)
    return (nearest.short, chief_differences(nearest, pin)) if nearest else ("", [])
