"""Works out the coordinates for the chart of one pin's mean over time."""

import math
from typing import NamedTuple

from evalapp.comparison.report.wording import in_words
from evalapp.production.trend.figures import Group, Trend
from evalapp.production.trend.window import Window

WIDTH, HEIGHT = 560, 150  # `production/_pin.html` draws its frame with the same numbers.
_ROOM_FOR_A_NAME = 50
_MAX_TICKS = 5


class Point(NamedTuple):
    x: float
    y: float
    ends: tuple[float, float] | None  # of its interval
    words: str
    group: Group


class Chart(NamedTuple):
    points: list[Point]
    lines: list[str]  # the `points` attribute of each polyline
    versions: list[tuple[float, str]]  # where each RAG version begins
    ticks: list[tuple[float, str]]


def lay_out_chart(trend: Trend, pin_index: int) -> Chart:
    points = _points(trend, pin_index)
    return Chart(points, _polylines(points), _version_marks(trend), _ticks(trend.window))


def _x(window: Window, period: float) -> float:
    return round(WIDTH / window.period_count * period, 1)


def _y(value: float) -> float:
    return round(HEIGHT * (1 - min(1, max(0, value))), 1)


def _points(trend: Trend, pin_index: int) -> list[Point]:
    points = []
    for group in trend.periods:
        mean = group.cells[pin_index].mean
        if mean.value is not None:
            x = _x(trend.window, group.period + 0.5)
            ends = (_y(mean.interval[0]), _y(mean.interval[1])) if mean.interval else None
            words = f"{group.name}: {in_words(mean)}, n {mean.n:,}"
            points.append(Point(x, _y(mean.value), ends, words, group))
    return points


def _polylines(points: list[Point]) -> list[str]:
    """A period without a mean breaks the line, so that no slope is drawn across it."""
    periods = {point.group.period for point in points}
    lines: list[list[str]] = []
    for point in points:
        if point.group.period - 1 not in periods:
            lines.append([])
        lines[-1].append(f"{point.x},{point.y}")
    return [" ".join(line) for line in lines]


def _version_marks(trend: Trend) -> list[tuple[float, str]]:
    marks: list[tuple[float, str]] = []
    for group in trend.versions:
        x = _x(trend.window, group.period)
        has_room = not marks or x - marks[-1][0] >= _ROOM_FOR_A_NAME
        if group.name and has_room:
            marks.append((x, group.name))
    return marks


def _ticks(window: Window) -> list[tuple[float, str]]:
    time_format = "%d %b %H:%M" if window.unit == "hour" else "%d %b"
    return [
        (_x(window, period + 0.5), window.start_of(period).strftime(time_format).lstrip("0"))
        for period in range(0, window.period_count, math.ceil(window.period_count / _MAX_TICKS))
    ]
