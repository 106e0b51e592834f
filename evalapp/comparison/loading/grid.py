"""One oracle and its pins as arrays, which is what the statistics and the review queue read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.loading.bad_answers import has_contradiction, is_bad
from evalapp.comparison.loading.declining import declines, found_no_claim
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults
from evalapp.comparison.loading.source import RowFacts
from evalapp.comparison.models import BadAnswer
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.stats.bootstrap import means
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure, Floats, Ints, Mask, only
from evalapp.stats.thresholds import LabelledScores
from evalapp.stats.tolerance import gaps as gaps
from evalapp.stats.weighted import weighted_mean
from labeling.annotation.models import Stage
from labeling.oracle.formulas import Oracle, supported_range
from labeling.oracle.specs import itemised_steps
from labeling.oracle.steps import Verdict
from labeling.text.storable import digest

OUTCOMES: list[str] = list(Outcome)
RETURNED: list[str] = list(Returned)
UNSCORED = -1
# With fewer, the question is an instruction such as "Summarise this", and each row is its own.
FEWEST_QUESTIONS = 10


@dataclass
class Grid:
    # For each row, in the order of import. NaN is unknown.
    rows: Ints
    questions: Ints
    chooses: Mask  # the half of the questions that chooses a threshold; the other measures it
    in_sample: Mask
    oracle: Floats
    low: Floats  # with `high`, where the oracle may end once the row's disputes are settled
    high: Floats
    bad: Floats
    blind_bad: Floats
    contradicted: Floats
    unsupported: Ints  # claims
    answers: Mask  # the answer does not decline
    # For each pin.
    lower_is_better: Mask
    is_reversed: Mask  # its scores run the other way than the oracle
    # For each pin, a line with a place for each row. A row that its prompts quote is unscored.
    numbers: Floats  # whatever the framework returned, usable or not
    outcomes: Ints
    returned: Ints
    causes: Ints
    is_open: Mask  # a point still waits for the lead
    is_noise: Mask  # the gap is no larger than the pin's own noise
    weights: Floats  # the traces that a row stands for. It has no lines unless they are sampled

    def __post_init__(self) -> None:
        self.row_sets: dict[str, Ints] = {}

    def keep(self, name: str, rows: Mask | Ints) -> None:
        """Names the rows behind a number, for its link."""
        self.row_sets[name] = self.rows[rows]

    @cached_property
    def usable(self) -> Mask:
        return np.asarray(self.outcomes == OUTCOMES.index(Outcome.SCORED))

    @cached_property
    def failed(self) -> Mask:
        return np.asarray(~self.usable & (self.outcomes != UNSCORED))

    @cached_property
    def scores(self) -> Floats:
        return only(self.usable, self.numbers)

    @cached_property
    def on_oracles_scale(self) -> Floats:
        return np.where(self.is_reversed[:, None], 1 - self.scores, self.scores)

    @cached_property
    def errors(self) -> Floats:
        return gaps(self.on_oracles_scale, self.oracle)

    def direction(self, line: int) -> Direction:
        return Direction.LOWER if self.lower_is_better[line] else Direction.HIGHER

    def merits(self, line: int) -> Floats:
        return self.direction(line).merits(self.scores[line])

    def labelled_scores(self, line: int) -> LabelledScores:
        """Those of the sample."""
        scores = self.sampled(self.scores[line])
        return LabelledScores(self.questions, scores, self.bad, self.direction(line))

    @property
    def is_weighted(self) -> bool:
        return len(self.weights) > 0

    def weights_of(self, line: int) -> Floats:
        return self.weights[line] if self.is_weighted else np.ones(len(self.rows))

    def mean(self, line: int, values: Floats, why: str) -> Figure:
        """Of a pin's scores. For sampled traces it is the mean that the trend gives."""
        if self.is_weighted:
            return weighted_mean(only(self.weights[line] > 0, values), self.weights[line], why)
        return means(self.questions, values, why=why)[0]

    def sampled(self, values: Floats) -> Floats:
        """Rows picked by hand are no sample."""
        return only(self.in_sample, values)

    def places(self, row_ids: Iterable[int]) -> Ints:
        return np.searchsorted(self.rows, list(row_ids))

    def column(self, of_pin: PinResults, values: Sequence[float | None]) -> Floats:
        """A value for each of the pin's results, spread over all rows."""
        spread = np.full(len(self.rows), np.nan)
        spread[self.places(one.row.pk for one in of_pin.results)] = _floats(values)
        return spread


