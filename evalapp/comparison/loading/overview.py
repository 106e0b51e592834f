"""Loads the latest score of each pin on each row, beside that row's oracle."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from django.db.models import QuerySet

from evalapp.comparison.declines.phrases import phrases_of
from evalapp.comparison.loading.gaps.parts import NO_GAP
from evalapp.comparison.loading.gaps.splitting import GoldRun, Splitter
from evalapp.comparison.loading.groups import Belonging
from evalapp.comparison.loading.labels import RowLabels
from evalapp.comparison.loading.oracles import Reader
from evalapp.comparison.loading.other_sources import OtherSources, explain_left_out
from evalapp.comparison.loading.quoting import quoted_rows
from evalapp.comparison.loading.results import PinResults, Result
from evalapp.comparison.loading.source import LabelledRows, LabelSource, RowFacts
from evalapp.comparison.loading.traits import Traits, load_traits
from evalapp.comparison.loading.weights import Weights, load_weights
from evalapp.comparison.scope import Scope
from evalapp.judging.models import Pin, Run, Score
from evalapp.judging.scores.latest import CURRENT, oldest_first
from evalapp.judging.scores.search_costs import SearchCosts, search_costs
from evalapp.judging.scores.usage import usage
from evalapp.snapshots.reading import shown_snapshot
from labeling.annotation.models import Stage
from labeling.datasets.access import check_version, row_ids_of_version
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.formulas import supported_range


@dataclass
class Overview:
    """The rows in a scope with their labels, and each pin's results on them."""

    source: LabelSource
    rows: dict[int, RowFacts]  # in the order of import
    labels: dict[int, RowLabels]
    pins: list[PinResults]
    excluded_rows: list[int]
    outdated: int  # scores left out, since they read a reference that has changed
    hidden_pins: list[PinResults] = field(default_factory=list)  # set aside by `without_hidden`

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.dataset.catalogue

    @property
    def excluded(self) -> int:
        return len(self.excluded_rows)

    @cached_property
    def traits(self) -> dict[int, Traits]:
        return load_traits(self.rows, phrases_of(self.dataset))

    @property
    def belongings(self) -> list[Belonging]:
        return [self.traits[pk].belonging for pk in self.rows]

    @cached_property
    def weights(self) -> Weights | None:
        return load_weights(self.dataset, list(self.rows))

    @cached_property
    def search_costs(self) -> SearchCosts | None:
        """Of the whole dataset. A snapshot keeps no alignments, so it has none."""
        return None if shown_snapshot() else search_costs(self.dataset)

    @property
    def warnings(self) -> list[str]:
        warnings = [text for of_pin in self.pins for text in of_pin.usage.warnings(of_pin.pin)]
        for of_pin in self.pins:
            warnings += explain_left_out(of_pin.pin, len(of_pin.on_other_sources))
        if self.outdated:
            warnings.append(
                f"Scores left out, since their row's reference has changed: {self.outdated:,}. "
                "A new run replaces them."
            )
        if shown_snapshot():
            warnings += [
                f"Run {run.pk} was not finished when the snapshot was taken, so the figures lack "
                "some of its scores."
                for run in runs_under_way(self.dataset)
            ]
        return warnings

    @property
    def scored_rows(self) -> set[int]:
        return {result.row.pk for of_pin in self.pins for result in of_pin.every_result}

    def out_of_turn(self, oracle: str) -> int:
        """Counts the rows that have this oracle but are not in the sample."""
        return sum(oracle in row.oracles and not row.in_sample for row in self.rows.values())

    @property
    def disputes(self) -> int:
        return sum(row.disputes for row in self.rows.values())

    def faithfulness_range(self) -> tuple[float, float] | None:
        """Where the oracle's mean may end once disputes are settled. None without disputes."""
        sample = [row for row in self.rows.values() if row.in_sample]
        if not any(None in row.verdicts for row in sample):
            return None
        ranges = list(filter(None, (supported_range(row.verdicts) for row in sample)))
        if not ranges:
            return None
        return fmean(low for low, _ in ranges), fmean(high for _, high in ranges)

    def without_hidden(self) -> "Overview":
        """Sets aside the pins that a lead has hidden."""
        hidden = [of_pin for of_pin in self.pins if of_pin.reading.is_hidden]
        shown = [of_pin for of_pin in self.pins if not of_pin.reading.is_hidden]
        return replace(self, pins=shown, hidden_pins=self.hidden_pins + hidden)

    def as_blind(self) -> "Overview":
        """The same scores, against the oracles of the blind labels alone."""
        if not any(row_labels.blind for row_labels in self.labels.values()):
            return self
        rows, labels = LabelledRows(self.rows, self.labels).as_blind()
        pins = [_with_oracles(of_pin, rows, labels) for of_pin in self.pins]
        source = replace(self.source, blind=True)
        return replace(self, source=source, rows=rows, labels=labels, pins=pins)


def overview_of_scope(dataset: Dataset, scope: Scope) -> Overview:
    assert shown_snapshot() or not scope.snapshot, "A snapshot is read inside `as_of`."
    return overview(
        dataset,
        scope.rag_version,
        slice_key=scope.slice,
        ratings=scope.ratings,
        source=LabelSource(dataset, blind=scope.blind),
    )


