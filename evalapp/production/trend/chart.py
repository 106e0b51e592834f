"""Where the marks of one pin's chart go."""

from typing import NamedTuple

from evalapp.comparison.report.wording import told
from evalapp.production.trend.figures import Group, Trend

WIDTH, HEIGHT = 560, 150
_ROOM_FOR_A_NAME = 50


class Point(NamedTuple):
    x: float
    y: float
    ends: tuple[float, float] | None  # of its interval
    words: str
    group: Group


class Chart(NamedTuple):
    points: list[Point]
    lines: list[str]  # of polylines: a period without a mean is a gap, and no slope
    versions: list[tuple[float, str]]  # where each begins
    ticks: list[tuple[float, str]]


def chart(found: Trend, line: int) -> Chart:
    window, points = found.window, []
    step = WIDTH / window.periods

    def y_of(value: float) -> float:
        return round(HEIGHT * (1 - min(1, max(0, value))), 1)

    lines: list[list[Point]] = []
    for group in found.periods:
        if (mean := group.cells[line].mean).value is not None:
            ends = mean.interval and (y_of(mean.interval[0]), y_of(mean.interval[1]))
            words = f"{group.name}: {told(mean)}, n {mean.n:,}"
            point = Point(
                round(step * (group.period + 0.5), 1), y_of(mean.value), ends, words, group
            )
            if not lines or lines[-1][-1].group.period != group.period - 1:
                lines.append([])
            lines[-1].append(point)
            points.append(point)
    versions: list[tuple[float, str]] = []
    for group in found.versions:
        x = round(step * group.period, 1)
        if group.name and not (versions and x - versions[-1][0] < _ROOM_FOR_A_NAME):
            versions.append((x, group.name))
    spelling = "%d %b %H:%M" if window.unit == "hour" else "%d %b"
    ticks = [
        (round(step * (period + 0.5), 1), window.start_of(period).strftime(spelling).lstrip("0"))
        for period in range(0, window.periods, -(-window.periods // 5))
    ]
    drawn = [" ".join(f"{one.x},{one.y}" for one in own) for own in lines]
    return Chart(points, drawn, versions, ticks)
