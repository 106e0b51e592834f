"""A pin's verdicts against the labels on the same claims: a confusion matrix and Cohen's kappa."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.sections.people import Subject, Votes, person_agreement
from evalapp.comparison.disagreements.explaining import VerdictPair
from evalapp.comparison.disagreements.matching import PASSES
from evalapp.comparison.loading.grid import UNSCORED, Grid
from evalapp.stats.agreement.kappa import kappa
from evalapp.stats.figure import Figure, known
from labeling.oracle.steps import STEPS, Verdict
from labeling.oracle.tally import NOT_SUPPORTED

_JUDGED = ("1", "yes", "borderline", "0", "no")  # in the order of the matrix's columns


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
    grid: Grid, line: int, pin: str, verdict_pairs: list[VerdictPair], votes: Votes
) -> Confusion | None:
    pairs = [pair for pair in verdict_pairs if grid.in_sample[pair.place]]
    if not pairs:
        return None
    subjects = [Subject(pair.place, pair.step, pair.position) for pair in pairs]
    labelled_twice = [
        pair for pair, subject in zip(pairs, subjects, strict=True) if subject in votes
    ]
    # A disputed row has no verdict to hold a judge against. It still counts for the people, or
    # they would be measured on just the claims on which they agree.
    is_disputed = (grid.outcomes[line] != UNSCORED) & known(grid.low) & ~known(grid.oracle)
    of_people = [subject for subject in subjects if subject in votes]
    of_people += [subject for subject in votes if is_disputed[subject.place]]
    return Confusion(
        matrix=_matrix(grid, pin, pairs),
        kappa=_kappa(grid, pairs),
        person_agreement=person_agreement(grid, votes, of_people),
        kappa_on_same_claims=_kappa(grid, labelled_twice),
    )


def _matrix(grid: Grid, pin: str, pairs: list[VerdictPair]) -> dict[str, dict[str, int]]:
    """Also notes in the grid the rows behind each cell."""
    cells: dict[tuple[str, str], list[int]] = defaultdict(list)
    for pair in pairs:
        cells[pair.labelled, pair.judged].append(pair.place)
    for (labelled, judged), places in cells.items():
        grid.keep(f"claims.{pin}.{labelled}.{judged}", np.unique(places))
    # The matrix lists the labels in the order in which the labelling page offers them.
    offered = [verdict for step_spec in STEPS.values() for verdict in step_spec.verdicts]
    offered.insert(offered.index(Verdict.CONTRADICTED), NOT_SUPPORTED)
    labels = sorted({labelled for labelled, _ in cells} - {Verdict.UNSURE}, key=offered.index)
    verdicts = sorted({judged for _, judged in cells} & set(_JUDGED), key=_JUDGED.index)
    return {
        labelled: {judged: len(cells[labelled, judged]) for judged in verdicts}
        for labelled in labels
    }


def _kappa(grid: Grid, pairs: list[VerdictPair]) -> Figure:
    if not pairs:
        return Figure(None, 0, why="nothing has two labels")
    # "Borderline" counts as not supported. It is the formula, not the judge, that passes it.
    return kappa(
        questions=grid.questions[[pair.place for pair in pairs]],
        labelled=np.array([pair.labelled == STEPS[pair.step].good_verdict for pair in pairs]),
        judged=np.array([PASSES.get(pair.judged, False) for pair in pairs]),
    )
