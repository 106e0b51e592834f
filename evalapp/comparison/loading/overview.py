"""Loads the latest score of each pin on each row, beside that row's oracle."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from sys import intern
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, QuerySet

from evalapp.comparison.loading.gap import Gap
from evalapp.comparison.loading.labels import RowLabels, load_labels
from evalapp.comparison.loading.oracles import Reader, oracle_name
from evalapp.comparison.loading.quoting import quoted_rows
from evalapp.comparison.loading.results import PinResults, Result, RowFacts
from evalapp.comparison.loading.splitting import Gold, Splitter
from evalapp.comparison.loading.traits import Traits, load_traits
from evalapp.comparison.loading.weights import Weights, load_weights
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.latest import CURRENT, oldest_first
from evalapp.judging.scores.usage import usage
from labeling.annotation.labelling.queue import in_sample
from labeling.annotation.models import Event, RowState, Stage
from labeling.datasets.access import check_version
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Settled, supported_range

_NO_GAP = Gap()


@dataclass
class Overview:
    dataset: Dataset
    rows: dict[int, RowFacts]  # in the order of import
    excluded: int
    outdated: int  # scores left out, since they read a reference that has changed
    pins: list[PinResults]
    labels: dict[int, RowLabels] = field(default_factory=dict)
    excluded_rows: list[int] = field(default_factory=list)

    @cached_property
    def traits(self) -> dict[int, Traits]:
        return load_traits(self.rows)

    @cached_property
    def weights(self) -> Weights | None:
        return load_weights(self.dataset, list(self.rows))

    @property
    def warnings(self) -> list[str]:
        found = [warning for one in self.pins for warning in one.usage.warnings(one.pin)]
        if self.outdated:
            found.append(
                f"Scores left out, since their row's reference has changed: {self.outdated:,}. "
                "A new run replaces them."
            )
        return found

    @property
    def scored_rows(self) -> set[int]:
        return {result.row.pk for of_pin in self.pins for result in of_pin.every_result}

    def name_of(self, oracle: str) -> str:
        return oracle_name(self.dataset, oracle)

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
        if not ranges:
            return None
        return fmean(low for low, _ in ranges), fmean(high for _, high in ranges)

    def excluded_after_scores(self) -> int:
        events = Event.objects.filter(row__dataset=self.dataset, kind=Event.Kind.EXCLUDED)
        last = dict(events.order_by("pk").values_list("row", "blind"))
        return sum(not last.get(pk, True) for pk in self.excluded_rows)

    def as_blind(self) -> "Overview":
        """Against the oracle without the labels that were made after seeing scores."""
        rows, labels = dict(self.rows), dict(self.labels)
        for pk, of_row in self.labels.items():
            if of_row.blind:
                state, labels[pk] = of_row.blind
                facts = ("oracles", "verdicts", "disputes", "stage")
                rows[pk] = rows[pk]._replace(**{name: getattr(state, name) for name in facts})
        pins = [_compared(one, rows, labels) for one in self.pins]
        return replace(self, rows=rows, labels=labels, pins=pins)


def overview(
    dataset: Dataset,
    rag_version: str | None = None,
    row_id: int | None = None,
    *,
    slice_key: str = "",
    ratings: bool | None = None,
    only: Container[int] | None = None,
) -> Overview:
    states, scores = states_and_scores(dataset, rag_version)
    if row_id:
        states, scores = states.filter(pk=row_id), Score.objects.filter(row_id=row_id)
    columns = ("pk", "row__key", "row__rag_version", "oracles", "verdicts", "disputes")
    facts = states.order_by("pk").values_list(*columns, "sampled", "stage")
    every = [_facts(*found) for found in facts.iterator() if only is None or found[0] in only]
    if slice_key:
        inside = rows_of_slice(dataset, [row.pk for row in every], slice_key)
        every = [row for row in every if row.pk in inside]
    rows = {row.pk: row for row in every if row.stage != Stage.EXCLUDED}
    labels = load_labels(dataset, {pk: row.verdicts for pk, row in rows.items()})

    latest, used, reader = _latest(scores, rows), usage(scores), Reader(dataset, ratings)
    pins = [
        PinResults(
            pin=pin,
            reading=reader.read(pin),
            every_result=[result for _, result in sorted(latest[pin.pk].items())],
            usage=used[pin.pk],
            quoted=quoted_rows(pin, latest[pin.pk]),
        )
        for pin in Pin.objects.filter(pk__in=latest).order_by("pk")
    ]
    of_older = scores.filter(gold="").exclude(CURRENT).order_by().values_list("pin", "row")
    outdated = sum(pk in rows and pk not in latest[pin_id] for pin_id, pk in set(of_older))
    pins = [_compared(one, rows, labels) for one in pins]
    excluded = [row.pk for row in every if row.pk not in rows]
    return Overview(dataset, rows, len(excluded), outdated, pins, labels, excluded)


def states_and_scores(dataset: Dataset, rag_version: str | None) -> tuple[Any, QuerySet[Score]]:
    """Each state also says whether its row is `sampled`."""
    sampled = ExpressionWrapper(in_sample(dataset), BooleanField())
    states = RowState.objects.of(dataset).annotate(sampled=sampled)
    scores = Score.objects.filter(dataset=dataset)
    if not rag_version:
        return states, scores
    its = {"row__rag_version": check_version(dataset, rag_version)}
    return states.filter(**its), scores.filter(**its)


def _facts(
    pk: int, key: str, version: str, oracles: dict[str, float], verdicts: Settled, *rest: Any
) -> RowFacts:
    """The same few words come with every row, and each copy would be kept."""
    verdicts = [one and intern(one) for one in verdicts]
    oracles = {intern(name): value for name, value in oracles.items()}
    return RowFacts(pk, key, intern(version), oracles, verdicts, rest[0], rest[1], intern(rest[2]))


def rows_of_slice(dataset: Dataset, row_ids: Iterable[int], key: str) -> set[int]:
    """Those of these rows that are in it. A slice that the whole dataset lacks is refused."""
    inside = _in_slice(row_ids, key)
    if inside or _in_slice(RowState.objects.of(dataset).values_list("pk", flat=True), key):
        return inside
    raise InputError(
        f"No row is in the slice {key!r}. A slice is tag:NAME=VALUE, version:V, or length:short, "
        "medium, long or very-long."
    ).at("slice")


def _in_slice(row_ids: Iterable[int], key: str) -> set[int]:
    traits = load_traits(list(row_ids))
    return {pk for pk, of_row in traits.items() if key in (part.key for part in of_row.slices)}


def _latest(scores: QuerySet[Score], rows: dict[int, RowFacts]) -> dict[int, dict[int, Result]]:
    """By pin and row, and not yet compared with the oracle."""
    latest: dict[int, dict[int, Result]] = defaultdict(dict)
    gold: dict[tuple[int, int], Gold] = {}
    kept = ("pk", "returned", "value", "outcome", "input_tokens", "output_tokens", "cost")
    for pin_id, pk, claims, reused, *score in oldest_first(scores, "gold", "reused", *kept):
        if pk in rows and claims:
            gold[pin_id, pk] = Gold(score[0], score[2], score[3], claims)
        elif pk in rows:
            earlier = latest[pin_id].get(pk)
            # A reused score is a copy, so only asking again shows how the judge varies.
            was_asked = earlier and earlier.outcome == Outcome.SCORED and not reused
            previous = earlier and (earlier.value if was_asked else earlier.previous)
            latest[pin_id][pk] = Result._make(
                [rows[pk], *score, None, _NO_GAP, None, previous, False]
            )
    for (pin_id, pk), its_gold in gold.items():
        if pk in latest.get(pin_id, ()):
            latest[pin_id][pk] = latest[pin_id][pk]._replace(gold=its_gold)
    return latest


def _compared(
    of_pin: PinResults, rows: dict[int, RowFacts], labels: dict[int, RowLabels]
) -> PinResults:
    splitter, results = Splitter(of_pin.pin, of_pin.reading), []
    is_reversed = of_pin.reading.is_reversed
    for one in of_pin.every_result:
        row, its_labels, gold, gap = rows[one.row.pk], labels[one.row.pk], one.gold, _NO_GAP
        oracle = row.oracles.get(of_pin.oracle)
        if gold and splitter.is_stale(gold, oracle, its_labels) != gold.is_stale:
            gold = gold._replace(is_stale=not gold.is_stale)
        if one.is_usable and one.value is not None and oracle is not None:
            gap = splitter.gap(oracle, its_labels, gold, one.value)
        results.append(
            one._replace(row=row, oracle=oracle, gap=gap, gold=gold, is_reversed=is_reversed)
        )
    return replace(of_pin, every_result=results)
