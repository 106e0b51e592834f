"""How well a person agrees with the other people, which shows what a judge can hope to reach."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalapp.comparison.loading.bad_answers import is_bad
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.labels import value_of_verdict
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.models import BadAnswer
from evalapp.stats.agreement.kappa import joint_kappa
from evalapp.stats.figure import Figure
from labeling.oracle.agreement import against_the_others
from labeling.oracle.formulas import is_rated, rated

# In a crowd, all but this many of the busiest people count together as one rater.
_MOST_RATERS = 20


class Subject(NamedTuple):
    """A claim, a chunk or a whole row that people judged."""

    place: int  # of the row in the grid
    step: str | None = None
    position: int | None = None


Votes = dict[Subject, dict[str, bool]]  # whether each person finds it good


def load_votes(source: LabelSource, grid: Grid, oracle: str, rule: BadAnswer) -> Votes:
    """The votes on everything in the grid's sample that two people or more have judged."""
    places = {int(grid.rows[place]): int(place) for place in np.flatnonzero(grid.in_sample)}

    def as_votes(values: Mapping[str, float | None]) -> dict[str, bool]:
        bad = {name: is_bad(rule, oracle, value, ()) for name, value in values.items()}
        return {name: not verdict for name, verdict in bad.items() if verdict is not None}

    votes: Votes = {}
    if is_rated(oracle):
        ratings = source.ratings_by_person(oracle.removeprefix(rated("")))
        votes = {Subject(places[pk]): as_votes(ratings[pk]) for pk in places if pk in ratings}
    elif spec := rule.catalogue.oracles.get(oracle):
        for step in spec.steps:
            step_spec = rule.catalogue.steps[step]
            for judged in source.verdicts_by_person(step, places):
                place = places[judged.row_id]
                if step_spec.is_about_row or step_spec.is_scale:
                    values = {
                        name: value_of_verdict(spec, step, verdict)
                        for name, verdict in judged.sure.items()
                    }
                    position = None if step_spec.is_about_row else judged.place
                    votes[Subject(place, step, position)] = as_votes(values)
                else:
                    votes[Subject(place, step, judged.place)] = judged.votes(step_spec)
    return {subject: by_name for subject, by_name in votes.items() if len(by_name) > 1}


def person_agreement(grid: Grid, votes: Votes, subjects: Collection[Subject]) -> Figure:
    """Cohen's kappa of each person against the others' majority, joined into one figure."""
    compared = [
        (subject.place, name, vote, majority)
        for subject in subjects
        for name, vote, majority in against_the_others(votes[subject])
    ]
    if not compared:
        return Figure(None, 0, why="nothing has two labels")
    places, names, persons_votes, majorities = zip(*compared, strict=True)
    busiest = Counter(names).most_common(_MOST_RATERS)
    rater_numbers = {name: number for number, (name, _) in enumerate(busiest)}
    figure = joint_kappa(
        questions=grid.questions[list(places)],
        raters=np.array([rater_numbers.get(name, _MOST_RATERS) for name in names]),
        labelled=np.array(majorities),
        judged=np.array(persons_votes),
    )
    return replace(figure, n=len(subjects))
