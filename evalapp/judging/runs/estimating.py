"""What a run would cost, from the tokens that rows have taken so far."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Avg, Count, Q

from evalapp.judging.models import Score
from evalapp.judging.outcomes import REUSABLE
from evalapp.judging.pins.defining import Choice, define
from evalapp.judging.runs.selecting import sample_size
from evalapp.judging.runs.starting import Plan
from evalapp.judging.scores.latest import CURRENT
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Row
from labeling.text.storable import digest

SAMPLE = "10%"
SCOPES = {
    "run": "This run, less what it reuses",
    "all": "All rows, afresh",
    "sample": f"A {SAMPLE} sample, afresh",
}
_TOKENS = ("input_tokens", "output_tokens", "helper_input_tokens", "helper_output_tokens")


class Amount(NamedTuple):
    """None where nothing has been measured, or a price is missing."""

    input: float | None
    output: float | None
    cost: float | None

    def times(self, rows: int) -> "Amount":
        return Amount(*(None if one is None and rows else (one or 0) * rows for one in self))


@dataclass(frozen=True)
class Line:
    spec: str
    gold: bool
    per_row: Amount
    basis: str
    rows: dict[str, int]  # by scope

    @property
    def name(self) -> str:
        return self.spec + ", gold run" * self.gold


@dataclass(frozen=True)
class Estimate:
    lines: list[Line]
    rows: dict[str, int]  # by scope

    def total(self, scope: str) -> Amount:
        parts = zip(*(line.per_row.times(line.rows[scope]) for line in self.lines), strict=True)
        return Amount(*(None if None in part else sum(part) for part in parts))

    def as_json(self) -> dict[str, Any]:
        pins = [
            {
                "spec": one.spec,
                "gold": one.gold,
                "per_row": one.per_row._asdict(),
                "basis": one.basis,
            }
            for one in self.lines
        ]
        totals = {one: {"rows": self.rows[one], **self.total(one)._asdict()} for one in SCOPES}
        return {**totals, "pins": pins}


def estimate(plan: Plan) -> Estimate:
    everything = RowState.objects.of(plan.dataset).exclude(stage=Stage.EXCLUDED).count()
    lines = []
    for pin, choice in {digest(define(one)): one for one in plan.choices}.items():
        for gold, rows in ((False, set(plan.row_ids)), (True, plan.gold_rows(choice))):
            if rows:
                whole = len(rows) if gold else everything
                counts = {"all": whole, "sample": sample_size(SAMPLE, whole)}
                counts["run"] = len(rows - _free_rows(plan, choice, pin, gold))
                lines.append(Line(choice.spec, gold, *_per_row(plan, choice, pin, gold), counts))
    sizes = {"run": len(plan.row_ids), "all": everything, "sample": sample_size(SAMPLE, everything)}
    return Estimate(lines, sizes)


def _free_rows(plan: Plan, choice: Choice, pin: str, gold: bool) -> set[int]:
    """Those with a score to reuse, and those that lack the reference."""
    free: set[int] = set()
    if not plan.fresh:
        stored = Score.objects.filter(CURRENT, _usable(gold), dataset=plan.dataset, pin__digest=pin)
        free.update(stored.values_list("row", flat=True))
    if "reference" in choice.metric.fields(choice.options):
        free.update(Row.objects.of(plan.dataset).filter(reference="").values_list("pk", flat=True))
    return free


def _per_row(plan: Plan, choice: Choice, pin: str, gold: bool) -> tuple[Amount, str]:
    if not choice.paid:
        return Amount(0, 0, 0), "free, as it runs on the worker"
    same = {name: define(choice)[name] for name in ("family", "metric", "mode")}
    alike = Q(**{f"pin__definition__{name}": value for name, value in same.items()})
    here, of_pin = Q(dataset=plan.dataset), Q(pin__digest=pin)
    measured = Score.objects.filter(_usable(gold), reused=False, input_tokens__gt=0)
    for which, where in (
        (of_pin & here, ""),
        (alike & here, " of another pin of this metric"),
        (of_pin, " of other datasets"),
    ):
        means = measured.filter(which).aggregate(
            n=Count("pk"), **{f"_{n}": Avg(n) for n in _TOKENS}
        )
        if means["n"]:
            rows = f"{means['n']:,} row{'s' * (means['n'] > 1)}"
            return _priced(choice, *(means[f"_{n}"] or 0 for n in _TOKENS)), f"from {rows}{where}"
    return Amount(None, None, None), "nothing measured yet: run a small sample first"


def _priced(choice: Choice, all_in: float, all_out: float, own_in: float, own_out: float) -> Amount:
    """The last two are the part of the embedding or System One model."""
    costs = [
        judge.cost(own_in, own_out)
        if judge == choice.helper
        else judge.cost(all_in - own_in, all_out - own_out)
        for judge in choice.paid
    ]
    return Amount(all_in, all_out, None if None in costs else sum(filter(None, costs), 0.0))


def _usable(gold: bool) -> Q:
    return Q(outcome__in=REUSABLE) & (~Q(gold="") if gold else Q(gold=""))
