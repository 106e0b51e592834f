"""How well one person's labels tell what the other people call bad, if they are read as a score."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import numpy as np

from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.directions import oracle_direction
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.models import BadAnswer
from evalapp.stats.auc import auc
from evalapp.stats.figure import Figure, Ints
from labeling.annotation.leading.agreement import ItemVerdicts
from labeling.oracle.formulas import Settled, is_rated, rated
from labeling.oracle.specs import OracleSpec
from labeling.oracle.tally import Tally


class Opinion(NamedTuple):
    """One person's value of the oracle on a row, beside what the other people make of the row."""

    row_id: int
    own: float | None
    of_others: float | None
    verdicts_of_others: Settled


def second_person_auc(
    source: LabelSource, grid: Grid, oracle: str, rule: BadAnswer, places: Ints
) -> Figure:
    """Each person on each of these rows counts once. The figure's n is the number of rows."""
    row_ids = grid.rows[places].tolist()
    if is_rated(oracle):
        opinions = list(_of_raters(source, oracle, row_ids))
    elif spec := rule.catalogue.oracles.get(oracle):
        opinions = list(_of_annotators(source, spec, source.rows_of_several_people(row_ids)))
    else:
        opinions = []
    own = np.array([opinion.own for opinion in opinions], float)
    bad = np.array(
        [
            is_bad(rule, oracle, opinion.of_others, opinion.verdicts_of_others)
            for opinion in opinions
        ],
        float,
    )
    is_counted = ~np.isnan(own + bad)
    if not is_counted.any():
        return Figure(None, 0, why="no row has labels of two people")
    at = grid.places(opinion.row_id for opinion in opinions)
    figure = auc(grid.questions[at], oracle_direction(oracle).merits(own), bad)
    why = figure.why if figure.value is not None else "their rows are all good or all bad"
    return Figure(figure.value, len(np.unique(at[is_counted])), figure.interval, why=why)


def _of_raters(source: LabelSource, oracle: str, row_ids: list[int]) -> Iterator[Opinion]:
    ratings_by_row = source.ratings_by_person(row_ids)[oracle.removeprefix(rated(""))]
    for row_id in row_ids:
        ratings = ratings_by_row.get(row_id, {})
        for person, own in ratings.items():
            if others := [value for name, value in ratings.items() if name != person]:
                yield Opinion(row_id, own, median(others), ())


def _of_annotators(source: LabelSource, spec: OracleSpec, row_ids: list[int]) -> Iterator[Opinion]:
    # For each row, the list of its claims or chunks in each step of the oracle.
    items_by_row: dict[int, list[list[ItemVerdicts]]] = defaultdict(
        lambda: [[] for _ in spec.steps]
    )
    for number, step in enumerate(spec.steps):
        for item in sorted(source.verdicts_by_person(step, row_ids), key=_place_in_row):
            items_by_row[item.row_id][number].append(item)
    for row_id, of_steps in sorted(items_by_row.items()):
        people = {name for items in of_steps for item in items for name in item.original}
        for person in sorted(people):
            own = [_tallies(items, {person}) for items in of_steps]
            others = [_tallies(items, people - {person}) for items in of_steps]
            verdicts = [tally.settled for tally in others[0]]
            yield Opinion(row_id, spec.value(*own), spec.value(*others), verdicts)


def _place_in_row(item: ItemVerdicts) -> int:
    return item.place or 0


def _tallies(items: list[ItemVerdicts], people: set[str]) -> list[Tally]:
    """Leaves out a lead's decisions, since the lead has read everyone's labels."""
    return [
        Tally(tuple(verdict for name, verdict in item.original.items() if name in people))
        for item in items
    ]
