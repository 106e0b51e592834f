"""A pin's verdicts against the labels on the same claims: a confusion matrix and Cohen's kappa."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.sections.people import Subject, Votes, person_agreement
from evalapp.comparison.analysis.tables.columns import (
    JUDGED,
    JUDGED_OTHERWISE,
    LABELLED,
    STEP_NAMES,
    Pairs,
)
from evalapp.comparison.disagreements.matching import PASSES
from evalapp.comparison.loading.grid import UNSCORED, Grid
from evalapp.stats.agreement.kappa import kappa
from evalapp.stats.figure import Figure, Ints, known
from labeling.oracle.steps import STEPS, Verdict


@dataclass(frozen=True)
class Confusion:
    matrix: dict[str, dict[str, int]]  # by the oracle's verdict, then the judge's
    kappa: Figure
    # These two are on the claims that two people or more have labelled.
    person_agreement: Figure
    kappa_on_same_claims: Figure

    @property
    def judged(self) -> list[str]:
        return list(next(iter(self.matrix.values())))


def compare_verdicts(
    grid: Grid, line: int, pin: str, pairs: Pairs, votes: Votes
) -> Confusion | None:
    pairs = pairs.where(grid.in_sample[np.searchsorted(grid.rows, pairs.row)])
    if not len(pairs.row):
        return None
    places = np.searchsorted(grid.rows, pairs.row)
    is_labelled_twice = np.zeros(len(places), bool)
    of_people = []
    for number in np.flatnonzero(np.isin(places, [subject.place for subject in votes])).tolist():
        step, position = STEP_NAMES[pairs.step[number]], int(pairs.position[number])
        if (subject := Subject(int(places[number]), step, position)) in votes:
            is_labelled_twice[number] = True
            of_people.append(subject)
    # A disputed row has no verdict to hold a judge against. It still counts for the people, or
    # they would be measured on just the claims on which they agree.
    is_disputed = (grid.outcomes[line] != UNSCORED) & known(grid.low) & ~known(grid.oracle)
    of_people += [subject for subject in votes if is_disputed[subject.place]]
    return Confusion(
        matrix=_matrix(grid, pin, pairs, places),
        kappa=_kappa(grid, pairs, places),
        person_agreement=person_agreement(grid, votes, of_people),
        kappa_on_same_claims=_kappa(
            grid, pairs.where(is_labelled_twice), places[is_labelled_twice]
        ),
    )


def _matrix(grid: Grid, pin: str, pairs: Pairs, places: Ints) -> dict[str, dict[str, int]]:
    """Also notes in the grid the rows behind each cell."""
    verdicts = np.flatnonzero(np.bincount(pairs.judged)[:JUDGED_OTHERWISE])
    matrix: dict[str, dict[str, int]] = {}
    for label in np.flatnonzero(np.bincount(pairs.labelled)):
        counts = {}
        for verdict in verdicts:
            in_cell = places[(pairs.labelled == label) & (pairs.judged == verdict)]
            counts[JUDGED[verdict]] = len(in_cell)
            if len(in_cell):
                rows = np.bincount(in_cell, minlength=len(grid.rows)) > 0
                grid.keep(f"claims.{pin}.{LABELLED[label]}.{JUDGED[verdict]}", rows)
        if LABELLED[label] != Verdict.UNSURE:
            matrix[str(LABELLED[label])] = counts
    return matrix


def _kappa(grid: Grid, pairs: Pairs, places: Ints) -> Figure:
    if not len(places):
        return Figure(None, 0, why="nothing has two labels")
    good_labels = np.array([LABELLED.index(STEPS[step].good_verdict) for step in STEP_NAMES])
    # "Borderline" counts as not supported. It is the formula, not the judge, that passes it.
    passing = [number for number, verdict in enumerate(JUDGED) if PASSES.get(verdict)]
    return kappa(
        questions=grid.questions[places],
        labelled=pairs.labelled == good_labels[pairs.step],
        judged=np.isin(pairs.judged, passing),
    )
