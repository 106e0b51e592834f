"""Estimates what a run would cost, from the tokens that rows have taken so far."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from django.db.models import Avg, Count, Q, QuerySet

from evalapp.judging.metrics.declaration import mode
from evalapp.judging.metrics.g_eval import G_EVAL
from evalapp.judging.models import Score
from evalapp.judging.outcomes import REUSABLE
from evalapp.judging.pins.defining import Choice, define, digest_without_tool_results
from evalapp.judging.pins.pricing import total_cost
from evalapp.judging.runs.selecting import (
    RowsLacking,
    rows_lacking,
    rows_without_a_field,
    sample_size,
)
from evalapp.judging.runs.starting import Plan
from evalapp.judging.scores import guessing
from evalapp.judging.scores.latest import CURRENT
from labeling.annotation.models import RowState, Stage
from labeling.text.storable import digest

SAMPLE = "10%"
SCOPES = {
    "run": "This run, less what it reuses",
    "all": "All rows, afresh",
    "sample": f"A {SAMPLE} sample, afresh",
}


class Amount(NamedTuple):
    """None where nothing has been measured, or a price is missing."""

    input: float | None
    output: float | None
    cost: float | None

    @property
    def tokens(self) -> float | None:
        return None if self.input is None or self.output is None else self.input + self.output

    def times(self, rows: int) -> "Amount":
        """No rows cost nothing, even if the amount for one row is unknown."""
        return Amount(*(None if value is None and rows else (value or 0) * rows for value in self))


@dataclass(frozen=True)
class PinEstimate:
    """The estimate for one pin, or for its gold run."""

    spec: str
    gold: bool
    per_row: Amount
    basis: str  # says which scores `per_row` was measured on
    rows: dict[str, int]  # by scope
    is_guess: bool = False  # nothing is measured yet, so `per_row` comes from the rows' length

    @property
    def name(self) -> str:
        return f"{self.spec}, gold run" if self.gold else self.spec


@dataclass(frozen=True)
class Estimate:
    lines: list[PinEstimate]
    rows: dict[str, int]  # by scope

    def total(self, scope: str) -> Amount:
        amounts = [line.per_row.times(line.rows[scope]) for line in self.lines]
        columns = zip(*amounts, strict=True)
        return Amount(*(None if None in column else sum(column) for column in columns))

    @property
    def of_run(self) -> Amount:
        return self.total("run")

    @property
    def is_paid(self) -> bool:
        """Whether a row that is not reused would take tokens."""
        return any(line.per_row.input != 0 for line in self.lines)

    @property
    def is_guess(self) -> bool:
        return any(line.is_guess and line.rows["run"] for line in self.lines)

    def of_specs(self, specs: Collection[str]) -> "Estimate":
        return Estimate([line for line in self.lines if line.spec in specs], self.rows)

    def as_json(self) -> dict[str, Any]:
        pins = [
            {
                "spec": line.spec,
                "gold": line.gold,
                "per_row": line.per_row._asdict(),
                "basis": line.basis,
            }
            for line in self.lines
        ]
        totals = {
            scope: {"rows": self.rows[scope], **self.total(scope)._asdict()} for scope in SCOPES
        }
        return {**totals, "pins": pins}


def estimate(
    plan: Plan, *, may_guess: bool = False, lacking: RowsLacking | None = None
) -> Estimate:
    """Unless it may guess, the amount of a metric that has scored no row yet is unknown.

    A caller that has `lacking` already can pass it, and saves a pass over all rows.
    """
    lacking = lacking or rows_lacking(plan.dataset)
    row_size = cache(partial(guessing.mean_size, plan.row_ids))
    all_rows = RowState.objects.of(plan.dataset).exclude(stage=Stage.EXCLUDED).count()
    by_digest = {digest(define(choice)): choice for choice in plan.choices}
    lines = []
    for pin_digest, choice in by_digest.items():
        for gold, row_ids in ((False, set(plan.row_ids)), (True, plan.gold_rows(choice))):
            if not row_ids:
                continue
            unscorable = rows_without_a_field(lacking, choice).values()
            paid_rows = row_ids.difference(_reused_rows(plan, choice, gold), *unscorable)
            counts = _by_scope(len(paid_rows), len(row_ids) if gold else all_rows)
            per_row, basis = _per_row(plan, choice, pin_digest, gold)
            is_guess = may_guess and per_row.input is None and not gold and _can_guess(choice)
            if is_guess:
                tokens = _guess_tokens(choice, row_size())
                per_row = _priced_amount(choice, *tokens, helper_in=0, helper_out=0)
                basis = "guessed from the length of the rows"
            lines.append(PinEstimate(choice.spec, gold, per_row, basis, counts, is_guess))
    return Estimate(lines, _by_scope(len(plan.row_ids), all_rows))


def _guess_tokens(choice: Choice, size: guessing.RowSize) -> tuple[float, float]:
    if choice.metric is G_EVAL:
        return guessing.guess_g_eval_tokens(choice.options, size)
    return guessing.guess_tokens(choice.metric.spec, size)


def _by_scope(run_rows: int, all_rows: int) -> dict[str, int]:
    return {"run": run_rows, "all": all_rows, "sample": sample_size(SAMPLE, all_rows)}


def _reused_rows(plan: Plan, choice: Choice, gold: bool) -> set[int]:
    if plan.fresh:
        return set()
    reusable = _reusable_scores(Score.with_trials.all(), gold)
    definition = define(choice)
    same_pin = Q(pin__digest=digest(definition))
    if choice.tool_results:
        plain_pin = digest_without_tool_results(definition)
        same_pin |= Q(pin__digest=plain_pin, row__has_tool_results=False)
    stored = reusable.filter(CURRENT, same_pin, dataset=plan.dataset)
    return set(stored.values_list("row", flat=True))


def _can_guess(choice: Choice) -> bool:
    """A guess covers only the requests that a metric ordinarily sends to its judge."""
    is_ordinary = mode(choice.options) == "llm" and not choice.helper and not choice.prompts
    if choice.metric is G_EVAL:
        return is_ordinary and guessing.can_guess_g_eval(choice.options)
    return is_ordinary and guessing.can_guess(choice.metric.spec)


def _per_row(plan: Plan, choice: Choice, pin_digest: str, gold: bool) -> tuple[Amount, str]:
    """The mean amount of the most similar stored scores, and a phrase that says which they are."""
    if not choice.paid_models:
        return Amount(0, 0, 0), "free, as it runs on the worker"
    definition = define(choice)
    same_metric = Q(
        pin__definition__family=definition["family"],
        pin__definition__metric=definition["metric"],
        pin__definition__mode=definition["mode"],
    )
    measured = _reusable_scores(Score.objects.all(), gold).filter(reused=False, input_tokens__gt=0)
    in_dataset = measured.filter(dataset=plan.dataset)
    for scores, source in (
        (in_dataset.filter(pin__digest=pin_digest), ""),
        (in_dataset.filter(same_metric), " of another pin of this metric"),
        (measured.filter(pin__digest=pin_digest), " of other datasets"),
    ):
        means = scores.aggregate(
            count=Count("pk"),
            all_in=Avg("input_tokens"),
            all_out=Avg("output_tokens"),
            helper_in=Avg("helper_input_tokens"),
            helper_out=Avg("helper_output_tokens"),
        )
        if count := means.pop("count"):
            tokens = {name: mean or 0 for name, mean in means.items()}
            rows = "1 row" if count == 1 else f"{count:,} rows"
            return _priced_amount(choice, **tokens), f"from {rows}{source}"
    return Amount(None, None, None), "nothing measured yet: run a small sample first"


def _priced_amount(
    choice: Choice, all_in: float, all_out: float, helper_in: float, helper_out: float
) -> Amount:
    costs = [
        model.cost(helper_in, helper_out)
        if model == choice.helper
        else model.cost(all_in - helper_in, all_out - helper_out)
        for model in choice.paid_models
    ]
    return Amount(all_in, all_out, total_cost(costs))


def _reusable_scores(scores: QuerySet[Score], gold: bool) -> QuerySet[Score]:
    scores = scores.filter(outcome__in=REUSABLE)
    return scores.exclude(gold="") if gold else scores.filter(gold="")
