"""Computes the coordinates of the marks in the pages' SVG charts."""

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalapp.comparison.analysis.sections.noise import Noise
from evalapp.comparison.analysis.sections.parts import Part, Parts
from evalapp.filters import round_keeping_sum
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure, Floats, Ints, known
from evalapp.stats.thresholds import Error, Errors
from labeling.text.plurals import counted

# These sizes must match those in the templates _plots.html, _gap.html and threshold.html.
SIDE = 150  # of a scatter plot
HALF_BAR = 70
CURVE_WIDTH = 440
CURVE_HEIGHT = 220

SPOT_STEPS = 20  # a scatter plot rounds its values to twentieths


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    spot: str  # as the queue's filter takes it
    words: str


class Bar(NamedTuple):
    part: Part
    shown: Figure  # rounded so that the bars add up
    is_noise: bool
    x: float
    width: float


class Curve(NamedTuple):
    error: Error
    line: str  # the points of a polyline
    band: str  # the points of a polygon around the line's interval


def round_to_spots(values: Floats) -> Ints:
    """Each value as a whole number from 0 to SPOT_STEPS."""
    return np.asarray(np.rint(np.nan_to_num(values).clip(0, 1) * SPOT_STEPS), int)


def draw_dots(oracles: Floats, scores: Floats) -> list[Dot]:
    """Rows that fall on one spot make one larger dot, so that no row hides another."""
    both = known(oracles, scores)
    across = round_to_spots(oracles[both]).tolist()
    up = round_to_spots(scores[both]).tolist()
    counts = Counter(zip(across, up, strict=True))
    most = max([9, *counts.values()])  # with at least 9, a single row never gets the largest dot
    return [
        Dot(
            x=x * SIDE / SPOT_STEPS,
            y=SIDE - y * SIDE / SPOT_STEPS,
            radius=round(2.5 + 8 * math.sqrt(n / most), 1),
            spot=f"{x / SPOT_STEPS},{y / SPOT_STEPS}",
            words=f"{counted(n, 'row')}: oracle {x / SPOT_STEPS:.2f}, score {y / SPOT_STEPS:.2f}",
        )
        for (x, y), n in counts.most_common()
    ]


def bar_scale(gaps: list[Parts]) -> float:
    return max([0.1, *(abs(part.signed.value or 0) for gap in gaps for part in gap.parts)])


def draw_bars(gap: Parts, scale: float, noise: Noise | None) -> list[Bar]:
    values = [part.signed.value or 0 for part in gap.parts]
    drawn = []
    for part, value, rounded in zip(gap.parts, values, round_keeping_sum(values), strict=True):
        width = max(1, HALF_BAR * abs(value) / scale)
        bar = Bar(
            part=_at_least(part, abs(rounded)),
            shown=replace(part.signed, value=rounded),
            is_noise=bool(noise and part.name != "definition" and noise.covers(part.absolute)),
            x=HALF_BAR - width if value < 0 else HALF_BAR,
            width=width,
        )
        drawn.append(bar)
    return drawn


def _at_least(part: Part, size: float) -> Part:
    """Rounding must not lift a signed mean over its absolute one."""
    return replace(part, absolute=replace(part.absolute, value=max(size, part.absolute.value or 0)))


def draw_curves(curve: list[Errors], direction: Direction) -> list[Curve]:
    """Each error against the threshold. A step ends at the threshold that it is measured at."""
    edges = [direction.worst, *(errors.threshold for errors in curve)]
    drawn = []
    for error in Error:
        rates = [errors.of(error) for errors in curve]
        if not rates or rates[0].value is None:
            continue
        intervals = [rate.interval or (0, 1) for rate in rates]
        line = _staircase(edges, [rate.value or 0 for rate in rates])
        lower = _staircase(edges, [low for low, _ in intervals])
        upper = _staircase(edges, [high for _, high in intervals])
        drawn.append(Curve(error, line=" ".join(line), band=" ".join(lower + upper[::-1])))
    return drawn


def _staircase(edges: list[float], levels: list[float]) -> list[str]:
    """The SVG points of a line that stays at each level from one edge to the next."""
    points = []
    for number, level in enumerate(levels):
        for edge in edges[number : number + 2]:
            points.append(f"{max(0, edge) * CURVE_WIDTH:.1f},{(1 - level) * CURVE_HEIGHT:.1f}")
    return points
