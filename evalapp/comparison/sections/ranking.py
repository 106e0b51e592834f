"""Pins against each other: by their distance from the oracle, and with no oracle at all."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalapp.comparison.grid import Grid, gaps
from evalapp.comparison.inference.bootstrap import means
from evalapp.comparison.inference.correlation import spearman
from evalapp.comparison.inference.figures import ENOUGH_ROWS, Figure, known, only, rate
from evalapp.comparison.statistics import DECIMALS
from evalapp.judging.models import Pin
from evalapp.judging.pin_diff import in_brief

APART = 0.25  # pins this far from each other disagree on a row
_ALL_PAIRS = 6  # of more pins than this, each is held against the first alone


@dataclass(frozen=True)
class Place:
    pin: str
    name: str
    mae: Figure
    behind: Figure  # its mean error less that of the first, row by row


@dataclass(frozen=True)
class Ranking:
    n: int
    places: list[Place]
    left_out: list[str]  # pins with so few rows that the others would lose most of theirs


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    first_name: str
    second_name: str
    differs: list[str]
    difference: Figure  # the second less the first
    distance: Figure
    apart: Figure
    spearman: Figure


def ranking(grid: Grid, pins: list[Pin]) -> Ranking | None:
    errors = abs(grid.sampled(grid.errors))
    counts = (~np.isnan(errors)).sum(axis=1)
    least = ENOUGH_ROWS if (counts >= ENOUGH_ROWS).sum() > 1 else 1
    lines = np.flatnonzero(counts >= least).tolist()
    if len(lines) < 2 or not (shared := known(*errors[lines])).any():
        return None
    errors = only(shared, errors)
    grid.keep("ranked", shared)
    lines.sort(key=lambda line: round(float(np.nanmean(errors[line])), DECIMALS))
    found = means(grid.questions, *errors[lines], *gaps(errors[lines], errors[lines[0]]))
    places = [
        Place(pins[line].short, pins[line].name, mae, behind)
        for line, mae, behind in zip(lines, found, found[len(lines) :], strict=False)
    ]
    left_out = [pin.name for line, pin in enumerate(pins) if line not in lines]
    return Ranking(int(shared.sum()), places, left_out)


def pairs(grid: Grid, pins: list[Pin]) -> list[Pair]:
    every = combinations(range(len(pins)), 2)
    chosen = [two for two in every if len(pins) <= _ALL_PAIRS or two[0] == 0]
    return [pair(grid, pins, *two) for two in chosen if known(*grid.scores[list(two)]).any()]


def pair(grid: Grid, pins: list[Pin], first: int, second: int) -> Pair:
    one, other = pins[first], pins[second]
    changes = gaps(grid.scores[second], grid.scores[first])
    why = "no row has a usable score of both"
    difference, distance = means(grid.questions, changes, abs(changes), why=why)
    is_apart = abs(changes).round(DECIMALS) >= APART
    grid.keep(f"apart.{one.short}.{other.short}", is_apart)
    return Pair(
        *(one.short, other.short, one.name, other.name),
        differs=in_brief(one, other),
        difference=difference,
        distance=distance,
        apart=rate(is_apart, known(changes), why),
        spearman=spearman(grid.questions, grid.scores[first], grid.scores[second]),
    )
