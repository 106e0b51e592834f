"""The forms of a lead's pages."""

from typing import Any

from django import forms

from labeling.accounts.models import User
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.leading.actions import apply_settings
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.kinds import read_kinds
from labeling.oracle.steps import STEPS, Part, Step
from labeling.text.storable import MAX_TEXT


def cleaned_or_refuse(form: forms.BaseForm) -> dict[str, Any]:
    """Returns the cleaned data, or raises the form's first error as an InputError."""
    for name, errors in form.errors.items():
        if name in form.fields:
            raise InputError(f"{form[name].label}: {errors[0]}").at(name)
        raise InputError(errors[0])
    return form.cleaned_data


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        id_field = forms.IntegerField(min_value=0, max_value=2**62)
        return [id_field.clean(text) for text in value or ()]


class ActionForm(forms.Form):
    ACTIONS = {
        "assign": "Assign",
        "unassign": "Take assignments back",
        "first": "Put first in the queue",
        "in_turn": "Put back in turn",
        "exclude": "Exclude",
        "include": "Include again",
        "reference": "Correct the reference",
        "unflag": "Clear the flag",
        "check": "Confirm as check rows",
        "uncheck": "Stop using as check rows",
        "practise": "Use as practice",
        "unpractise": "Stop using as practice",
        "label_again": "Label again with the results of tools",
    }
    action = forms.ChoiceField(choices=ACTIONS)
    member = forms.ModelChoiceField(
        User.objects.none(), label="To", required=False, empty_label=None
    )
    text = forms.CharField(label="Reason or reference", required=False, max_length=MAX_TEXT)
    rows = Ids(required=False)
    everything = forms.BooleanField(required=False)
    on_row_page = forms.BooleanField(required=False)

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        fields: dict[str, Any] = self.fields
        fields["member"].queryset = dataset.members.order_by("username")
        # The page offers this action only beside the rows that it applies to.
        offered = [choice for choice in self.ACTIONS.items() if choice[0] != "label_again"]
        fields["action"].widget.choices = offered

    def clean(self) -> None:
        filled = self.cleaned_data
        filled["text"] = filled.get("text", "").replace("\r\n", "\n")
        if filled.get("action") == "assign" and not filled.get("member"):
            raise forms.ValidationError("Choose a member to assign the rows to.")
        if filled.get("action") == "reference" and not filled["text"]:
            raise forms.ValidationError("Give the reference.")


class RevisionForm(forms.Form):
    part = forms.ChoiceField(choices={part.value: part.value for part in Part})
    claims = forms.CharField(max_length=MAX_TEXT)
    reason = forms.CharField(required=False, max_length=10_000)


class EvidenceForm(forms.Form):
    evidence = forms.RegexField(r"^\d{1,9},\d{1,9},\d{1,9},(suggested|selected)$", required=False)

    def clean_evidence(self) -> Evidence | None:
        text = self.cleaned_data["evidence"]
        if not text:
            return None
        keys = ("chunk", "start", "end", "origin")
        return Evidence.model_validate(dict(zip(keys, text.split(","), strict=True)))


class DecisionForm(EvidenceForm):
    step = forms.CharField()
    claim = forms.IntegerField(required=False)
    chunk = forms.IntegerField(required=False)
    verdict = forms.CharField()
    reason = forms.CharField(max_length=10_000, required=False)
    at = forms.IntegerField(required=False, min_value=1)  # the place on the disputes page
    kinds = forms.CharField(label="Kinds of error", required=False)
    # A lead who has come only to name a kind brings the query of the list to go back to.
    naming = forms.CharField(required=False)

    def clean_kinds(self) -> list[str]:
        try:
            return read_kinds([self.cleaned_data["kinds"]])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class SettingsForm(forms.ModelForm[Dataset]):
    extra_steps = forms.MultipleChoiceField(
        label="Also ask, each as a step of its own",
        choices={step.value: STEPS[step].prompt for step in Step if step != Step.SUPPORT},
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    class Meta:
        model = Dataset
        fields = [
            "guidelines",
            "labels_per_row",
            "overlap_percent",
            "check_percent",
            "extra_steps",
            "assisted",
            "model_labelled",
        ]
        labels = {
            "labels_per_row": "Labels a row needs",
            "overlap_percent": "On this share of the rows, in percent",
            "check_percent": "Check rows in each person's queue, in percent",
            "assisted": "Assisted labelling: show annotators the verdicts that a judge drafted",
            "model_labelled": "Model-labelled: a model's labels count towards the oracle",
        }
        help_texts = {
            "guidelines": "Plain text. Annotators open it beside the row.",
            "overlap_percent": "The others need one, as do rows that were imported with labels.",
            "check_percent": "Choose them on the Rows page.",
            "assisted": "Every label made that way is marked.",
            "model_labelled": "Every page and export then says so.",
        }

    def __init__(self, data: Any, instance: Dataset) -> None:
        super().__init__(data, instance=instance)
        # The page sends back what it showed, so that saving it undoes no other lead's change.
        for field in self.fields.values():
            field.show_hidden_initial = data is None or "initial-labels_per_row" in data

    def apply(self) -> None:
        changed = [name for name in self.changed_data if self._differs_from_stored(name)]
        if changed:
            apply_settings(self.instance, changed)

    def _differs_from_stored(self, name: str) -> bool:
        return self.fields[name].has_changed(self.initial[name], self[name].data)
