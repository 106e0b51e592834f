"""Gathers a dataset's labels on one step, and works out the figures of the Agreement page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import combinations, permutations
from statistics import median
from typing import Any

from django.db.models import QuerySet, Sum

from labeling.annotation.labels.counting import counting_labels
from labeling.annotation.labels.ledger import in_batches, required_labels
from labeling.annotation.leading.ratings import RatingAgreement, rating_agreements
from labeling.annotation.models import Label, Origin, RowState, Turn
from labeling.datasets.conversations import conversations_by_row
from labeling.datasets.models import Dataset
from labeling.oracle.agreement import (
    Unit,
    against_the_others,
    alpha,
    alpha_interval,
    kappa,
    rating_alpha,
)
from labeling.oracle.steps import Step, StepSpec, Verdict
from labeling.oracle.tally import Tally


@dataclass
class ItemVerdicts:
    """One claim, chunk or row, and everyone's present verdict on it."""

    row_id: int
    place: int | None  # of the claim or chunk in its row
    verdicts: dict[str, str] = field(default_factory=dict)
    carried: set[str] = field(default_factory=set)
    decision: str | None = None

    @property
    def original(self) -> dict[str, str]:
        """The verdicts without the carried ones, which would count one judgement twice."""
        return {
            name: verdict for name, verdict in self.verdicts.items() if name not in self.carried
        }

    @property
    def sure(self) -> dict[str, str]:
        return {
            name: verdict for name, verdict in self.original.items() if verdict != Verdict.UNSURE
        }

    def votes(self, step_spec: StepSpec) -> dict[str, bool]:
        """Whether each person gave the step's good verdict."""
        good = step_spec.good_verdict
        sure = self.sure.items()
        return {name: verdict == good for name, verdict in sure if verdict != Verdict.NOT_A_CLAIM}


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    n: int
    kappa: float | None
    kappa_binary: float | None


@dataclass(frozen=True)
class Annotator:
    name: str
    labels: int
    rows: int
    seconds_per_row: float | None  # the median
    checked: int  # claims of check rows
    correct: int
    compared: int  # claims on which the others have a majority
    kappa_against_others: float | None  # binary

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.checked if self.checked else None


@dataclass(frozen=True)
class Agreement:
    claims: int
    labels: int
    disputed: int
    disputed_in_all_steps: int
    alpha: float | None
    alpha_binary: float | None
    alpha_interval: tuple[float, float] | None
    alpha_binary_interval: tuple[float, float] | None
    # On an interval scale, where 4 is near to 5. Only a step with marks has these two.
    alpha_of_marks: float | None
    alpha_of_marks_interval: tuple[float, float] | None
    overlapping: int  # the claims with two labels or more, on which alpha rests
    pairs: list[Pair]
    confusion: dict[str, dict[str, int]]  # how often one label met another, both ways round
    annotators: list[Annotator]
    ratings: list[RatingAgreement]  # imported ones, whatever the step

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def measure_agreement(dataset: Dataset, step: str = Step.SUPPORT) -> Agreement:
    step_spec = dataset.catalogue.steps[step]
    states = RowState.objects.of(dataset).values_list("pk", "required", "draw")
    required = {pk: required_labels(dataset, set_on_row, draw) for pk, set_on_row, draw in states}
    included = RowState.objects.of(dataset).filter(exclusion="", is_blank=False).order_by("pk")
    row_ids = [pk for pk in included.values_list("pk", flat=True) if pk in required]
    items = list(verdicts_by_item(dataset, step, row_ids))

    # The turns of a conversation are resampled together, as if they were one row.
    conversations = conversations_by_row(dataset)
    units_by_row: dict[int | str, list[Unit]] = defaultdict(list)
    for item in items:
        units_by_row[conversations.get(item.row_id, item.row_id)].append(list(item.sure.values()))
    rows = list(units_by_row.values())
    binary_rows = [[_as_binary(unit, step_spec.good_verdict) for unit in row] for row in rows]
    units = [unit for row in rows for unit in row]
    tallies = [
        Tally(tuple(item.verdicts.values()), required[item.row_id], item.decision) for item in items
    ]
    of_marks, of_marks_interval = _alpha_of_marks(rows) if step_spec.is_scale else (None, None)
    return Agreement(
        claims=sum(bool(item.original) for item in items),
        labels=sum(len(item.original) for item in items),
        disputed=0 if step_spec.is_scale else sum(tally.disputed for tally in tallies),
        disputed_in_all_steps=included.aggregate(open=Sum("disputes"))["open"] or 0,
        alpha=alpha(units),
        alpha_binary=alpha([unit for row in binary_rows for unit in row]),
        alpha_interval=alpha_interval(rows),
        alpha_binary_interval=alpha_interval(binary_rows),
        alpha_of_marks=of_marks,
        alpha_of_marks_interval=of_marks_interval,
        overlapping=sum(len(unit) > 1 for unit in units),
        pairs=_pairs(items, step_spec.good_verdict),
        confusion=_confusion(units, step_spec),
        annotators=_annotators(dataset, step_spec, items),
        ratings=rating_agreements(dataset),
    )


