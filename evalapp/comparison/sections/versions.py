"""Two RAG versions on the same questions."""

from dataclasses import dataclass

import numpy as np

from evalapp.comparison.grid import Grid, gaps
from evalapp.comparison.inference.bootstrap import means
from evalapp.comparison.inference.figures import (
    ENOUGH_ROWS,
    Figure,
    Ints,
    known,
    only,
    rate_of,
)
from evalapp.comparison.overview import Overview
from evalapp.comparison.pairing import pair_rows
from evalapp.comparison.scope import Scope
from evalapp.filters import figure
from labeling.errors import InputError


@dataclass(frozen=True)
class Change:
    """By the oracle, or by one pin."""

    key: str
    name: str
    before: Figure  # this and the next two: on the questions that both versions answer
    after: Figure
    difference: Figure
    with_declines: Figure  # the difference where an answer that declines counts 0
    worse: int
    better: int
    sentence: str


@dataclass(frozen=True)
class Versions:
    before: str
    after: str
    unpaired: int  # rows whose question the other version lacks
    answered_before: Figure
    answered_after: Figure
    answered_difference: Figure
    changes: list[Change]


@dataclass(frozen=True)
class Paired:
    before: str
    after: str
    places: Ints  # a line for each of the two versions
    unpaired: int


def check_pair(scope: Scope) -> None:
    if scope.before and scope.before == scope.after:
        raise InputError("Choose two different RAG versions.").at("after")


def pair_up(whole: Overview, scope: Scope) -> Paired | None:
    """By id, and what is left by the question's text."""
    names = list(dict.fromkeys(row.rag_version for row in whole.rows.values() if row.rag_version))
    for asked in filter(None, (scope.before, scope.after)):
        if asked not in names:
            raise InputError(f"No row here has the RAG version {asked!r}.")
    check_pair(scope)
    if len(names) < 2:
        return None
    after = scope.after or [name for name in names if name != scope.before][-1]
    before = scope.before or [name for name in names if name != after][-1]
    rows = list(whole.rows.values())
    old, new = ([n for n, row in enumerate(rows) if row.rag_version == v] for v in (before, after))
    names_of = [(row.key, whole.traits[row.pk].question) for row in rows]
    pairs = pair_rows(*([names_of[place] for place in side] for side in (old, new)))
    places = np.array([(old[first], new[second]) for first, second in pairs], int).reshape(-1, 2).T
    return Paired(before, after, places, len(old) + len(new) - 2 * len(pairs))


def versions(paired: Paired, grid: Grid, names: dict[str, str]) -> Versions:
    """`names` are those of the oracle and of each pin."""
    questions, answered = grid.questions[paired.places[0]], grid.answers[paired.places]
    (answering,) = means(questions, answered[1] * 1.0 - answered[0], why="no shared question")
    changes = []
    series = (grid.sampled(grid.oracle), *grid.scores)
    for (key, name), values in zip(names.items(), series, strict=True):
        both = only(answered.all(axis=0) & known(*values[paired.places]), values[paired.places])
        # Only where the series has reached the question, or declines alone would be counted.
        reached = known(values[paired.places[0]]) | known(values[paired.places[1]])
        counted = only(reached, np.where(answered, values[paired.places], 0))
        moves = gaps(counted[1], counted[0])
        before, after, difference, with_declines = means(
            questions, both[0], both[1], gaps(both[1], both[0]), moves, why="no shared question"
        )
        order = np.argsort(moves, kind="stable")[: (moves < 0).sum()]
        grid.keep(f"worse.{key}", paired.places[:, order])
        sentence = _sentence(paired, answering, difference, with_declines)
        counts = len(order), int((moves > 0).sum())
        changes.append(
            Change(key, name, before, after, difference, with_declines, *counts, sentence)
        )
    first, second = (rate_of(int(one.sum()), len(one), "no shared question") for one in answered)
    return Versions(paired.before, paired.after, paired.unpaired, first, second, answering, changes)


def _sentence(paired: Paired, answering: Figure, difference: Figure, with_declines: Figure) -> str:
    new, size = paired.after, figure(abs(difference.value or 0))
    sentences = []
    if answering.sign and answering.n >= ENOUGH_ROWS:
        sentences.append(f"{new} {'answers' if answering.is_above() else 'declines'} more often.")
    if difference.n < ENOUGH_ROWS:
        sentences.append("Too few questions are answered and scored in both to say more.")
    elif difference.is_below():
        sentences.append(f"{new} is worse by {size} where both answer.")
    elif not difference.is_above():
        sentences.append("There is no clear difference where both answer.")
    elif with_declines.is_above() and not answering.is_below():
        sentences.append(f"{new} is better by {size} where both answer.")
    else:
        sentences.append(
            f"{new} is {size} higher where both answer, but is not shown to be better once the "
            "declined answers count."
        )
    return " ".join(sentences)
