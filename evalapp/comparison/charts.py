"""Where the marks of the inline SVG charts go."""

import math
from collections import Counter
from typing import NamedTuple

from evalapp.comparison.overview import PinResults

SIDE = 150  # of a scatter plot
ZERO = 250  # where the bars start
_REACH = 110


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    oracle: float
    value: float
    rows: int


class Bar(NamedTuple):
    name: str
    kind: str
    value: float
    x: float
    y: int
    width: float
    label_x: float


def dots(results: PinResults) -> list[Dot]:
    """Rows that fall on one spot make one larger dot, so that no row hides another."""
    spots = Counter(spot(one.oracle or 0, one.value or 0) for one in results.compared)
    most = max(9, *spots.values()) if spots else 1
    return [
        Dot(
            oracle * SIDE, (1 - value) * SIDE, 2.5 + 8 * math.sqrt(rows / most), oracle, value, rows
        )
        for (oracle, value), rows in spots.most_common()
    ]


def spot(oracle: float, value: float) -> tuple[float, float]:
    return round(oracle * 20) / 20, round(max(0, value) * 20) / 20


def bars(results: PinResults, scale: float) -> list[Bar]:
    drawn = []
    for line, (name, value) in enumerate(_parts(results).items()):
        kind = "definition" if name == "definition" else "judged"
        width = max(1, _REACH * abs(value) / scale)
        x = ZERO - width if value < 0 else ZERO
        drawn.append(Bar(name, kind, value, x, 2 + 22 * line, width, max(ZERO, x + width) + 6))
    return drawn


def bar_scale(pins: list[PinResults]) -> float:
    return max([0.1, *(abs(part) for one in pins for part in _parts(one).values())])


def _parts(results: PinResults) -> dict[str, float]:
    two = {"definition": results.definition, "claims and verdicts": results.remainder}
    return {
        name: part or 0 for name, part in (results.parts if results.whole_split else two).items()
    }
