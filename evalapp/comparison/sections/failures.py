"""The rows without a usable score, and what leaving them out does to the mean."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.grid import UNSCORED, Grid
from evalapp.comparison.inference.bootstrap import means
from evalapp.comparison.inference.figures import Figure, rate, rate_difference
from evalapp.comparison.results import PinResults


@dataclass(frozen=True)
class Kind:
    outcome: str
    returned: str
    rows: int


@dataclass(frozen=True)
class Failures:
    kinds: list[Kind]
    rate: Figure
    reported_mean: Figure  # the framework's: every number counts, and NaNs and errors vanish
    mean_range: tuple[float, float]  # had the failed rows all scored 0, or all 1
    among_bad: Figure
    among_good: Figure
    excess: Figure  # the first of those two less the second

    @property
    def where(self) -> str:
        if self.excess.value is None:
            return "Which answers they fall on takes labelled ones, both good and bad."
        return {
            1: "They fall on bad answers more than on good ones, so the mean flatters.",
            -1: "They fall on good answers more than on bad ones, so the mean is too low.",
            0: "They are not shown to fall on bad answers more than on good ones.",
        }[self.excess.sign]


def failures(grid: Grid, line: int, of_pin: PinResults) -> Failures | None:
    failed, tried = grid.failed[line], grid.outcomes[line] != UNSCORED
    if not failed.any():
        return None
    total, rows, bad = float(np.nansum(grid.scores[line])), int(tried.sum()), grid.sampled(grid.bad)
    among_bad = rate(failed, tried & (bad == 1), "no bad answer was tried")
    among_good = rate(failed, tried & (bad == 0), "no good answer was tried")
    return Failures(
        kinds=[Kind(*one) for one in of_pin.failures],
        rate=rate(failed, tried),
        reported_mean=means(grid.questions, grid.numbers[line], why="it returned no number")[0],
        mean_range=(total / rows, (total + int(failed.sum())) / rows),
        among_bad=among_bad,
        among_good=among_good,
        excess=rate_difference(among_bad, among_good),
    )
