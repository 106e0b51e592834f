"""One pin's latest score on each row, beside that row's oracle."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evalapp.comparison.loading.gap import Gap
from evalapp.comparison.loading.oracles import Reading
from evalapp.comparison.loading.splitting import Gold
from evalapp.judging.models import Pin
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.usage import Usage
from evalapp.stats.tolerance import difference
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
    is_reversed: bool = False  # the pin's scores run the other way than the oracle

    @property
    def is_usable(self) -> bool:
        return self.outcome == Outcome.SCORED

    @property
    def on_oracles_scale(self) -> float | None:
        """None unless it is usable."""
        if not self.is_usable or self.value is None:
            return None
        return 1 - self.value if self.is_reversed else self.value

    @property
    def error(self) -> float | None:
        """The score less the oracle, where both exist."""
        if (value := self.on_oracles_scale) is None or self.oracle is None:
            return None
        return difference(value, self.oracle)


class Failure(NamedTuple):
    outcome: str
    returned: str
    rows: int


@dataclass
class PinResults:
    pin: Pin
    reading: Reading
    every_result: list[Result]
    usage: Usage
    quoted: set[int]  # the rows that its own prompts quote

    @property
    def oracle(self) -> str:
        return self.reading.oracle

    @cached_property
    def results(self) -> list[Result]:
        """Those that its figures are made from."""
        return [result for result in self.every_result if result.row.pk not in self.quoted]

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(result.outcome for result in self.every_result)

    @cached_property
    def failures(self) -> list[Failure]:
        kinds = Counter((one.outcome, one.returned) for one in self.results if not one.is_usable)
        return [Failure(*kind, rows) for kind, rows in kinds.most_common()]

    @cached_property
    def values(self) -> list[float]:
        return [one.value for one in self.results if one.is_usable and one.value is not None]

    @cached_property
    def compared(self) -> list[Result]:
        """The rows behind the headline figures. Rows picked by hand are no sample."""
        return [one for one in self.results if one.error is not None and one.row.in_sample]

    @cached_property
    def tokens(self) -> dict[str, int | None]:
        return {
            "input": _total([result.input_tokens for result in self.every_result]),
            "output": _total([result.output_tokens for result in self.every_result]),
        }

    @cached_property
    def cost(self) -> float | None:
        costs = [result.cost for result in self.every_result]
        return None if None in costs else sum(filter(None, costs), 0.0)


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
