"""One pin's latest score on each row, beside that row's oracle."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalapp.comparison.gap import Gap
from evalapp.comparison.splitting import Gold
from evalapp.comparison.statistics import Versus, difference, mean, versus
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from evalapp.judging.usage import Usage
from labeling.oracle.formulas import Settled


class RowFacts(NamedTuple):
    pk: int
    key: str
    rag_version: str
    oracles: dict[str, float]
    verdicts: Settled
    disputes: int
    in_sample: bool
    stage: str = ""


class Result(NamedTuple):
    row: RowFacts
    score_id: int
    returned: str
    value: float | None
    outcome: str
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    oracle: float | None
    gap: Gap
    gold: Gold | None
    previous: float | None = None  # what the pin gave when it was asked the time before

    @property
    def is_usable(self) -> bool:
        return self.outcome == Outcome.SCORED

    @property
    def error(self) -> float | None:
        """The score less the oracle, where both exist."""
        if not self.is_usable or self.value is None or self.oracle is None:
            return None
        return difference(self.value, self.oracle)


class Failure(NamedTuple):
    outcome: str
    returned: str
    rows: int


@dataclass
class PinResults:
    pin: Pin
    oracle: str  # the key in a row's oracles that it is compared with
    results: list[Result]
    usage: Usage

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(result.outcome for result in self.results)

    @cached_property
    def failures(self) -> list[Failure]:
        kinds = Counter((one.outcome, one.returned) for one in self.results if not one.is_usable)
        return [Failure(*kind, rows) for kind, rows in kinds.most_common()]

    @cached_property
    def values(self) -> list[float]:
        return [one.value for one in self.results if one.is_usable and one.value is not None]

    @cached_property
    def mean(self) -> float | None:
        return mean(self.values)

    @cached_property
    def compared(self) -> list[Result]:
        """The rows behind the headline figures. Rows picked by hand are no sample."""
        return [one for one in self.results if one.error is not None and one.row.in_sample]

    @cached_property
    def vs_oracle(self) -> Versus:
        return versus([(one.value or 0.0, one.oracle or 0.0) for one in self.compared])

    @cached_property
    def tokens(self) -> dict[str, int | None]:
        return {
            "input": _total([one.input_tokens for one in self.results]),
            "output": _total([one.output_tokens for one in self.results]),
        }

    @cached_property
    def cost(self) -> float | None:
        costs = [one.cost for one in self.results]
        return None if None in costs else sum(filter(None, costs), 0.0)


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
