"""From the scores and labels to every figure and its interval."""

from dataclasses import dataclass, replace

import numpy as np

from evalapp.comparison.analysis.figures import Figures, OracleFigures, PinFigures
from evalapp.comparison.analysis.sections.accuracy import accuracy, bias_range
from evalapp.comparison.analysis.sections.claims import confusion
from evalapp.comparison.analysis.sections.estimate import Estimator
from evalapp.comparison.analysis.sections.failures import failures
from evalapp.comparison.analysis.sections.noise import noise
from evalapp.comparison.analysis.sections.parts import parts
from evalapp.comparison.analysis.sections.people import load_votes, person_agreement
from evalapp.comparison.analysis.sections.pipeline import pipeline
from evalapp.comparison.analysis.sections.ranking import pairs, ranking
from evalapp.comparison.analysis.sections.reviews import who_was_right
from evalapp.comparison.analysis.sections.series import series_of
from evalapp.comparison.analysis.sections.slices import slices
from evalapp.comparison.analysis.sections.versions import check_versions, pair_up, versions
from evalapp.comparison.analysis.staleness import stale_thresholds
from evalapp.comparison.analysis.unfinished import unfinished_runs
from evalapp.comparison.disagreements.explaining import Met, explain
from evalapp.comparison.loading.bad_answers import describe, rule_of
from evalapp.comparison.loading.grid import Grid, gaps, grid_of
from evalapp.comparison.loading.oracles import is_unpaired, title_of
from evalapp.comparison.loading.overview import Overview, overview
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin
from evalapp.judging.pins.pin_diff import in_brief
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import Floats, known
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, is_rated, rated


@dataclass
class Analysis:
    scope: Scope
    figures: Figures
    grids: list[Grid]  # beside `figures.oracles`

    def warnings(self, dataset: Dataset) -> list[str]:
        """Those that concern every oracle's figures."""
        return [*self.figures.warnings, *(warning for _, warning in unfinished_runs(dataset))]


def load(dataset: Dataset, scope: Scope) -> Overview:
    check_versions(dataset, scope)
    whole = overview(dataset, scope.rag_version, slice_key=scope.slice, ratings=scope.ratings)
    return whole.as_blind() if scope.blind else whole


def analyse(whole: Overview, scope: Scope | None = None) -> Analysis:
    return _Analyst(whole, scope or Scope()).analysis


