"""A pin's verdicts on the very claims or chunks that were labelled."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.sections.people import Subject, Votes, person_agreement
from evalapp.comparison.disagreements.explaining import VerdictPair
from evalapp.comparison.disagreements.matching import GOOD, PASSES
from evalapp.comparison.loading.grid import UNSCORED, Grid
from evalapp.stats.figure import Figure, known
from evalapp.stats.kappa import kappa

_LABELLED = (*GOOD, "unsupported", "not_supported", "contradicted", "irrelevant")
_JUDGED = ("1", "yes", "borderline", "0", "no")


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


def confusion(
    grid: Grid, line: int, pin: str, met: list[VerdictPair], votes: Votes
) -> Confusion | None:
    if not (met := [one for one in met if grid.in_sample[one.place]]):
        return None
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for one in met:
        places[one.labelled, one.judged].append(one.place)
    for cell, own in places.items():
        grid.keep(".".join(("claims", pin, *cell)), np.unique(own))
    counts = Counter({cell: len(own) for cell, own in places.items()})
    labelled = [word for word in _LABELLED if any(word == two[0] for two in counts)]
    judged = [word for word in _JUDGED if any(word == two[1] for two in counts)]
    subjects = [Subject(each.place, each.step, each.position) for each in met]
    labelled_twice = [each for each, subject in zip(met, subjects, strict=True) if subject in votes]
    # A disputed row has no verdict to hold a judge against. Leaving it out for people too would
    # leave just the claims on which they agree.
    is_disputed = (grid.outcomes[line] != UNSCORED) & known(grid.low) & ~known(grid.oracle)
    of_people = [subject for subject in subjects if subject in votes]
    of_people += [subject for subject in votes if is_disputed[subject.place]]
    return Confusion(
        matrix={ours: {theirs: counts[ours, theirs] for theirs in judged} for ours in labelled},
        kappa=_kappa(grid, met),
        person_agreement=person_agreement(grid, votes, of_people),
        kappa_on_same_claims=_kappa(grid, labelled_twice),
    )


def _kappa(grid: Grid, met: list[VerdictPair]) -> Figure:
    if not met:
        return Figure(None, 0, why="nothing has two labels")
    # Borderline says "not supported". That a formula lets it pass is definition, not verdict.
    return kappa(
        grid.questions[[each.place for each in met]],
        np.array([each.labelled in GOOD for each in met]),
        np.array([PASSES.get(each.judged, False) for each in met]),
    )