def _alpha_of_marks(rows: list[list[Unit]]) -> tuple[float | None, tuple[float, float] | None]:
    marks = [[float(mark) for mark in unit] for row in rows for unit in row]
    row_numbers = [number for number, row in enumerate(rows) for _ in row]
    return rating_alpha(marks, row_numbers)


def _as_binary(unit: Unit, good: str) -> Unit:
    """Keeps of each verdict only whether it is the good one."""
    return [str(verdict == good) for verdict in unit]


def _pairs(items: list[ItemVerdicts], good: str) -> list[Pair]:
    verdicts_by_pair: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for item in items:
        sure = item.sure
        for first, second in combinations(sorted(sure), 2):
            verdicts_by_pair[first, second].append((sure[first], sure[second]))
    pairs = []
    for (first, second), verdicts in sorted(verdicts_by_pair.items()):
        binary = [(of_first == good, of_second == good) for of_first, of_second in verdicts]
        pairs.append(
            Pair(first, second, n=len(verdicts), kappa=kappa(verdicts), kappa_binary=kappa(binary))
        )
    return pairs


def _confusion(units: list[Unit], step_spec: StepSpec) -> dict[str, dict[str, int]]:
    verdicts = step_spec.sure_verdicts
    counts = Counter(pair for unit in units for pair in permutations(unit, 2))
    return {first: {second: counts[first, second] for second in verdicts} for first in verdicts}


def verdicts_by_item(
    dataset: Dataset, step: str, row_ids: Iterable[int], *, only_blind: bool = False
) -> Iterator[ItemVerdicts]:
    labels = counting_labels(dataset, step).order_by("pk")
    if only_blind:
        labels = labels.filter(blind=True)
    for batch in in_batches(row_ids):
        yield from _group_by_item(labels.filter(row__in=batch))


def _group_by_item(labels: QuerySet[Label]) -> list[ItemVerdicts]:
    judged: dict[tuple[int, int | None, int | None], ItemVerdicts] = {}
    fields = ("row_id", "claim__position", "chunk", "annotator", "verdict", "origin", "is_decision")
    for row_id, claim, chunk, name, verdict, origin, is_decision in labels.values_list(*fields):
        key = (row_id, claim, chunk)
        if key not in judged:
            judged[key] = ItemVerdicts(row_id, place=chunk if claim is None else claim)
        item = judged[key]
        if is_decision:
            item.decision = verdict
            continue
        item.verdicts[name] = verdict
        if origin == Origin.CARRIED:
            item.carried.add(name)
        else:
            item.carried.discard(name)
    return list(judged.values())


def _annotators(
    dataset: Dataset, step_spec: StepSpec, items: list[ItemVerdicts]
) -> list[Annotator]:
    seconds_by_name: dict[str, list[float]] = defaultdict(list)
    checks = set()
    turns = Turn.objects.filter(dataset=dataset, submits__gt=0)
    for name, row_id, seconds, is_check in turns.values_list(
        "user__username", "row_id", "seconds", "is_check"
    ):
        if seconds:
            seconds_by_name[name].append(seconds)
        if is_check:
            checks.add((name, row_id))
    items_by_name: dict[str, list[ItemVerdicts]] = defaultdict(list)
    beside_others: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for item in items:
        for name in item.original:
            items_by_name[name].append(item)
        if not step_spec.is_scale:
            for name, vote, majority in against_the_others(item.votes(step_spec)):
                beside_others[name].append((vote, majority))
    annotators = []
    for name, labelled in sorted(items_by_name.items()):
        checked = [item for item in labelled if item.decision and (name, item.row_id) in checks]
        annotators.append(
            Annotator(
                name,
                labels=len(labelled),
                rows=len({item.row_id for item in labelled}),
                seconds_per_row=median(seconds_by_name[name]) if seconds_by_name[name] else None,
                checked=len(checked),
                correct=sum(item.verdicts[name] == item.decision for item in checked),
                compared=len(beside_others[name]),
                kappa_against_others=kappa(beside_others[name]),
            )
        )
    return annotators
