"""The filters of the rows page."""

import re
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from labeling.annotation.models import Label, RowState, Stage, Turn
from labeling.datasets.models import Dataset
from labeling.oracle.steps import Verdict

_TURNS = Turn.objects.filter(row=OuterRef("pk"))
_NOTED_LABELS = Label.objects.filter(row=OuterRef("pk"), is_decision=False).exclude(note="")
_MARKED = {
    "check": ("Check rows", Q(is_check=True)),
    "first": ("Put first", Q(priority__gt=0)),
    "assigned": ("Assigned", Q(Exists(_TURNS.filter(assigned=True)))),
    "skipped": ("Skipped", Q(Exists(_TURNS.filter(state=Turn.State.SKIPPED)))),
    "noted": ("With a note", Q(Exists(_TURNS.exclude(note=""))) | Q(Exists(_NOTED_LABELS))),
}


class RowFilter(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    state = forms.ChoiceField(
        required=False,
        choices=[("", "Any"), *Stage.choices, *((key, one[0]) for key, one in _MARKED.items())],
    )
    verdict = forms.ChoiceField(
        required=False,
        choices=[("", "Any")]
        + [(v.value, v.replace("_", " ").capitalize()) for v in Verdict if v != Verdict.UNSURE],
    )
    tag = forms.CharField(
        required=False, max_length=400, widget=forms.TextInput({"placeholder": "name=value"})
    )
    rag_version = forms.ChoiceField(label="RAG version", required=False)
    annotator = forms.CharField(required=False, max_length=200)

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        self.dataset = dataset
        fields: dict[str, Any] = self.fields
        fields["rag_version"].choices = [("", "Any"), *((v, v) for v in dataset.rag_versions())]

    def states(self) -> QuerySet[RowState]:
        states = RowState.objects.of(self.dataset).order_by("pk")
        if not self.is_valid():  # a filter that cannot be read must not select everything
            return states.none()
        asked = self.cleaned_data
        if state := asked["state"]:
            states = states.filter(_MARKED[state][1] if state in _MARKED else Q(stage=state))
        if asked["rag_version"]:
            states = states.filter(row__rag_version=asked["rag_version"])
        if asked["verdict"]:
            states = states.filter(verdicts__icontains=f'"{asked["verdict"]}"')
            if state != Stage.EXCLUDED:  # their verdicts do not count, unless they are asked for
                states = states.filter(exclusion="")
        if name := asked["annotator"]:
            labels = Label.objects.filter(row=OuterRef("pk"), annotator__iexact=name)
            theirs = Q(assigned=True) | Q(state=Turn.State.SKIPPED)
            turns = _TURNS.filter(theirs, user__username__iexact=name)
            states = states.filter(Exists(labels) | Exists(turns))
        if asked["tag"]:
            states = _tagged(states, *(part.strip() for part in asked["tag"].partition("=")))
        if text := asked["q"]:
            # SQLite's LIKE ignores the case of ASCII letters only.
            lookup, pattern = ("icontains", text) if text.isascii() else ("iregex", re.escape(text))
            fields = ("key", "question", "answer", "reference")
            found = [Q(**{f"row__{field}__{lookup}": pattern}) for field in fields]
            states = states.filter(Q(*found, _connector=Q.OR))
        return states


def _tagged(states: Any, name: str, equals: str, value: str) -> Any:
    states = states.filter(row__tags__has_key=name)
    if not equals:
        return states
    if name.lstrip("-").isdecimal():  # Django would take such a name for an index into a list
        tags = states.values_list("pk", "row__tags")
        return states.filter(pk__in=[pk for pk, found in tags if found[name] == value])
    tag = Cast(KeyTextTransform(name, "row__tags"), TextField())
    return states.alias(tag=tag).filter(tag=value)