def codes_of(questions: Sequence[str]) -> Ints:
    """A number for each row, which rows that are resampled together share."""
    different, codes = np.unique(questions, return_inverse=True)
    return codes if len(different) >= FEWEST_QUESTIONS else np.arange(len(questions))


def grid_of(
    whole: Overview, blind: Overview, oracle: str, pins: list[PinResults], rule: BadAnswer
) -> Grid:
    rows, shape = list(whole.rows.values()), (len(pins), len(whole.rows))
    questions = [whole.traits[row.pk].question for row in rows]
    if len(set(questions)) < FEWEST_QUESTIONS:
        questions = [digest(one, row.key)[:16] for one, row in zip(questions, rows, strict=True)]
    of_claims = oracle == Oracle.FAITHFULNESS
    low, high = _floats([_range(whole, row, oracle) for row in rows]).reshape(-1, 2).T

    def bad(of: Overview) -> Floats:
        return _floats(
            [is_bad(rule, oracle, r.oracles.get(oracle), r.verdicts) for r in of.rows.values()]
        )

    weights = whole.weights
    grid = Grid(
        rows=np.array(list(whole.rows), int),
        questions=np.unique(questions, return_inverse=True)[1],
        chooses=np.array([int(one, 16) % 2 for one in questions], bool),
        in_sample=np.array([row.in_sample for row in rows], bool),
        oracle=_floats([row.oracles.get(oracle) for row in rows]),
        low=low,
        high=high,
        bad=bad(whole),
        blind_bad=bad(blind),
        contradicted=_floats(
            [has_contradiction(row.verdicts) if of_claims else None for row in rows]
        ),
        unsupported=np.array([row.verdicts.count(Verdict.UNSUPPORTED) for row in rows], np.int16),
        answers=np.array(answering(whole), bool),
        lower_is_better=np.array([of.reading.direction == Direction.LOWER for of in pins], bool),
        is_reversed=np.array([of_pin.reading.is_reversed for of_pin in pins], bool),
        numbers=np.full(shape, np.nan),
        outcomes=np.full(shape, UNSCORED, np.int8),
        returned=np.full(shape, UNSCORED, np.int8),
        causes=np.zeros(shape, np.int16),
        is_open=np.zeros(shape, bool),
        is_noise=np.zeros(shape, bool),
        weights=np.ones((len(pins) if weights else 0, len(rows))),
    )
    for line, of_pin in enumerate(pins):
        results = of_pin.results
        at = line, grid.places(one.row.pk for one in results)
        grid.numbers[at] = _floats([one.value for one in results])
        grid.outcomes[at] = [OUTCOMES.index(one.outcome) for one in results]
        grid.returned[at] = [RETURNED.index(one.returned) for one in results]
        if weights:
            tried = np.isin(grid.rows, [result.row.pk for result in of_pin.every_result])
            grid.weights[line] = weights.of_pin(tried)
        if of_pin.quoted:
            grid.keep(f"quoted.{of_pin.pin.short}", grid.places(sorted(of_pin.quoted)))
    return grid


def answering(whole: Overview) -> list[bool]:
    """For each row, whether its answer does not decline."""
    without_claims = {
        result.row.pk
        for of_pin in whole.pins
        for result in of_pin.every_result
        if found_no_claim(of_pin.pin, result.outcome)
    }
    return [
        not declines(whole.labels[pk], whole.traits[pk].sounds_declining, pk in without_claims)
        for pk in whole.rows
    ]


def _range(whole: Overview, row: RowFacts, oracle: str) -> Sequence[float | None]:
    if oracle in row.oracles or not row.disputes:
        return [row.oracles.get(oracle)] * 2
    if oracle == Oracle.FAITHFULNESS:
        return supported_range(row.verdicts) or [None] * 2
    settled = whole.labels[row.pk].settled
    is_held_up = any(None in settled.get(step, ()) for step in itemised_steps(oracle))
    return (0, 1) if is_held_up and row.stage == Stage.DISPUTED else [None] * 2


def _floats(values: Sequence[object]) -> Floats:
    return np.array(values, float)  # None becomes NaN