class _Analyst:
    def __init__(self, whole: Overview, scope: Scope) -> None:
        self.whole, self.rule, self.paired = whole, rule_of(whole.dataset), pair_up(whole, scope)
        self.blind = whole.as_blind() if any(one.blind for one in whole.labels.values()) else whole
        self.reviews = who_was_right(whole)
        sources, self.stages = pipeline(whole)
        figures = Figures(
            rows=len(whole.rows),
            excluded=whole.excluded,
            disputes=whole.disputes,
            warnings=whole.warnings,
            oracles=[],
            pipeline=sources,
            stale_thresholds=stale_thresholds(whole.dataset),
        )
        self.analysis = Analysis(scope, figures, [])
        for oracle in _oracles(whole):
            figures.oracles.append(self._oracle(oracle))

    def _oracle(self, oracle: str) -> OracleFigures:
        whole, name = self.whole, self.whole.name_of(oracle)
        of_pins = [of_pin for of_pin in whole.pins if of_pin.oracle == oracle]
        pins = [of_pin.pin for of_pin in of_pins]
        grid = grid_of(whole, self.blind, oracle, of_pins, self.rule)
        self.analysis.grids.append(grid)
        for stage, inside in self.stages.items():
            grid.keep(f"stage.{stage}", inside)
        sample = grid.sampled(grid.oracle)
        blind = np.array([row.oracles.get(oracle) for row in self.blind.rows.values()], float)
        is_corrected = (gaps(grid.oracle, blind) != 0) & (known(grid.oracle) | known(blind))
        estimator = Estimator(whole, grid, oracle)
        from_labels = estimator.from_labels()
        votes = load_votes(whole, grid, oracle, self.rule, self.analysis.scope.blind)

        def pin_figures(line: int, met: list[Met]) -> PinFigures:
            of_pin, labelled = of_pins[line], grid.labelled_scores(line)
            pin, reading = of_pin.pin, of_pin.reading
            nearest, differs = _nearest(pin, pins[:line])
            against_blind = None
            if is_corrected.any():
                blindly = replace(labelled, bad=grid.blind_bad)
                against_blind = accuracy(blindly, blind, reading.is_reversed)
            return PinFigures(
                pin=pin.short,
                name=pin.name,
                nearest=nearest,
                differs=differs,
                better=reading.direction,
                is_reversed=reading.is_reversed,
                is_direction_set=reading.is_direction_set,
                in_prompts=len(of_pin.quoted),
                scored=int(grid.usable[line].sum()),
                mean=grid.mean(line, grid.scores[line], "no usable score"),
                accuracy=accuracy(labelled, grid.oracle, reading.is_reversed),
                blind=against_blind,
                bias_range=bias_range(grid, line),
                gap=parts(grid, line, of_pin),
                claims=None if is_rated(oracle) else confusion(grid, line, pin.short, met, votes),
                failures=failures(grid, line, of_pin),
                true_mean=estimator.with_pin(line, from_labels),
                noise=noise(grid, line, of_pin),
                cost=of_pin.cost,
                reviews=dict(self.reviews[pin.pk]),
            )

        series = series_of(grid, oracle, name, pins)
        other_sources = {of_pin.reading.other_source for of_pin in of_pins}
        unused = sum(not other_sources.isdisjoint(row.oracles) for row in whole.rows.values())
        return OracleFigures(
            oracle=oracle,
            title=title_of(oracle),
            name=name,
            bad_answer=describe(self.rule, oracle),
            mean=means(grid.questions, sample, why="no labelled rows")[0],
            mean_range=_mean_range(grid),
            out_of_turn=whole.out_of_turn(oracle),
            corrected=int(is_corrected.sum()),
            excluded_after_scores=whole.excluded_after_scores(),
            unused_ratings=0 if is_rated(oracle) else unused,
            unused_labels=unused if is_rated(oracle) else 0,
            unlabelled_versions=self._unlabelled_versions(sample),
            person_agreement=None if is_unpaired(oracle) else person_agreement(grid, votes, votes),
            is_weighted=grid.is_weighted,
            true_mean=from_labels,
            pins=[pin_figures(line, met) for line, met in enumerate(explain(whole, of_pins, grid))],
            ranking=ranking(grid, pins),
            pairs=pairs(grid, pins),
            slices=slices(whole, grid, series),
            versions=versions(self.paired, grid, series) if self.paired else None,
        )

    def _unlabelled_versions(self, sample: Floats) -> list[str]:
        versions = np.array([row.rag_version for row in self.whole.rows.values()], object)
        labelled = set(versions[known(sample)])
        return sorted(set(versions) - labelled - {""}) if labelled else []


def _oracles(whole: Overview) -> list[str]:
    """Those of the pins or, before there is any score, one to show. With labels comes first."""
    labelled = {oracle for row in whole.rows.values() for oracle in row.oracles}
    usual = [name for kind in Oracle for name in (kind.value, rated(kind))]

    def order(oracle: str) -> tuple[bool, int, str]:
        return oracle not in labelled, [*usual, oracle].index(oracle), oracle

    of_pins = sorted({one.oracle for one in whole.pins}, key=order)
    return of_pins or [min(labelled, key=order, default=Oracle.FAITHFULNESS.value)]


def _nearest(pin: Pin, earlier: list[Pin]) -> tuple[str, list[str]]:
    def distance(other: Pin) -> tuple[bool, int]:
        return other.definition["family"] != pin.definition["family"], len(in_brief(other, pin))

    nearest = min(earlier, key=distance, default=None)
    return (nearest.short, in_brief(nearest, pin)) if nearest else ("", [])


def _mean_range(grid: Grid) -> tuple[float, float] | None:
    rows = known(grid.sampled(grid.low))
    if known(grid.oracle)[rows].all():
        return None
    return float(grid.low[rows].mean()), float(grid.high[rows].mean())
