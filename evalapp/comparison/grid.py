"""One oracle and its pins as arrays, which is what the statistics and the review queue read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalapp.comparison.bad_answers import has_contradiction, is_bad
from evalapp.comparison.inference.figures import Floats, Ints, Mask, only
from evalapp.comparison.labels import STEPS
from evalapp.comparison.models import BadAnswer
from evalapp.comparison.overview import Overview
from evalapp.comparison.results import PinResults, RowFacts
from evalapp.comparison.statistics import DECIMALS
from evalapp.judging.outcomes import Outcome, Returned
from labeling.annotation.models import Stage
from labeling.oracle.formulas import Oracle, supported_range
from labeling.oracle.steps import Step, Verdict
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
    # A line of those for each pin.
    numbers: Floats  # whatever the framework returned, usable or not
    outcomes: Ints
    returned: Ints
    causes: Ints
    is_open: Mask  # a point still waits for the lead
    is_noise: Mask  # the gap is no larger than the pin's own noise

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
    def errors(self) -> Floats:
        return gaps(self.scores, self.oracle)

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


def gaps(one: Floats, other: Floats) -> Floats:
    """Exactly 0 for values that are equal at nine decimals."""
    return np.where((one - other).round(DECIMALS) == 0, 0, one - other)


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
    low, high = _floats([_range(whole, row, oracle) for row in rows]).reshape(-1, 2).T

    def bad(of: Overview) -> Floats:
        return _floats(
            [is_bad(rule, oracle, r.oracles.get(oracle), r.verdicts) for r in of.rows.values()]
        )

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
        contradicted=_floats([has_contradiction(row.verdicts) for row in rows]),
        unsupported=np.array([row.verdicts.count(Verdict.UNSUPPORTED) for row in rows], np.int16),
        answers=np.array(answering(whole), bool),
        numbers=np.full(shape, np.nan),
        outcomes=np.full(shape, UNSCORED, np.int8),
        returned=np.full(shape, UNSCORED, np.int8),
        causes=np.zeros(shape, np.int16),
        is_open=np.zeros(shape, bool),
        is_noise=np.zeros(shape, bool),
    )
    for line, of_pin in enumerate(pins):
        results = of_pin.results
        at = line, grid.places(one.row.pk for one in results)
        grid.numbers[at] = _floats([one.value for one in results])
        grid.outcomes[at] = [OUTCOMES.index(one.outcome) for one in results]
        grid.returned[at] = [RETURNED.index(one.returned) for one in results]
    return grid


def answering(whole: Overview) -> list[bool]:
    """Going by the labels where there are any, else by the text and by what the judges found."""
    faithfulness = (
        one for of in whole.pins if of.oracle == Oracle.FAITHFULNESS for one in of.results
    )
    no_claims = {one.row.pk for one in faithfulness if one.outcome == Outcome.NO_CLAIMS}

    def answers(row: RowFacts) -> bool:
        if verdict := whole.labels[row.pk].verdict_on_row(Step.DECLINE):
            return verdict == "answered"
        if whole.traits[row.pk].sounds_declining:
            return False
        if row.verdicts:
            return set(row.verdicts) != {Verdict.NOT_A_CLAIM}
        return row.pk not in no_claims

    return [answers(row) for row in whole.rows.values()]


def _range(whole: Overview, row: RowFacts, oracle: str) -> Sequence[float | None]:
    if oracle in row.oracles or not row.disputes:
        return [row.oracles.get(oracle)] * 2
    if oracle == Oracle.FAITHFULNESS:
        return supported_range(row.verdicts) or [None] * 2
    settled = whole.labels[row.pk].settled
    is_held_up = any(None in settled.get(step, ()) for step in STEPS.get(oracle, ()))
    return (0, 1) if is_held_up and row.stage == Stage.DISPUTED else [None] * 2


def _floats(values: Sequence[object]) -> Floats:
    return np.array(values, float)  # None becomes NaN
