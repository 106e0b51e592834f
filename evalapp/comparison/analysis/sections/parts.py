"""The mean gap of one pin, in parts that add up."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.results import PinResults
from evalapp.judging.metrics.declaration import Split
from evalapp.stats.bootstrap import means
from evalapp.stats.figure import Figure, known, only
from evalapp.stats.tolerance import gaps

REST = "rest"  # verdict and extraction together, where no gold run tells them apart


@dataclass(frozen=True)
class Part:
    name: str
    signed: Figure
    absolute: Figure  # parts of opposite sign cancel in the signed mean

    @property
    def title(self) -> str:
        return {"whole": "whole gap", REST: "claims and verdicts"}.get(self.name, self.name)


@dataclass(frozen=True)
class Parts:
    whole: Part
    parts: list[Part]
    lacking_gold: int  # rows with an oracle whose gold run is missing, stale or failed
    stale_gold: int

    def part(self, name: str) -> float:
        return next((one.signed.value or 0.0 for one in self.parts if one.name == name), 0.0)


def parts(grid: Grid, line: int, of_pin: PinResults) -> Parts | None:
    """Over the rows on which most is known, the same for every part."""
    error = grid.sampled(grid.errors[line])
    named = {
        name: grid.column(of_pin, [getattr(one.gap, name) for one in of_pin.results])
        for name in ("definition", "verdict", "extraction")
    }
    defined, rows = known(error, named["definition"]), known(error, *named.values())
    lacking = int((defined & ~rows).sum()) if of_pin.pin.split == Split.CLAIMS else 0
    if not rows.any():
        rows = defined
        named = {"definition": named["definition"], REST: gaps(error, named["definition"])}
    if not rows.any():
        return None
    columns = only(rows, np.array([error, *named.values()]))
    for name, column in named.items():
        grid.keep(f"part.{of_pin.pin.short}.{name}", rows & (column != 0))
    found = means(grid.questions, *columns, *abs(columns))
    whole, *each = map(Part, ("whole", *named), found, found[len(columns) :])
    stale = sum(bool(one.gold and one.gold.is_stale) for one in of_pin.compared)
    return Parts(whole, each, lacking, stale)
