"""Checks, saves and removes a dataset's sampling rule, for both its page and its command."""

from contextlib import suppress
from typing import Any

from django import forms
from django.db import transaction

from evalapp.filters import price
from evalapp.judging.metrics.specs import METRICS, parse_spec
from evalapp.judging.models import Judge, Pin, Score
from evalapp.judging.pins.drafted_judge import draft_judge, spec_in_brief
from evalapp.judging.pins.judges import live_judges
from evalapp.judging.scores.used_pins import spec_in
from evalapp.production.models import DailyRun, SamplingRule, Trace
from evalapp.production.sampling.daily_runs import apply_cap, choices_of
from evalapp.production.sampling.drawing import queue_as_drawn, score_drawn
from labeling.annotation.labelling.queue import end_holding
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError

MAX_MINIMUM = 100_000  # the most that `per_type` and `per_version` may be


def rule_of(dataset: Dataset) -> SamplingRule | None:
    return SamplingRule.objects.filter(dataset=dataset).first()


def remove_rule(dataset: Dataset) -> None:
    dataset.require_open()
    deleted, _ = SamplingRule.objects.filter(dataset=dataset).delete()
    if deleted:
        record(Kind.SETTING, "Removed the sampling rule.", dataset)
    # These follow even without a rule, which finishes a removal that was cut short.
    Trace.objects.filter(dataset=dataset, awaits_run=True).update(awaits_run=False)
    end_holding(dataset.pk)


class PercentField(forms.FloatField):
    """Typed from 0 to 100, and kept as a share."""

    def clean(self, value: Any) -> float:
        return round(float(super().clean(value)) / 100, 12)


class SpecsField(forms.MultipleChoiceField):
    def valid_value(self, value: Any) -> bool:
        return True  # A spec need not be among those offered. `RuleForm.clean` checks it.


class RuleForm(forms.ModelForm[SamplingRule]):
    rate = PercentField(label="Score this percentage of the traces", min_value=0.001, max_value=100)
    per_type = forms.IntegerField(
        label="And each day the first so many of each question type",
        min_value=0,
        max_value=MAX_MINIMUM,
    )
    per_version = forms.IntegerField(
        label="And the first so many of each new RAG version", min_value=0, max_value=MAX_MINIMUM
    )
    label_share = PercentField(
        label="Send this percentage of the rate's sample on to the annotators",
        help_text="The other rows stay out of their queue.",
        min_value=0,
        max_value=100,
    )
    judge = forms.ModelChoiceField(
        Judge.objects.none(), to_field_name="name", required=False, empty_label="None"
    )
    specs = SpecsField(label="Metrics", required=False, widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = SamplingRule
        fields = "rate per_type type_tag per_version label_share judge daily_cap specs".split()  # noqa: SIM905
        labels = {
            "type_tag": "The tag that holds the question type",
            "daily_cap": "Daily spending cap",
        }
        help_texts = {
            "type_tag": "Tags come from a trace's metadata. Traces without it are a type too.",
            "daily_cap": "In the currency of the judge's prices. The day's run pauses there.",
        }

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        rule = rule_of(dataset) or SamplingRule(dataset=dataset)
        shares = {name: f"{100 * getattr(rule, name):g}" for name in ("rate", "label_share")}
        initial = {"judge": rule.judge and rule.judge.name, **shares}
        super().__init__(data, instance=rule, initial=initial)
        fields: dict[str, Any] = self.fields
        fields["judge"].queryset = live_judges()
        fields["specs"].choices = _spec_choices(dataset, rule.specs)

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            try:
                choices_of(SamplingRule(dataset=self.instance.dataset, **self.cleaned_data))
            except InputError as error:
                raise forms.ValidationError(str(error)) from error

    def save(self, commit: bool = True) -> SamplingRule:
        self.instance.dataset.require_open()
        is_new = rule_of(self.instance.dataset) is None
        # Whoever saves the rule asks for it to work, whatever has held it up.
        self.instance.problem = ""
        self.instance.retried_with = ""
        self.instance.is_paused = False
        with transaction.atomic():
            rule = super().save()
            apply_cap(rule)
            cap = "no daily cap"
            if rule.daily_cap is not None:
                cap = f"a daily cap of {price(rule.daily_cap)}"
            message = f"Saved the sampling rule, with a rate of {100 * rule.rate:g}% and {cap}."
            record(Kind.SETTING, message, rule.dataset)
            has_never_scored = (
                rule.specs and not DailyRun.objects.filter(run__dataset=rule.pk).exists()
            )
        if is_new:
            queue_as_drawn(rule.pk)
        if has_never_scored:
            score_drawn(rule.pk)
        return rule


def _spec_choices(dataset: Dataset, chosen: list[str]) -> list[tuple[str, str]]:
    """The specs to choose from. Those that have been run here come first, with their options."""
    pins = Pin.objects.filter(pk__in=Score.objects.filter(dataset=dataset).values("pin"))
    used = [spec_in(dataset, pin) for pin in pins.order_by("pk") if not pin.is_external]
    catalogue = dataset.catalogue
    asked = [question for question in catalogue.questions.values() if not question.retired]
    drafted = [draft_judge(catalogue, question).spec for question in asked]
    offered = []
    for spec in dict.fromkeys([*chosen, *used, *drafted, *METRICS]):
        with suppress(InputError):  # such as GEval, which has no default criteria
            metric, options = parse_spec(spec)
            needs_reference = "reference" in metric.fields(options)
            note = ", once a row is given a reference" if needs_reference else ""
            offered.append((spec, spec_in_brief(spec) + note))
    return offered
