"""How much a pin's score moves when the judge is only asked again."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.results import PinResults
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import Figure, known, rate
from evalapp.stats.tolerance import DECIMALS, gaps

FEWEST_REPEATS = 10  # before any gap is called noise


@dataclass(frozen=True)
class Noise:
    distance: Figure  # between two scores of one row
    changed: Figure
    band: float  # 19 in 20 repeats stay within it

    def covers(self, distance: Figure) -> bool:
        """Whether a mean absolute gap is no more than asking again would make."""
        is_known = self.distance.n >= FEWEST_REPEATS and bool(distance.value)
        return is_known and round((distance.value or 0) - (self.distance.value or 0), DECIMALS) <= 0


def noise(grid: Grid, line: int, of_pin: PinResults) -> Noise | None:
    """Also marks the grid's gaps that lie inside it."""
    previous = grid.column(of_pin, [one.previous for one in of_pin.results])
    moves = abs(gaps(grid.scores[line], previous))
    if of_pin.pin.is_external or not (repeated := known(moves)).any():
        return None
    band = float(np.quantile(moves[repeated], 0.95, method="inverted_cdf"))
    if repeated.sum() >= FEWEST_REPEATS:
        # A formula does not vary, so a gap with a definition part is never noise.
        by_formula = grid.column(of_pin, [one.gap.definition or 0 for one in of_pin.results])
        errors = abs(grid.errors[line])
        grid.is_noise[line] = (errors > 0) & (gaps(errors, np.array(band)) <= 0) & (by_formula == 0)
    grid.keep(f"moved.{of_pin.pin.short}", moves > 0)
    return Noise(means(grid.questions, moves)[0], rate(grid.questions, moves > 0, repeated), band)
