"""The figures by tag, RAG version and answer length, and the slices that stand out."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from evalapp.comparison.analysis.sections.series import Series
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.traits import LENGTHS, Slice
from evalapp.filters import figure
from evalapp.stats.bootstrap import means
from evalapp.stats.chance import chance_of_shortfall
from evalapp.stats.figure import Figure, Mask, known, only

MOST_VALUES = 40  # a tag with more is a name, not a kind
MUCH_WORSE = 0.15
_TESTED = 3  # questions; tinier slices would only raise the bar for the others
FALSE_ALARMS = 0.05  # the chance of any, over all slices and pins together
_NONE = "none of its rows has one"


@dataclass(frozen=True)
class SliceFigures:
    key: str
    by: str
    words: str
    rows: int
    oracle: Figure
    means: list[Figure]  # for each pin
    biases: list[Figure]

    @property
    def by_pin(self) -> list[tuple[Figure, Figure]]:
        return list(zip(self.means, self.biases, strict=True))


@dataclass(frozen=True)
class Alarm:
    key: str
    sentence: str


@dataclass(frozen=True)
class Slices:
    slices: list[SliceFigures]
    alarms: list[Alarm]
    too_varied: list[str]  # names of tags

    @property
    def alarming(self) -> list[str]:
        return [alarm.key for alarm in self.alarms]


def slices(whole: Overview, grid: Grid, series: list[Series]) -> Slices:
    members, too_varied = _members(whole)
    tested = {one for one, rows in members.items() if len(set(grid.questions[rows])) >= _TESTED}
    errors, tests = grid.sampled(grid.errors), len(tested) * len(series)
    found, alarms = [], []
    for one, inside in members.items():
        columns = [each.values[inside] for each in series] + list(errors[:, inside])
        oracle, *rest = means(grid.questions[inside], *columns, why=_NONE)
        of_pins, biases = rest[: len(errors)], rest[len(errors) :]
        if grid.is_weighted:
            of_pins = [
                grid.mean(line, only(inside, scores), _NONE)
                for line, scores in enumerate(grid.scores)
            ]
        rows = int(inside.sum())
        found.append(SliceFigures(one.key, one.by, one.words, rows, oracle, of_pins, biases))
        shortfalls = [
            f"{words} by {each.name}"
            for each in series
            if one in tested and (words := _shortfall(grid, each, inside, tests))
        ]
        if shortfalls:
            sentence = (
                f"{one.by} “{one.words}” is much worse than the rest: {'; '.join(shortfalls)}."
            )
            alarms.append(Alarm(one.key, sentence))
    return Slices(found, alarms, too_varied)


def _shortfall(grid: Grid, series: Series, inside: Mask, tests: int) -> str:
    values = only(series.weights > 0, series.values)
    own, rest = inside & known(values), ~inside & known(values)
    if not (own.any() and rest.any()):
        return ""
    own_mean = float(np.average(values[own], weights=series.weights[own]))
    rest_mean = float(np.average(values[rest], weights=series.weights[rest]))
    if (rest_mean - own_mean) * series.direction.sign < MUCH_WORSE:
        return ""
    merits = series.direction.merits(values)
    if chance_of_shortfall(grid.questions, merits, inside) * tests > FALSE_ALARMS:
        return ""
    return f"{figure(own_mean)} on {own.sum():,} rows against {figure(rest_mean)}"


def _members(whole: Overview) -> tuple[dict[Slice, Mask], list[str]]:
    places: dict[Slice, list[int]] = defaultdict(list)
    for place, pk in enumerate(whole.rows):
        for one in whole.traits[pk].slices:
            places[one].append(place)
    values = Counter(one.name for one in places if one.name)
    too_varied = sorted(name for name, count in values.items() if count > MOST_VALUES)
    members = {}
    for one in sorted(places, key=_order):
        if one.name not in too_varied and len(places[one]) < len(whole.rows):
            members[one] = np.zeros(len(whole.rows), bool)
            members[one][places[one]] = True
    return members, too_varied


def _order(one: Slice) -> tuple[bool, str, str, float, str]:
    is_length = one.kind == "length"
    rank = LENGTHS[one.value][0] if is_length else len(one.value) * one.value.isdecimal()
    return is_length, one.kind, one.name, rank, one.value
