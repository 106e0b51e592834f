"""A pin's verdicts on the very claims or chunks that were labelled."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.explaining import Met
from evalapp.comparison.grid import Grid
from evalapp.comparison.inference.figures import Figure
from evalapp.comparison.inference.kappa import kappa
from evalapp.comparison.labels import STEPS
from evalapp.comparison.matching import GOOD, PASSES
from labeling.annotation.agreement import binary_alpha
from labeling.datasets.models import Dataset

_LABELLED = (*GOOD, "unsupported", "not_supported", "contradicted", "irrelevant")
_JUDGED = ("1", "yes", "borderline", "0", "no")


@dataclass(frozen=True)
class Confusion:
    matrix: dict[str, dict[str, int]]  # by the oracle's verdict, then the judge's
    kappa: Figure

    @property
    def judged(self) -> list[str]:
        return list(next(iter(self.matrix.values())))


def confusion(grid: Grid, pin: str, met: list[Met]) -> Confusion | None:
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
    # Borderline says "not supported". That a formula lets it pass is definition, not verdict.
    found = kappa(
        grid.questions[[one.place for one in met]],
        np.array([one.labelled in GOOD for one in met]),
        np.array([PASSES.get(one.judged, False) for one in met]),
    )
    return Confusion({a: {b: counts[a, b] for b in judged} for a in labelled}, found)


def ceiling(dataset: Dataset, oracle: str) -> Figure | None:
    """The annotators' binary alpha, which is on the scale of kappa, over the whole dataset."""
    if oracle not in STEPS:
        return None
    value, ends, n = binary_alpha(dataset, STEPS[oracle][0])
    if value is None:
        return Figure(None, n, why="all labels are the same" if n else "nothing has two labels")
    return Figure(value, n, ends, why="" if ends else "too few rows for an interval")
