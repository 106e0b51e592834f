"""A dataset's labels, gathered for the agreement figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import combinations, permutations
from statistics import median
from typing import Any

from django.db.models import QuerySet, Sum

from labeling.annotation.labels.counting import counting_labels
from labeling.annotation.labels.ledger import in_batches, required_labels
from labeling.annotation.leading.ratings import RatingAgreement, rating_agreements
from labeling.annotation.models import Label, Origin, RowState, Turn
from labeling.datasets.models import Dataset
from labeling.oracle.agreement import against_the_others, alpha, alpha_interval, kappa
from labeling.oracle.steps import ASKING, Step, Verdict
from labeling.oracle.tally import Tally


@dataclass
class Judged:
    """One claim, chunk or row, and everyone's present verdict on it."""

    row_id: int
    place: int | None  # of the claim or chunk in its row
    verdicts: dict[str, str] = field(default_factory=dict)
    carried: set[str] = field(default_factory=set)
    decision: str | None = None

    @property
    def own(self) -> dict[str, str]:
        """A carried label is a copy, and would count one judgement twice."""
        return {name: one for name, one in self.verdicts.items() if name not in self.carried}

    @property
    def sure(self) -> dict[str, str]:
        return {name: one for name, one in self.own.items() if one != Verdict.UNSURE}

    def votes(self, step: Step) -> dict[str, bool]:
        """Whether each person gave the step's good verdict."""
        good = ASKING[step].good_verdict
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
    overlapping: int  # the claims with two labels or more, on which alpha rests
    pairs: list[Pair]
    confusion: dict[str, dict[str, int]]  # how often one label met another, both ways round
    annotators: list[Annotator]
    ratings: list[RatingAgreement]  # imported ones, whatever the step

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def agreement(dataset: Dataset, step: Step = Step.SUPPORT) -> Agreement:
    states = RowState.objects.of(dataset).values_list("pk", "required", "draw")
    required = {pk: required_labels(dataset, own, draw) for pk, own, draw in states}
    included = RowState.objects.of(dataset).filter(exclusion="", is_blank=False).order_by("pk")
    row_ids = [pk for pk in included.values_list("pk", flat=True) if pk in required]
    judged = list(judged_on(dataset, step, row_ids))
    verdicts = [verdict for verdict in ASKING[step].verdicts if verdict != Verdict.UNSURE]

    def binary(verdict: str) -> str:
        return str(verdict == verdicts[0])

    three_way, two_way = _by_row(judged, str), _by_row(judged, binary)
    units = [unit for row in three_way for unit in row]
    shared: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for one in judged:
        for (first, a), (second, b) in combinations(sorted(one.sure.items()), 2):
            shared[first, second].append((a, b))
    met = Counter(pair for unit in units for pair in permutations(unit, 2))
    tallies = [Tally(tuple(j.verdicts.values()), required[j.row_id], j.decision) for j in judged]
    return Agreement(
        claims=sum(bool(one.own) for one in judged),
        labels=sum(len(one.own) for one in judged),
        disputed=0 if ASKING[step].is_scale else sum(tally.disputed for tally in tallies),
        disputed_in_all_steps=included.aggregate(open=Sum("disputes"))["open"] or 0,
        alpha=alpha(units),
        alpha_binary=alpha([unit for row in two_way for unit in row]),
        alpha_interval=alpha_interval(three_way),
        alpha_binary_interval=alpha_interval(two_way),
        overlapping=sum(len(unit) > 1 for unit in units),
        pairs=[
            Pair(
                *names, len(pairs), kappa(pairs), kappa([(binary(a), binary(b)) for a, b in pairs])
            )
            for names, pairs in sorted(shared.items())
        ],
        confusion={a: {b: met[a, b] for b in verdicts} for a in verdicts},
        annotators=_annotators(dataset, step, judged),
        ratings=rating_agreements(dataset),
    )


def _by_row(judged: Iterable[Judged], word: Callable[[str], str]) -> list[list[list[str]]]:
    rows: dict[int, list[list[str]]] = defaultdict(list)
    for one in judged:
        rows[one.row_id].append([word(verdict) for verdict in one.sure.values()])
    return list(rows.values())


def judged_on(
    dataset: Dataset, step: Step, row_ids: Iterable[int], *, only_blind: bool = False
) -> Iterator[Judged]:
    labels = counting_labels(dataset, step).order_by("pk")
    if only_blind:
        labels = labels.filter(blind=True)
    for batch in in_batches(row_ids):
        yield from _gathered(labels.filter(row__in=batch))


def _gathered(labels: QuerySet[Label]) -> list[Judged]:
    judged: dict[tuple[int, int | None, int | None], Judged] = {}
    fields = ("row_id", "claim__position", "chunk", "annotator", "verdict", "origin", "is_decision")
    for row_id, claim, chunk, name, verdict, origin, is_decision in labels.values_list(*fields):
        if (one := judged.get((row_id, claim, chunk))) is None:
            one = judged[row_id, claim, chunk] = Judged(row_id, chunk if claim is None else claim)
        if is_decision:
            one.decision = verdict
        else:
            one.verdicts[name] = verdict
            (one.carried.add if origin == Origin.CARRIED else one.carried.discard)(name)
    return list(judged.values())


def _annotators(dataset: Dataset, step: Step, judged: list[Judged]) -> list[Annotator]:
    paces: dict[str, list[float]] = defaultdict(list)
    checks = set()
    turns = Turn.objects.filter(dataset=dataset, submits__gt=0)
    for name, row_id, seconds, is_check in turns.values_list(
        "user__username", "row_id", "seconds", "is_check"
    ):
        if seconds:
            paces[name].append(seconds)
        if is_check:
            checks.add((name, row_id))
    theirs: dict[str, list[Judged]] = defaultdict(list)
    for one in judged:
        for name in one.own:
            theirs[name].append(one)
    beside_others: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for one in () if ASKING[step].is_scale else judged:
        for name, vote, majority in against_the_others(one.votes(step)):
            beside_others[name].append((vote, majority))
    annotators = []
    for name, own in sorted(theirs.items()):
        checked = [one for one in own if one.decision and (name, one.row_id) in checks]
        annotators.append(
            Annotator(
                name,
                labels=len(own),
                rows=len({one.row_id for one in own}),
                seconds_per_row=median(paces[name]) if paces[name] else None,
                checked=len(checked),
                correct=sum(one.verdicts[name] == one.decision for one in checked),
                compared=len(beside_others[name]),
                kappa_against_others=kappa(beside_others[name]),
            )
        )
    return annotators
