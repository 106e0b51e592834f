"""How well a person agrees with the other people, which shows what a judge can hope to reach."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalapp.comparison.analysis.tables.columns import NO_POSITION
from evalapp.comparison.analysis.tables.compared import Compared
from evalapp.comparison.loading.grid import Grid
from evalapp.stats.agreement.kappa import joint_kappa
from evalapp.stats.figure import Figure
from labeling.oracle.agreement import against_the_others

# In a crowd, all but this many of the busiest people count together as one rater.
_MOST_RATERS = 20


class Subject(NamedTuple):
    """A claim, a chunk or a whole row that people judged."""

    place: int  # of the row in the grid
    step: str | None = None
    position: int | None = None


Votes = dict[Subject, dict[str, bool]]  # whether each person finds it good


def votes_in_sample(compared: Compared, oracle: str) -> Votes:
    """The votes on everything in the sample that two people or more have judged."""
    records = compared.tables.votes
    records = records.where(
        (records.oracle == oracle) & compared.in_sample[compared.places(records.row)]
    )
    columns = (
        compared.places(records.row),
        records.step,
        records.position,
        records.person,
        records.is_good,
    )
    votes: Votes = {}
    for place, step, position, person, is_good in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        subject = Subject(place, step or None, None if position == NO_POSITION else position)
        votes.setdefault(subject, {})[person] = is_good
    return votes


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
