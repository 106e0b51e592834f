"""The filters of the rows page."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from labeling.annotation.labels.counting import counting_labels
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.leading.notes import HAS_NOTE, find_notes
from labeling.annotation.leading.renaming import list_kinds
from labeling.annotation.models import Label, Origin, RowState, RowStateQuerySet, Stage, Turn
from labeling.datasets.models import Dataset
from labeling.oracle.steps import STEPS, Step

_TURNS = Turn.objects.filter(row=OuterRef("pk"))
_MARKED = {
    "check": ("Check rows", Q(is_check=True)),
    "practice": ("Practice rows", Q(is_practice=True)),
    "first": ("Put first", Q(priority__gt=0)),
    "assigned": ("Assigned", Q(Exists(_TURNS.filter(assigned=True)))),
    "skipped": ("Skipped", Q(Exists(_TURNS.filter(state=Turn.State.SKIPPED)))),
    "chunks_only": ("Labelled without tools' results", Q(row__chunks_only=True)),
    "noted": ("With a note", HAS_NOTE),
}
_VERDICT_CHOICES = STEPS[Step.SUPPORT].sure_verdicts.items()


def _state_choices(dataset: Dataset, step_by_filter: Mapping[str, str]) -> list[tuple[str, str]]:
    marked = [(key, title) for key, (title, _) in _MARKED.items()]
    specs = dataset.catalogue.steps
    labelled = [(key, f"Has labels: {specs[step].title}") for key, step in step_by_filter.items()]
    return [("", "Any"), *Stage.choices, *marked, *labelled]


def _step_by_filter(dataset: Dataset) -> dict[str, str]:
    """A question's key stands for its present version, and `KEY@1` for the first."""
    catalogue = dataset.catalogue
    names = [*map(catalogue.name_to_type, catalogue.steps), *catalogue.questions]
    return {f"has_{name}_labels": catalogue.step_named(name) for name in names}


class RowFilter(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)  # as in the URL: ?q=
    state = forms.ChoiceField(required=False)
    verdict = forms.ChoiceField(required=False, choices=[("", "Any"), *_VERDICT_CHOICES])
    tag = forms.CharField(
        required=False, max_length=400, widget=forms.TextInput({"placeholder": "name=value"})
    )
    rag_version = forms.ChoiceField(label="RAG version", required=False)
    annotator = forms.CharField(required=False, max_length=200)
    note = forms.CharField(label="In a note", required=False, max_length=200)
    kind = forms.CharField(label="Kind of error", required=False, max_length=200)

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        self.dataset = dataset
        fields: dict[str, Any] = self.fields
        versions = [(version, version) for version in dataset.rag_versions()]
        fields["rag_version"].choices = [("", "Any"), *versions]
        self._step_of_filter = _step_by_filter(dataset)
        fields["state"].choices = _state_choices(dataset, self._step_of_filter)
        filter_by_step = {step: name for name, step in self._step_of_filter.items()}
        chosen = self.data.get("state")
        if chosen in self._step_of_filter:
            filter_by_step[self._step_of_filter[chosen]] = chosen
        offered = {
            name: step
            for step, name in filter_by_step.items()
            if step in dataset.catalogue.asked_steps or name == chosen
        }
        hidden = [] if chosen == "chunks_only" else ["chunks_only"]
        choices = _state_choices(dataset, offered)
        fields["state"].widget.choices = [choice for choice in choices if choice[0] not in hidden]
        fields["kind"].widget = forms.Select()
        fields["kind"].widget.choices = self._kind_choices

    def _kind_choices(self) -> list[tuple[str, str]]:
        """Only a page that shows the menu calls this. A link may name a kind that it lacks."""
        names = [*(kind.name for kind in list_kinds(self.dataset)), self.data.get("kind")]
        return [("", "Any"), *((name, name) for name in dict.fromkeys(names) if name)]

    def states(self) -> QuerySet[RowState]:
        states = RowState.objects.of(self.dataset).order_by("pk")
        if not self.is_valid():  # a filter that cannot be read must not select everything
            return states.none()
        asked = self.cleaned_data
        state = asked["state"]
        name = asked["annotator"]
        if state in self._step_of_filter:
            labelled = _has_labels(self.dataset, self._step_of_filter[state], name)
            states = states.filter(labelled, exclusion="")
        elif state in _MARKED:
            _, condition = _MARKED[state]
            states = states.filter(condition)
        elif state:
            states = states.filter(stage=state)
        if asked["rag_version"]:
            states = states.filter(row__rag_version=asked["rag_version"])
        if asked["verdict"]:
            states = states.filter(verdicts__icontains=f'"{asked["verdict"]}"')
            if state != Stage.EXCLUDED:  # their verdicts do not count, unless they are asked for
                states = states.filter(exclusion="")
        if name and state not in self._step_of_filter:
            labels = Label.objects.filter(row=OuterRef("pk"), annotator__iexact=name)
            theirs = Q(assigned=True) | Q(state=Turn.State.SKIPPED)
            turns = _TURNS.filter(theirs, user__username__iexact=name)
            states = states.filter(Exists(labels) | Exists(turns))
        if asked["tag"]:
            states = _filter_by_tag(states, asked["tag"])
        if asked["note"]:
            notes = find_notes(self.dataset, asked["note"])
            states = states.filter(pk__in={note.row_id for note in notes})
        if asked["kind"]:
            states = _filter_by_kind(states, KindNames(self.dataset), asked["kind"])
        if asked["q"]:
            states = states.filter(_holds_text(asked["q"]))
        return states


def _holds_text(text: str) -> Q:
    # SQLite's LIKE ignores the case of ASCII letters only.
    lookup, pattern = ("icontains", text) if text.isascii() else ("iregex", re.escape(text))
    condition = Q()
    for field in ("key", "question", "answer", "reference"):
        condition |= Q((f"row__{field}__{lookup}", pattern))
    return condition


def count_rows_with_labels(dataset: Dataset, step: str) -> int:
    """How many rows the filter "Has labels" finds for the step."""
    states = RowState.objects.of(dataset)
    return states.filter(_has_labels(dataset, step, annotator=""), exclusion="").count()


def _has_labels(dataset: Dataset, step: str, annotator: str) -> Exists:
    """Counts labels as the Agreement page does, without decisions and carried copies."""
    labels = counting_labels(dataset, step).filter(row=OuterRef("pk"), is_decision=False)
    if annotator:
        labels = labels.filter(annotator=annotator)
    return Exists(labels.exclude(origin=Origin.CARRIED))


def _filter_by_kind(states: RowStateQuerySet, names: KindNames, kind: str) -> RowStateQuerySet:
    wanted = names.key(kind)
    row_ids = [
        pk
        for pk, by_step in states.filter(exclusion="").exclude(kinds={}).values_list("pk", "kinds")
        if any(names.key(name) == wanted for of_step in by_step.values() for name in of_step)
    ]
    return states.filter(pk__in=row_ids)


def _filter_by_tag(states: RowStateQuerySet, wanted: str) -> RowStateQuerySet:
    """`wanted` is a tag's name, or `name=value`."""
    name, equals, value = (part.strip() for part in wanted.partition("="))
    states = states.filter(row__tags__has_key=name)
    if not equals:
        return states
    if name.lstrip("-").isdecimal():  # Django would take such a name for an index into a list
        tags_of_rows = states.values_list("pk", "row__tags")
        return states.filter(pk__in=[pk for pk, tags in tags_of_rows if tags[name] == value])
    tag = Cast(KeyTextTransform(name, "row__tags"), TextField())
    return states.alias(tag=tag).filter(tag=value)
