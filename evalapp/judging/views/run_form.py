"""The form that plans a run."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from evalapp.judging.metrics.declaration import Helper, Metric
from evalapp.judging.metrics.specs import METRICS, parse_spec, write_spec
from evalapp.judging.models import Currency, Judge
from evalapp.judging.pins import prompts
from evalapp.judging.pins.judges import chat_judges, helper_names, live_judges
from evalapp.judging.runs import starting
from evalapp.judging.runs.selecting import FILTERS, RowsLacking, rows_lacking, select_rows
from evalapp.judging.scores.used_pins import pin_in, spec_in
from evalapp.judging.views.question_offers import (
    QuestionOffer,
    first_to_ask,
    offer_questions,
    spec_in_words,
)
from labeling.annotation.leading.searching import RowFilter
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_LIMITS = ("sample", "seed", "max_cost", "concurrency")


class RunForm(forms.Form):
    judge = forms.ModelChoiceField(
        Judge.objects.none(),
        to_field_name="name",
        empty_label=None,
        help_text="The model that reads each answer.",
        error_messages={"invalid_choice": "It is not in use. Choose another."},
    )
    rows = forms.ChoiceField(choices=[("labelled", "Those with labels"), ("all", "All")])
    sample = forms.CharField(
        label="Only a sample", required=False, widget=forms.TextInput({"placeholder": "50, or 10%"})
    )
    seed = forms.IntegerField(label="Its seed", initial=0, required=False)
    concurrency = forms.IntegerField(
        label="Rows at a time",
        min_value=1,
        max_value=starting.MAX_CONCURRENCY,
        initial=starting.CONCURRENCY,
    )
    max_cost = forms.FloatField(label="Spending cap", min_value=0, required=False)
    gold = forms.BooleanField(
        label="Gold run: also give the labelled claims to the verdict step", required=False
    )
    fresh = forms.BooleanField(
        label="Ask again where a stored score could be reused", required=False
    )

    def __init__(self, dataset: Dataset, posted: QueryDict, query: QueryDict) -> None:
        has_oracles = RowState.objects.of(dataset).exclude(oracles={}).exists()
        judges = live_judges()
        initial = {"rows": "labelled" if has_oracles else "all", **query.dict()}
        linked_judge = query.get("judge", "")
        is_usable = linked_judge in {judge.name for judge in judges}
        if not is_usable:
            initial["judge"] = _usual_judge(dataset, judges).name
        super().__init__(posted or None, initial=initial)
        self.unusable_judge = "" if is_usable or posted else linked_judge
        self.dataset = dataset
        self.submitted = posted or query  # a link can fill the form in
        self.row_filter = RowFilter(dataset, self.submitted)
        self.chosen_specs = [_spec_of(dataset, word) for word in self.submitted.getlist("metric")]
        self.named_questions = self.submitted.getlist("question")
        # On a page that has just opened, a question is ticked unless the link chose something.
        self.picks_a_question = not (posted or self.chosen_specs or self.named_questions)
        fields: dict[str, Any] = self.fields
        fields["judge"].queryset = judges
        if currency := Currency.current():
            fields["max_cost"].label = f"Spending cap in {currency}"

    def as_if_sent(self) -> "RunForm":
        """The form that would come back if this one were sent unchanged."""
        values = self.submitted.copy()
        for field in self:
            if field.value() is not None:
                values[field.name] = str(field.value())
        sent = RunForm(self.dataset, values, QueryDict())
        sent.picks_a_question = self.picks_a_question
        return sent

    def offers(self) -> list["Offer"]:
        return [Offer(self, metric) for metric in METRICS.values()]

    def linked_specs(self) -> list[tuple[str, str]]:
        """The chosen specs that stand with the questions, each with its words."""
        specs = dict.fromkeys(spec for spec in self.chosen_specs if not self.is_under_more(spec))
        return [(spec, spec_in_words(spec)) for spec in specs]

    def is_under_more(self, spec: str) -> bool:
        """A metric from a link stands with the questions, unless its options have to be seen."""
        if spec not in METRICS:
            return False
        if self.is_bound or Offer(self, METRICS[spec]).typed_options:
            return True
        try:
            parse_spec(spec)
        except InputError:  # GEval needs its criteria.
            return True
        return False

    def limits(self) -> list[forms.BoundField]:
        return [self[name] for name in _LIMITS]

    def uses_more(self) -> bool:
        """Whether anything that the page folds away is set or wrong, and so has to be seen."""
        return (
            any(map(self.is_under_more, self.chosen_specs))
            or any(self.submitted.get(name) for name in ("sample", "max_cost", "gold", "fresh"))
            or any(field.errors for field in self.limits())
            or self.row_filter.has_changed()
        )

    @cached_property
    def plan_without_metrics(self) -> starting.Plan:
        cleaned = self.cleaned_data
        row_ids = select_rows(
            self.dataset,
            labelled=cleaned["rows"] == "labelled",
            filters={name: self.data.get(name, "") for name in FILTERS},
            sample=cleaned["sample"],
            seed=cleaned["seed"] or 0,
        )
        return starting.Plan(
            self.dataset, row_ids, cleaned["judge"], [], cleaned["gold"], cleaned["fresh"]
        )

    @cached_property
    def lacking(self) -> RowsLacking:
        return rows_lacking(self.dataset)

    @cached_property
    def question_offers(self) -> list[QuestionOffer]:
        return offer_questions(self.plan_without_metrics, self.lacking)

    @property
    def asked_questions(self) -> list[str]:
        return first_to_ask(self.question_offers) if self.picks_a_question else self.named_questions

    def plan(self) -> starting.Plan:
        specs = self._specs_of_questions() + [
            Offer(self, METRICS[spec]).spec if spec in METRICS else spec
            for spec in self.chosen_specs
        ]
        if not specs:
            raise InputError("Tick a question, or a metric under More.")
        bare = self.plan_without_metrics
        return starting.plan(
            self.dataset, bare.row_ids, bare.judge, specs, gold=bare.gold, fresh=bare.fresh
        )

    def _specs_of_questions(self) -> list[str]:
        asked = self.asked_questions
        specs = []
        for offer in self.question_offers:
            if offer.question.key not in asked:
                continue
            if offer.obstacle:
                raise InputError(f"Untick “{offer.question.text}” {offer.obstacle}")
            specs += offer.specs
        return specs


def _spec_of(dataset: Dataset, word: str) -> str:
    """A link names a pin by its id if its spec is long. Any other word is left for the run."""
    if "." not in word:
        with suppress(InputError):
            return spec_in(dataset, pin_in(dataset, word))
    return word


def _usual_judge(dataset: Dataset, judges: QuerySet[Judge]) -> Judge:
    """The language model that last worked on this dataset, or else the first judge."""
    runs = dataset.runs.filter(judge__in=chat_judges()).select_related("judge")
    latest = runs.order_by("-pk").first()
    return latest.judge if latest else judges[0]


@dataclass(frozen=True)
class Option:
    name: str
    key: str  # in the form
    value: str  # empty for the default
    default: str
    choices: list[str] | None  # besides the default; None for a text field


@dataclass(frozen=True)
class Offer:
    """A metric's checkbox, and a field for each of its options."""

    form: RunForm
    metric: Metric

    @property
    def is_chosen(self) -> bool:
        spec = self.metric.spec
        return spec in self.form.chosen_specs and self.form.is_under_more(spec)

    @property
    def spec(self) -> str:
        return write_spec(self.metric, self.typed_options)

    @property
    def typed_options(self) -> dict[str, str]:
        names = self.metric.options.model_fields
        typed = {name: self.form.submitted.get(self._key(name), "").strip() for name in names}
        return {name: value.replace("\r\n", "\n") for name, value in typed.items() if value}

    @property
    def options(self) -> list[Option]:
        options = []
        for name, field in self.metric.options.model_fields.items():
            if name == "weights":  # Nobody types these. An alignment offers to run its own.
                continue
            default = _as_text(field.default)
            choices = self._choices(name, field.annotation)
            if choices is not None:
                choices = [choice for choice in choices if choice != default]
            value = self.typed_options.get(name, "")
            options.append(Option(name, self._key(name), value, default, choices))
        return options

    def _key(self, name: str) -> str:
        return f"{self.metric.spec}:{name}"

    def _choices(self, name: str, kind: Any) -> list[str] | None:
        if name in tuple(Helper):
            return helper_names(Helper(name))
        if name == "prompts":
            versions = prompts.versions(self.form.dataset, self.metric)
            return [str(saved.version) for saved in versions]
        if kind is bool:
            return ["true", "false"]
        return [word for word in get_args(kind) if isinstance(word, str)] or None


def _as_text(default: Any) -> str:
    if isinstance(default, list):
        return "|".join(default)
    return str(default).lower() if isinstance(default, bool) or default is None else str(default)
