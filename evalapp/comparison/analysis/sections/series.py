"""Gives the oracle and each pin the same shape, for the sections that treat them alike."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.loading.directions import oracle_direction
from evalapp.comparison.loading.grid import Grid
from evalapp.judging.models import Pin
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Floats

ORACLE = "oracle"  # its key among those of the pins


@dataclass(frozen=True)
class Series:
    key: str
    name: str
    values: Floats  # for each row of the grid
    weights: Floats
    direction: Direction

    @property
    def name_of_values(self) -> str:
        return "labels" if self.key == ORACLE else "usable scores"


def series_of(grid: Grid, oracle: str, oracle_name: str, pins: list[Pin]) -> list[Series]:
    """The oracle is first. Traces go to annotators with equal chances, so it needs no weights."""
    of_oracle = Series(
        key=ORACLE,
        name=f"the {oracle_name}",
        values=grid.only_sample(grid.oracle),
        weights=np.ones(len(grid.rows)),
        direction=oracle_direction(oracle),
    )
    of_pins = [
        Series(pin.short, pin.name, grid.scores[line], grid.weights_of(line), grid.direction(line))
        for line, pin in enumerate(pins)
    ]
    return [of_oracle, *of_pins]
