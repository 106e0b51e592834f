"""From the scores and labels to every figure and its interval."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.bad_answers import describe, rule_of
from evalapp.comparison.explaining import explain
from evalapp.comparison.figures import Figures, OracleFigures, PinFigures
from evalapp.comparison.grid import Grid, gaps, grid_of
from evalapp.comparison.inference.bootstrap import means
from evalapp.comparison.inference.figures import Floats, known
from evalapp.comparison.overview import Overview, overview
from evalapp.comparison.scope import Scope
from evalapp.comparison.sections import claims
from evalapp.comparison.sections.accuracy import accuracy, bias_range
from evalapp.comparison.sections.estimate import Estimator
from evalapp.comparison.sections.failures import failures
from evalapp.comparison.sections.noise import noise
from evalapp.comparison.sections.parts import parts
from evalapp.comparison.sections.pipeline import pipeline
from evalapp.comparison.sections.ranking import pairs, ranking
from evalapp.comparison.sections.slices import slices
from evalapp.comparison.sections.versions import pair_up, versions
from evalapp.judging.models import Pin
from evalapp.judging.pin_diff import in_brief
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, is_rated, oracle_title, rated

ORACLE = "oracle"  # its key among those of the pins


@dataclass
class Analysis:
    scope: Scope
    figures: Figures
    grids: list[Grid]  # beside `figures.oracles`


def load(dataset: Dataset, scope: Scope) -> Overview:
    whole = overview(dataset, scope.rag_version, slice_key=scope.slice, ratings=scope.ratings)
    return whole.as_blind() if scope.blind else whole


def analyse(whole: Overview, scope: Scope | None = None) -> Analysis:
    return _Analyst(whole, scope or Scope()).analysis


class _Analyst:
    def __init__(self, whole: Overview, scope: Scope) -> None:
        self.whole, self.rule, self.paired = whole, rule_of(whole.dataset), pair_up(whole, scope)
        self.blind = whole.as_blind() if any(one.blind for one in whole.labels.values()) else whole
        sources, self.stages = pipeline(whole)
        figures = Figures(
            len(whole.rows), whole.excluded, whole.disputes, whole.warnings, [], sources
        )
        self.analysis = Analysis(scope, figures, [])
        for oracle in _oracles(whole):
            figures.oracles.append(self._oracle(oracle))

    def _oracle(self, oracle: str) -> OracleFigures:
        whole, name = self.whole, self.whole.name_of(oracle)
        results = [one for one in whole.pins if one.oracle == oracle]
        pins = [one.pin for one in results]
        grid = grid_of(whole, self.blind, oracle, results, self.rule)
        self.analysis.grids.append(grid)
        for stage, inside in self.stages.items():
            grid.keep(f"stage.{stage}", inside)
        sample = grid.sampled(grid.oracle)
        blind = np.array([row.oracles.get(oracle) for row in self.blind.rows.values()], float)
        corrected = int(
            ((gaps(grid.oracle, blind) != 0) & (known(grid.oracle) | known(blind))).sum()
        )
        estimator = Estimator(whole, grid, oracle)
        from_labels, of_pins = estimator.from_labels(), []
        for line, (one, met) in enumerate(zip(results, explain(whole, results, grid), strict=True)):
            scores = grid.scores[line]
            of_pins.append(
                PinFigures(
                    *(one.pin.short, one.pin.name, *_nearest(one.pin, pins[:line])),
                    mean=means(grid.questions, scores, why="no usable score")[0],
                    accuracy=accuracy(grid.questions, scores, sample),
                    blind=accuracy(grid.questions, scores, grid.sampled(blind))
                    if corrected
                    else None,
                    bias_range=bias_range(grid, line),
                    gap=parts(grid, line, one),
                    claims=None if is_rated(oracle) else claims.confusion(grid, one.pin.short, met),
                    failures=failures(grid, line, one),
                    true_mean=estimator.with_pin(line, from_labels),
                    noise=noise(grid, line, one),
                    cost=one.cost,
                )
            )
        names = {ORACLE: f"the {name}"} | {pin.short: pin.name for pin in pins}
        return OracleFigures(
            *(oracle, oracle_title(oracle), name, describe(self.rule, oracle)),
            mean=means(grid.questions, sample, why="no labelled rows")[0],
            mean_range=_mean_range(grid),
            out_of_turn=whole.out_of_turn(oracle),
            corrected=corrected,
            excluded_after_scores=whole.excluded_after_scores(),
            unused_ratings=sum(rated(oracle) in row.oracles for row in whole.rows.values()),
            unlabelled_versions=self._unlabelled_versions(sample),
            ceiling=claims.ceiling(whole.dataset, oracle),
            true_mean=from_labels,
            pins=of_pins,
            ranking=ranking(grid, pins),
            pairs=pairs(grid, pins),
            slices=slices(whole, grid, list(names.values())),
            versions=versions(self.paired, grid, names) if self.paired else None,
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
