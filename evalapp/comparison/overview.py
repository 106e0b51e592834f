"""The latest score of each pin on each row, beside that row's oracle."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper

from evalapp.comparison import splitting
from evalapp.comparison.gap import Gap
from evalapp.comparison.splitting import Gold
from evalapp.comparison.statistics import Versus, difference, mean, versus
from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.reusing import CURRENT
from evalapp.judging.usage import Usage, usage
from labeling.annotation.ledger import Ledger, each
from labeling.annotation.models import RowState, Stage
from labeling.annotation.queue import in_sample
from labeling.datasets.access import check_version
from labeling.datasets.models import Dataset
from labeling.oracle.formulas import Oracle, Settled, is_rated, rated, supported_range

# What the metrics of imported scores are compared with. Any other is compared with the rating.
_ORACLE_BY_NAME = {
    "faithfulness": Oracle.FAITHFULNESS,
    "faithfulness_with_hhem": Oracle.FAITHFULNESS,
    "context_precision": Oracle.CONTEXT_PRECISION,
    "contextual_precision": Oracle.CONTEXT_PRECISION,
    "context_utilization": Oracle.CONTEXT_PRECISION,
    "context_recall": Oracle.CONTEXT_RECALL,
    "contextual_recall": Oracle.CONTEXT_RECALL,
    "factual_correctness": Oracle.FACTUAL_CORRECTNESS,
}


class RowFacts(NamedTuple):
    pk: int
    key: str
    rag_version: str
    oracles: dict[str, float]
    verdicts: Settled
    disputes: int
    in_sample: bool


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
    def split(self) -> list[Result]:
        return [one for one in self.compared if one.gap.definition is not None]

    @cached_property
    def definition(self) -> float | None:
        return mean([one.gap.definition or 0.0 for one in self.split])

    @cached_property
    def remainder(self) -> float | None:
        """What the judge's claims and verdicts add, on the same rows."""
        return mean([(one.error or 0.0) - (one.gap.definition or 0.0) for one in self.split])

    @cached_property
    def whole_split(self) -> list[Result]:
        """The rows whose gap is known in all three parts."""
        return [one for one in self.split if one.gap.verdict is not None]

    @cached_property
    def parts(self) -> dict[str, float | None]:
        """The mean of each part over those rows, so that they add up."""
        gaps = [vars(one.gap) for one in self.whole_split]
        return {name: mean([gap[name] for gap in gaps]) for name in vars(Gap())}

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


@dataclass
class Overview:
    dataset: Dataset
    rows: dict[int, RowFacts]  # in the order of import
    excluded: int
    outdated: int  # scores left out, since they read a reference that has changed
    pins: list[PinResults]

    @property
    def warnings(self) -> list[str]:
        found = [warning for one in self.pins for warning in one.usage.warnings(one.pin)]
        if self.outdated:
            found.append(
                f"Scores left out, since their row's reference has changed: {self.outdated:,}. "
                "A new run replaces them."
            )
        return found

    def name_of(self, oracle: str) -> str:
        return "imported ratings" if is_rated(oracle) else self.dataset.oracle_name

    def oracle_values(self, oracle: str) -> list[float]:
        sample = (row for row in self.rows.values() if row.in_sample)
        return [row.oracles[oracle] for row in sample if oracle in row.oracles]

    def out_of_turn(self, oracle: str) -> int:
        return sum(oracle in row.oracles and not row.in_sample for row in self.rows.values())

    @property
    def disputes(self) -> int:
        return sum(row.disputes for row in self.rows.values())

    def faithfulness_range(self) -> tuple[float, float] | None:
        """Where the oracle's mean may end once disputes are settled; None if none holds it up."""
        sample = [row for row in self.rows.values() if row.in_sample]
        if not any(None in row.verdicts for row in sample):
            return None
        ranges = [found for row in sample if (found := supported_range(row.verdicts))]
        low, high = (mean([one[side] for one in ranges]) for side in (0, 1))
        return None if low is None or high is None else (low, high)


def overview(
    dataset: Dataset, rag_version: str | None = None, row_id: int | None = None
) -> Overview:
    states = RowState.objects.of(dataset)
    scores = Score.objects.filter(dataset=dataset)
    if rag_version:
        states = states.filter(row__rag_version=check_version(dataset, rag_version))
        scores = scores.filter(row__rag_version=rag_version)
    if row_id:
        states, scores = states.filter(pk=row_id), scores.filter(row_id=row_id)
    sampled = ExpressionWrapper(in_sample(dataset), BooleanField())
    facts = states.exclude(stage=Stage.EXCLUDED).order_by("pk").annotate(sampled=sampled)
    columns = ("pk", "row__key", "row__rag_version", "oracles", "verdicts", "disputes", "sampled")
    rows = {found[0]: RowFacts(*found) for found in facts.values_list(*columns)}

    latest: dict[int, dict[int, list[Any]]] = defaultdict(dict)
    gold: dict[int, dict[int, Gold]] = defaultdict(dict)
    kept = ("pk", "returned", "value", "outcome", "input_tokens", "output_tokens", "cost")
    for pin_id, pk, claims, *score in scores.filter(CURRENT).values_list(
        "pin", "row", "gold", *kept
    ):
        if pk in rows and claims:
            gold[pin_id][pk] = Gold(score[0], score[2], score[3], claims)
        elif pk in rows:
            latest[pin_id][pk] = score
    pins = list(Pin.objects.filter(pk__in=latest).order_by("pk"))
    wanted = {
        pk for one in pins for pk in splitting.needs_ledgers(one, gold[one.pk], latest[one.pk])
    }
    ledgers = {ledger.row.pk: ledger for ledger in each(dataset, wanted)}
    used, results = usage(scores), []
    for pin in pins:
        oracle = oracle_for(dataset, pin)
        of_pin = [
            _result(pin, oracle, rows[pk], one, gold[pin.pk].get(pk), ledgers.get(pk))
            for pk, one in sorted(latest[pin.pk].items())
        ]
        results.append(PinResults(pin, oracle, of_pin, used[pin.pk]))
    of_older = scores.filter(gold="").exclude(CURRENT).values_list("pin", "row")
    outdated = sum(pk in rows and pk not in latest[pin_id] for pin_id, pk in set(of_older))
    return Overview(dataset, rows, states.filter(stage=Stage.EXCLUDED).count(), outdated, results)


def oracle_for(dataset: Dataset, pin: Pin) -> str:
    """The oracle made of labels or, in a dataset without any, imported ratings. Never both."""
    name = pin.definition["metric"]
    labelled = pin.metric.oracle if pin.metric else _ORACLE_BY_NAME.get(name, Oracle.RATING)
    states = RowState.objects.of(dataset)
    for oracle in (labelled.value, rated(name), rated(labelled)):
        if states.filter(oracles__has_key=oracle).exists():
            return oracle
    return labelled.value


def _result(
    pin: Pin, oracle: str, row: RowFacts, score: list[Any], gold: Gold | None, ledger: Ledger | None
) -> Result:
    gold = gold.beside(ledger, pin) if gold and ledger else None
    result = Result._make([row, *score, row.oracles.get(oracle), Gap(), gold])
    if not result.is_usable or result.value is None or result.oracle is None:
        return result
    if pin.split == Split.NONE or is_rated(oracle):
        return result
    by_formula = splitting.defined(pin, result.oracle, row.verdicts, ledger)
    return result._replace(gap=splitting.gap(pin, result.oracle, by_formula, gold, result.value))
