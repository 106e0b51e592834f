"""Where the marks of the inline SVG charts go."""

import math
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalapp.comparison.analysis.sections.noise import Noise
from evalapp.comparison.analysis.sections.parts import Part, Parts
from evalapp.filters import adding_up
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure, Floats, Ints, known
from evalapp.stats.thresholds import Error, Errors

SIDE = 150  # of a scatter plot
HALF_BAR = 70
CURVE = (440, 220)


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


class Steps(NamedTuple):
    error: Error
    line: str  # the points of a polyline
    band: str  # and of a polygon around its interval


def spots(values: Floats) -> Ints:
    """In twentieths."""
    return np.asarray(np.rint(np.nan_to_num(values).clip(0, 1) * 20), int)


def dots(oracles: Floats, scores: Floats) -> list[Dot]:
    """Rows that fall on one spot make one larger dot, so that no row hides another."""
    both = known(oracles, scores)
    counts = Counter(zip(spots(oracles[both]).tolist(), spots(scores[both]).tolist(), strict=True))
    most = max([9, *counts.values()])
    return [
        Dot(
            *(x * SIDE / 20, SIDE - y * SIDE / 20, round(2.5 + 8 * math.sqrt(n / most), 1)),
            f"{x / 20},{y / 20}",
            f"{n:,} row{'s' * (n > 1)}: oracle {x / 20:.2f}, score {y / 20:.2f}",
        )
        for (x, y), n in counts.most_common()
    ]


def bar_scale(gaps: list[Parts]) -> float:
    return max([0.1, *(abs(part.signed.value or 0) for gap in gaps for part in gap.parts)])


def bars(gap: Parts, scale: float, noise: Noise | None) -> list[Bar]:
    values = [part.signed.value or 0 for part in gap.parts]
    widths = [max(1, HALF_BAR * abs(value) / scale) for value in values]
    return [
        Bar(
            _at_least(part, abs(shown)),
            replace(part.signed, value=shown),
            bool(noise and part.name != "definition" and noise.covers(part.absolute)),
            HALF_BAR - width * (value < 0),
            width,
        )
        for part, value, shown, width in zip(
            gap.parts, values, adding_up(values), widths, strict=True
        )
    ]


def _at_least(part: Part, size: float) -> Part:
    """Rounding must not lift a signed mean over its absolute one."""
    return replace(part, absolute=replace(part.absolute, value=max(size, part.absolute.value or 0)))


def steps(curve: list[Errors], direction: Direction) -> list[Steps]:
    """Each error against the threshold. A step ends at the threshold that it is measured at."""
    starts = [direction.worst, *(at.threshold for at in curve)]
    drawn = []
    for error in Error:
        figures = [at.of(error) for at in curve]
        if not figures or figures[0].value is None:
            continue
        levels = [(one.value or 0, *(one.interval or (0, 1))) for one in figures]
        line, low, high = (
            [
                f"{max(0, x) * CURVE[0]:.1f},{(1 - level[which]) * CURVE[1]:.1f}"
                for n, level in enumerate(levels)
                for x in starts[n : n + 2]
            ]
            for which in range(3)
        )
        drawn.append(Steps(error, " ".join(line), " ".join(low + high[::-1])))
    return drawn
