"""A person's agreement with the other people, which shows what is within a judge's reach."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.models import BadAnswer
from evalapp.stats.figure import Figure
from evalapp.stats.kappa import joint_kappa
from labeling.annotation.leading.agreement import judged_on
from labeling.annotation.leading.ratings import present_ratings
from labeling.oracle.agreement import against_the_others
from labeling.oracle.formulas import is_rated, rated
from labeling.oracle.specs import ORACLES
from labeling.oracle.steps import ASKING, Step
from labeling.oracle.tally import Tally

# In a crowd, all but this many of the busiest people count together as one rater.
_MOST_RATERS = 20


class Subject(NamedTuple):
    """A claim, a chunk or a whole row that people judged."""

    place: int  # of the row in the grid
    step: Step | None = None
    position: int | None = None


Votes = dict[Subject, dict[str, bool]]  # whether each person finds it good


def load_votes(whole: Overview, grid: Grid, oracle: str, rule: BadAnswer, blind: bool) -> Votes:
    """On what two people or more have judged in the grid's sample."""
    places = {int(grid.rows[place]): int(place) for place in np.flatnonzero(grid.in_sample)}

    def on_rows(ratings: Mapping[str, float | None]) -> dict[str, bool]:
        bad = {name: is_bad(rule, oracle, value, ()) for name, value in ratings.items()}
        return {name: not verdict for name, verdict in bad.items() if verdict is not None}

    votes: Votes = {}
    if is_rated(oracle):
        by_row = present_ratings(whole.dataset)[oracle.removeprefix(rated(""))]
        votes = {Subject(places[pk]): on_rows(by_row[pk]) for pk in places if pk in by_row}
    elif spec := ORACLES.get(oracle):
        for step in spec.steps:
            for judged in judged_on(whole.dataset, step, places, only_blind=blind):
                place = places[judged.row_id]
                if ASKING[step].is_about_row:
                    marks = judged.sure.items()
                    values = {name: spec.value([Tally((mark,))]) for name, mark in marks}
                    votes[Subject(place)] = on_rows(values)
                else:
                    votes[Subject(place, step, judged.place)] = judged.votes(step)
    return {subject: by_name for subject, by_name in votes.items() if len(by_name) > 1}


def person_agreement(grid: Grid, votes: Votes, subjects: Collection[Subject]) -> Figure:
    """The kappa of each person against the others' majority, joined into one."""
    compared = [
        (subject, name, vote, majority)
        for subject in subjects
        for name, vote, majority in against_the_others(votes[subject])
    ]
    if not compared:
        return Figure(None, 0, why="nothing has two labels")
    of_subject, names, own, others = zip(*compared, strict=True)
    busiest = {name: n for n, (name, _) in enumerate(Counter(names).most_common(_MOST_RATERS))}
    figure = joint_kappa(
        questions=grid.questions[[subject.place for subject in of_subject]],
        raters=np.array([busiest.get(name, _MOST_RATERS) for name in names]),
        others=np.array(others),
        own=np.array(own),
    )
    return replace(figure, n=len(subjects))
