"""Computes every figure of a comparison from its tables, by calling each section in turn."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.figures import Figures, OracleFigures, PinFigures
from evalapp.comparison.analysis.sections.claims import compare_verdicts
from evalapp.comparison.analysis.sections.disputes import bias_range, mean_range
from evalapp.comparison.analysis.sections.estimate import Estimator
from evalapp.comparison.analysis.sections.failures import measure_failures
from evalapp.comparison.analysis.sections.noise import measure_noise
from evalapp.comparison.analysis.sections.parts import split_mean_gap
from evalapp.comparison.analysis.sections.people import person_agreement, votes_in_sample
from evalapp.comparison.analysis.sections.pipeline import diagnose_pipeline
from evalapp.comparison.analysis.sections.ranking import compare_pairs, rank_pins
from evalapp.comparison.analysis.sections.reviews import who_was_right
from evalapp.comparison.analysis.sections.series import series_of
from evalapp.comparison.analysis.sections.slices import compare_slices
from evalapp.comparison.analysis.sections.versions import check_versions, compare_versions, pair_up
from evalapp.comparison.analysis.staleness import stale_thresholds
from evalapp.comparison.analysis.tables.blocks import Loaded, load_tables
from evalapp.comparison.analysis.tables.compared import Compared, ComparedPin, compared_in
from evalapp.comparison.analysis.tables.gate_rows import GateRows, gate_rows_of
from evalapp.comparison.analysis.tables.grids import GridMaker
from evalapp.comparison.deciding.figures import Entrant, cost_of_one, decide
from evalapp.comparison.loading.bad_answers import describe
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.oracles import is_unpaired, oracle_name, question_of, title_of
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin
from evalapp.judging.pins.pin_diff import chief_differences
from evalapp.judging.scores.usage import Usage
from evalapp.snapshots.reading import shown_snapshot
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
    gate_rows: GateRows
    usage: dict[int, Usage]  # by the id of each pin that has figures
    hidden_pins: list[int]  # the ids of those that have scores here, and are left out
    version: str = ""  # of the data, if the analysis is a cached one


def analyse_scope(
    dataset: Dataset,
    scope: Scope,
    only: Collection[int] | None = None,
    *,
    with_hidden: bool = False,
) -> Analysis:
    """It reads only the rows that have changed since the last analysis of any scope.

    `only` names the rows, in place of the scope's RAG version and slice.
    """
    return analyse_tables(load_for(dataset, scope, with_hidden=with_hidden), scope, only)


def load_for(dataset: Dataset, scope: Scope, *, with_hidden: bool = False) -> Loaded:
    assert shown_snapshot() or not scope.snapshot, "A snapshot is read inside `as_of`."
    check_versions(dataset, scope)
    source = LabelSource(dataset, blind=scope.blind)
    return load_tables(source, scope.ratings, with_hidden=with_hidden)


def analyse_tables(loaded: Loaded, scope: Scope, only: Collection[int] | None = None) -> Analysis:
    compared = compared_in(loaded, scope, only)
    analyst = _Analyst(compared, scope)
    sources, rows_by_stage = diagnose_pipeline(compared)
    grids, oracles = [], []
    for oracle in _oracles_to_show(compared):
        grid = analyst.grid(oracle)
        for stage, rows in rows_by_stage.items():
            grid.keep(f"stage.{stage}", rows)
        grids.append(grid)
        oracles.append(analyst.figures(oracle, grid))
    figures = Figures(
        rows=len(compared.rows.row),
        excluded=len(compared.excluded_rows),
        disputes=int(compared.rows.disputes.sum()),
        warnings=compared.warnings,
        oracles=oracles,
        pipeline=sources,
        stale_thresholds=stale_thresholds(compared.dataset),
    )
    return Analysis(
        scope=scope,
        figures=figures,
        grids=grids,
        gate_rows=gate_rows_of(loaded.tables, [of_pin.pin for of_pin in compared.pins]),
        usage={of_pin.pin.pk: of_pin.usage for of_pin in compared.pins},
        hidden_pins=[pin.pk for pin in compared.hidden_pins],
    )


class _Analyst:
    """Holds what the figures of all the oracles share."""

    def __init__(self, compared: Compared, scope: Scope) -> None:
        self.compared = compared
        self.rule = compared.rule
        self.grid_maker = GridMaker(compared)
        self.paired = pair_up(compared, scope)
        self.reviews = who_was_right(compared)

    def grid(self, oracle: str) -> Grid:
        return self.grid_maker.grid(oracle, self._pins_of(oracle))

    def figures(self, oracle: str, grid: Grid) -> OracleFigures:
        """Also notes in the grid the rows behind each figure."""
        compared = self.compared
        name = oracle_name(compared.dataset, oracle)
        of_pins = self._pins_of(oracle)
        pins = [of_pin.pin for of_pin in of_pins]
        sample = grid.only_sample(grid.oracle)
        blind = compared.of_oracle(oracle, "blind_value")
        is_corrected = (gaps(grid.oracle, blind) != 0) & (known(grid.oracle) | known(blind))
        estimator = Estimator(compared, grid, oracle)
        from_labels = estimator.from_labels()
        votes = votes_in_sample(compared, oracle)

        def pin_figures(line: int) -> PinFigures:
            of_pin = of_pins[line]
            pin, reading = of_pin.pin, of_pin.reading
            nearest, differs = _nearest_pin(pin, pins[:line])
            against_blind = None
            if is_corrected.any():
                against_blind = _accuracy(grid, line, blind, grid.blind_bad)
            claims = None
            if not is_rated(oracle):
                claims = compare_verdicts(grid, line, pin.short, of_pin.pairs, votes)
            return PinFigures(
                pin=pin.short,
                name=pin.name,
                nearest=nearest,
                differs=differs,
                better=reading.direction,
                is_reversed=reading.is_reversed,
                is_direction_set=reading.is_direction_set,
                is_version_in_doubt=reading.is_version_in_doubt,
                in_prompts=int(of_pin.every_score.is_quoted.sum()),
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
        has_other = [known(compared.of_oracle(other)) for other in other_sources]
        unused = int(np.any(has_other, axis=0).sum())
        entrants = [
            Entrant(of_pin.pin.short, cost_of_one(of_pin.pin, of_pin.costs_of_asking))
            for of_pin in of_pins
        ]
        return OracleFigures(
            oracle=oracle,
            title=title_of(oracle),
            question=question_of(compared.dataset.catalogue, oracle),
            name=name,
            bad_answer=describe(self.rule, oracle),
            mean=means(grid.questions, sample, why="no labelled rows")[0],
            mean_range=mean_range(grid),
            out_of_turn=int((known(grid.oracle) & ~grid.in_sample).sum()),
            corrected=int(is_corrected.sum()),
            excluded_after_scores=compared.source.count_excluded_after_scores(
                compared.excluded_rows
            ),
            unused_ratings=0 if is_rated(oracle) else unused,
            unused_labels=unused if is_rated(oracle) else 0,
            unlabelled_versions=self._unlabelled_versions(sample),
            person_agreement=None if is_unpaired(oracle) else person_agreement(grid, votes, votes),
            is_weighted=grid.is_weighted,
            true_mean=from_labels,
            pins=[pin_figures(line) for line in range(len(pins))],
            ranking=rank_pins(grid, pins),
            pairs=compare_pairs(grid, pins),
            slices=compare_slices(compared, grid, series),
            versions=compare_versions(self.paired, grid, series) if self.paired else None,
            decision=decide(compared.source, grid, oracle, entrants, self.rule),
        )

    def _pins_of(self, oracle: str) -> list[ComparedPin]:
        return [of_pin for of_pin in self.compared.pins if of_pin.oracle == oracle]

    def _unlabelled_versions(self, sample: Floats) -> list[str]:
        names, versions = self.compared.rag_versions
        labelled = {names[number] for number in np.unique(versions[known(sample)])}
        return sorted(set(names) - labelled - {""}) if labelled else []


def _accuracy(grid: Grid, line: int, oracles: Floats, bad: Floats) -> Accuracy:
    return accuracy(
        scores=grid.only_sample(grid.scores[line]),
        oracles=oracles,
        bad=bad,
        questions=grid.questions,
        direction=grid.direction(line),
        is_reversed=grid.is_reversed[line],
    )


def _oracles_to_show(compared: Compared) -> list[str]:
    """The pins' oracles and the own questions that are asked, those with labels first.

    Before there is any score, the first oracle with labels stands in for those of the pins.
    """
    labelled = compared.oracles_among()
    catalogue = compared.dataset.catalogue
    usual = [name for oracle in catalogue.oracles for name in (oracle, rated(oracle))]
    of_pins = {of_pin.oracle for of_pin in compared.pins}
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
