"""The form that plans a run."""

from dataclasses import dataclass
from typing import Any, get_args

from django import forms
from django.http import QueryDict

from evalapp.judging.metrics.declaration import Helper, Metric
from evalapp.judging.metrics.specs import METRICS, write_spec
from evalapp.judging.models import Judge
from evalapp.judging.pins import prompts
from evalapp.judging.pins.judges import helper_names, live_judges
from evalapp.judging.runs import starting
from evalapp.judging.runs.selecting import FILTERS, select_rows
from labeling.annotation.leading.searching import RowFilter
from labeling.annotation.models import RowState
from labeling.datasets.models import Dataset

USUAL = ("ragas.faithfulness", "deepeval.faithfulness")
PENALIZED = "deepeval.faithfulness:penalize_ambiguous_claims=true"


class RunForm(forms.Form):
    judge = forms.ModelChoiceField(Judge.objects.none(), to_field_name="name", empty_label=None)
    rows = forms.ChoiceField(choices=[("labelled", "With an oracle"), ("all", "All")])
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
        initial = {"rows": "labelled" if has_oracles else "all", **query.dict()}
        super().__init__(posted or None, initial=initial)
        self.dataset = dataset
        self.submitted = posted or query  # a link can fill the form in
        self.row_filter = RowFilter(dataset, self.submitted)
        self.chosen_specs = self.submitted.getlist("metric") or ([] if posted else list(USUAL))
        fields: dict[str, Any] = self.fields
        fields["judge"].queryset = live_judges()

    def offers(self) -> list["Offer"]:
        return [Offer(self, metric) for metric in METRICS.values()]

    def extra_specs(self) -> list[str]:
        """The specs that get a checkbox of their own with fixed options, as from a link."""
        specs = (PENALIZED, *self.chosen_specs)
        return list(dict.fromkeys(spec for spec in specs if spec not in METRICS))

    def plan(self) -> starting.Plan:
        cleaned = self.cleaned_data
        row_ids = select_rows(
            self.dataset,
            labelled=cleaned["rows"] == "labelled",
            filters={name: self.data.get(name, "") for name in FILTERS},
            sample=cleaned["sample"],
            seed=cleaned["seed"] or 0,
        )
        specs = [
            Offer(self, METRICS[spec]).spec if spec in METRICS else spec
            for spec in self.chosen_specs
        ]
        return starting.plan(
            self.dataset,
            row_ids,
            cleaned["judge"],
            specs,
            gold=cleaned["gold"],
            fresh=cleaned["fresh"],
        )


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
        return self.metric.spec in self.form.chosen_specs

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