def overview(
    dataset: Dataset,
    rag_version: str | None = None,
    row_id: int | None = None,
    *,
    slice_key: str = "",
    ratings: bool | None = None,
    only: Container[int] | None = None,
    source: LabelSource | None = None,
) -> Overview:
    """By default it holds every row, against all the labels. `only` limits it to some row ids."""
    source = source or LabelSource(dataset)
    scores = scores_of_version(dataset, rag_version)
    if row_id:
        scores = Score.objects.filter(row_id=row_id)
    chosen = [row for row in source.facts(rag_version, row_id) if only is None or row.pk in only]
    if slice_key:
        inside = rows_of_slice(dataset, [row.pk for row in chosen], slice_key)
        chosen = [row for row in chosen if row.pk in inside]
    included = {row.pk: row for row in chosen if row.stage != Stage.EXCLUDED}
    rows, labels = source.with_labels(included)

    latest = _latest_results(scores, rows)
    usage_by_pin = usage(scores)
    reader = Reader(dataset, ratings, source)
    other_sources = OtherSources(dataset)
    pins = [
        PinResults(
            pin=pin,
            reading=reader.read(pin),
            every_result=[result for _, result in sorted(latest[pin.pk].items())],
            usage=usage_by_pin[pin.pk],
            quoted=quoted_rows(pin, latest[pin.pk]),
            on_other_sources=other_sources.rows_of(pin) & latest[pin.pk].keys(),
        )
        for pin in Pin.objects.filter(pk__in=latest).order_by("pk")
    ]
    outdated = scores.filter(gold="").exclude(CURRENT).order_by().values_list("pin", "row")
    return Overview(
        source=source,
        rows=rows,
        labels=labels,
        pins=[_with_oracles(of_pin, rows, labels) for of_pin in pins],
        excluded_rows=[row.pk for row in chosen if row.pk not in rows],
        outdated=sum(pk in rows and pk not in latest[pin_id] for pin_id, pk in set(outdated)),
    )


def scores_of_version(dataset: Dataset, rag_version: str | None) -> QuerySet[Score]:
    """Refuses a RAG version that the dataset lacks."""
    scores = Score.objects.filter(dataset=dataset)
    if not rag_version:
        return scores
    return scores.filter(row__rag_version=check_version(dataset, rag_version))


def runs_under_way(dataset: Dataset) -> QuerySet[Run]:
    """The runs that have scores still to give."""
    under_way = dataset.runs.filter(state__in=(Run.State.RUNNING, Run.State.PAUSED))
    return under_way.filter(prompt=None, aligns=False).order_by("pk")


def rows_of_slice(dataset: Dataset, row_ids: Iterable[int], key: str) -> set[int]:
    """Those of these rows that are in the slice. Refuses a slice that the whole dataset lacks."""
    inside = _in_slice(row_ids, key)
    if inside or _in_slice(row_ids_of_version(dataset, None), key):
        return inside
    raise InputError(
        f"No row is in the slice {key!r}. A slice is tag:NAME=VALUE, version:V, or length:short, "
        "medium, long or very-long."
    ).at("slice")


def _in_slice(row_ids: Iterable[int], key: str) -> set[int]:
    traits = load_traits(list(row_ids), decline_phrases=())
    return {pk for pk, of_row in traits.items() if key in (part.key for part in of_row.slices)}


def _latest_results(
    scores: QuerySet[Score], rows: dict[int, RowFacts]
) -> dict[int, dict[int, Result]]:
    """By pin and row, each with its gold run and previous score, but not yet with its oracle."""
    latest: dict[int, dict[int, Result]] = defaultdict(dict)
    gold_runs: dict[tuple[int, int], GoldRun] = {}
    # These are the fields of `Result` that follow `row`, in its order.
    columns = ("pk", "returned", "value", "outcome", "input_tokens", "output_tokens", "cost")
    for pin_id, pk, gold_digest, is_reused, *score in oldest_first(
        scores, "gold", "reused", *columns
    ):
        if pk not in rows:
            continue
        result = Result(rows[pk], *score)
        if gold_digest:
            gold_runs[pin_id, pk] = GoldRun(
                result.score_id, result.value, result.outcome, gold_digest
            )
            continue
        if earlier := latest[pin_id].get(pk):
            # A reused score is a copy, so only asking again shows how the judge varies.
            was_asked_again = earlier.is_usable and not is_reused
            result = result._replace(
                previous=earlier.value if was_asked_again else earlier.previous
            )
        latest[pin_id][pk] = result
    for (pin_id, pk), gold in gold_runs.items():
        if pk in latest.get(pin_id, ()):
            latest[pin_id][pk] = latest[pin_id][pk]._replace(gold=gold)
    return latest


def _with_oracles(
    of_pin: PinResults, rows: dict[int, RowFacts], labels: dict[int, RowLabels]
) -> PinResults:
    """Gives each result its row's oracle and the split of its gap, and marks stale gold runs."""
    splitter = Splitter(of_pin.pin, of_pin.reading)
    is_reversed = of_pin.reading.is_reversed
    results = []
    for result in of_pin.every_result:
        row, row_labels = rows[result.row.pk], labels[result.row.pk]
        oracle = None if row.pk in of_pin.on_other_sources else row.oracles.get(of_pin.oracle)
        gold = result.gold
        if gold and splitter.is_stale(gold, oracle, row_labels) != gold.is_stale:
            gold = gold._replace(is_stale=not gold.is_stale)
        gap = NO_GAP
        if result.is_usable and result.value is not None and oracle is not None:
            gap = splitter.gap(oracle, row_labels, gold, result.value)
        results.append(
            result._replace(row=row, oracle=oracle, gap=gap, gold=gold, is_reversed=is_reversed)
        )
    return replace(of_pin, every_result=results)
