"""A gate: start the runs that its requirements take, and then decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evalapp.comparison.loading.grid import answering
from evalapp.comparison.loading.overview import Overview, overview
from evalapp.gate.baseline import as_baseline, check_baseline
from evalapp.gate.checks import (
    NOT_RUN,
    Allowance,
    Check,
    GateRow,
    Scored,
    check_answered,
    check_scores,
)
from evalapp.gate.requirements import Requirement
from evalapp.gate.rules import On
from evalapp.judging.models import Pin, Run
from evalapp.judging.runs import starting
from evalapp.judging.runs.selecting import filtered
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset
from labeling.errors import InputError


@dataclass(frozen=True)
class Rows:
    dataset: Dataset
    ids: list[int]
    excluded: int = 0

    @classmethod
    def of(cls, dataset: Dataset, rag_version: str | None = None) -> "Rows":
        """Those of one RAG version. An empty name takes the rows that have none."""
        states = filtered(dataset, {"rag_version": rag_version or ""})
        if rag_version == "":
            states = states.filter(row__rag_version="")
        included = states.exclude(stage=Stage.EXCLUDED)
        versions = dict(included.values_list("pk", "row__rag_version"))
        if len(names := dict.fromkeys(versions.values())) > 1:
            listed = ", ".join(name or "'' for the rows without one" for name in names)
            raise InputError(
                f"{dataset} has several RAG versions, and a good one would hide a bad one. "
                f"Choose one with --rag-version: {listed}."
            )
        return cls(dataset, list(versions), states.count() - len(versions))


@dataclass(frozen=True)
class Decision:
    name: str
    rows: list[GateRow]
    checks: list[Check]
    stops: list[str]  # why it fails, whatever the checks say
    warnings: list[str]

    @property
    def passed(self) -> bool:
        return not self.stops and all(check.passed for check in self.checks)

    @property
    def headline(self) -> str:
        if self.passed:
            return "The gate passed."
        failed = [one for one in self.checks if not one.passed]
        # Where nothing has a score, nothing is known of the answers.
        short = [one for one in failed if not one.is_met and len(one.unscored) < len(self.rows)]
        unjudged = [one for one in failed if not one.is_judged or one not in short]
        unscored = [row for one in unjudged for row in one.unscored]
        causes = {
            "The answers fall short.": bool(short) or any(one.is_no_answer for one in unscored),
            "Rows have no usable score, which says nothing of their answers.": any(
                not one.is_no_answer for one in unscored
            ),
            "Questions of the baseline are missing.": any(one.missing for one in unjudged),
        }
        return " ".join(["The gate failed.", *self.stops, *filter(causes.get, causes)])

    @classmethod
    def without_rows(cls, name: str, warnings: Sequence[str] = ()) -> "Decision":
        return cls(name, [], [], ["There are no rows."], list(warnings))


@dataclass
class Gate:
    requirements: list[Requirement]
    allowance: Allowance = field(default_factory=Allowance)
    baseline: Rows | None = None  # in place of the requirements' own
    sets_baseline: bool = False  # where there is none, the rows at hand become it

    def check_input(self) -> None:
        if not self.requirements:
            raise InputError("A gate takes at least one --require, or --config.")
        for one in self.requirements:
            one.check_pin()
            if pin := one.pin:  # that of an imported score is known only from the rows
                one.check_direction(pin)
            has_baseline = self.baseline or self.sets_baseline or one.baseline is not None
            if one.rule.on == On.BASELINE and not has_baseline:
                raise InputError(
                    f"`{one.rule}` takes --baseline, or a file that --save has written."
                )

    def start(self, rows: Rows, concurrency: int, max_cost: float | None) -> list[Run]:
        """A stored score is reused, so running a gate again cannot turn it green."""
        started = []
        for these, wanted in ((rows, self.requirements), (self.baseline, self.against_baseline)):
            choices = [one.choice for one in wanted if one.choice]
            if these and these.ids and choices:
                plan = starting.Plan(these.dataset, these.ids, choices[0].judge, choices)
                started.append(starting.start_run(plan, concurrency=concurrency, max_cost=max_cost))
        return started

    def decide(self, rows: Rows, started: Sequence[Run]) -> Decision:
        for one in self.requirements:
            if one.choice:  # the check before a run may have found parameters that it refuses
                one.choice.judge.refresh_from_db()
            one.check_pin()
        stops = [
            f"Run {run.pk} is {run.state}. {run.reason}".strip()
            for run in started
            if run.state != Run.State.FINISHED
        ]
        scores, cautions = Scores(rows), list(self._cautions(rows))
        if not scores.rows:
            return Decision.without_rows(rows.dataset.name, self._warnings() + cautions)
        earlier = Scores(self.baseline) if self.baseline else None
        found = [self._check(one, scores, earlier) for one in self.requirements]
        return Decision(rows.dataset.name, scores.rows, found, stops, self._warnings() + cautions)

    def _warnings(self) -> list[str]:
        return list(dict.fromkeys(text for one in self.requirements for text in one.warnings))

    @property
    def against_baseline(self) -> list[Requirement]:
        return [one for one in self.requirements if one.rule.on == On.BASELINE]

    def _cautions(self, rows: Rows) -> Iterator[str]:
        if rows.excluded:
            yield f"Excluded rows, which are not held to the gate: {rows.excluded:,}."
        if not self.baseline and any(one.baseline is None for one in self.against_baseline):
            yield "There is no baseline yet: these rows only set it."

    def _check(self, one: Requirement, scores: "Scores", earlier: "Scores | None") -> Check:
        if one.rule.on == On.ANSWERED:
            return check_answered(one.rule, scores.rows)
        (pin, own), baseline = scores.of(one), one.baseline
        one.check_direction(pin, scores.dataset)
        if one.rule.on != On.BASELINE:
            return check_scores(one.rule, pin.short, own, self.allowance)
        if earlier or baseline is None:
            baseline = as_baseline(earlier.of(one)[1] if earlier else own, one.rule.direction)
        one.baseline = as_baseline(own, one.rule.direction)  # what a saved file hands on
        return check_baseline(one.rule, pin.short, own, self.allowance, baseline)


class Scores:
    def __init__(self, rows: Rows) -> None:
        self.dataset = rows.dataset
        self._whole = whole = overview(rows.dataset, only=set(rows.ids))
        self.rows = [
            _gate_row(whole, pk, answers)
            for pk, answers in zip(whole.rows, answering(whole), strict=True)
        ]

    def of(self, wanted: Requirement) -> tuple[Pin, list[Scored]]:
        fitting = [each for each in self._whole.pins if wanted.is_about(each.pin)]
        wanted.refuse_several([each.pin for each in fitting])
        of_pin = fitting[0] if fitting else None
        if (pin := of_pin.pin if of_pin else wanted.pin) is None:
            imported = ", ".join(one.pin.spec for one in self._whole.pins if one.pin.is_external)
            raise InputError(
                f"No row has a score {wanted.rule.spec}. There are: {imported or 'none'}."
            )
        results = {one.row.pk: one for one in of_pin.every_result} if of_pin else {}
        return pin, [
            Scored(row, one.outcome, one.value if one.is_usable else None)
            if (one := results.get(row.pk))
            else Scored(row, NOT_RUN, None)
            for row in self.rows
        ]


def _gate_row(whole: Overview, pk: int, answers: bool) -> GateRow:
    row, traits = whole.rows[pk], whole.traits[pk]
    tags = {one.name: one.value for one in traits.slices if one.kind == "tag"}
    return GateRow(pk, row.key, row.rag_version, traits.question, tags, answers)
