"""The forms that add and edit a question. `changing` checks what they are given."""

from django import forms

from labeling.oracle.own_questions import (
    MAX_GUIDELINES,
    MAX_KEY,
    MAX_QUESTION_TEXT,
    Per,
    Scale,
    YesNo,
)


class _VersionForm(forms.Form):
    text = forms.CharField(
        label="Question",
        max_length=MAX_QUESTION_TEXT,
        widget=forms.TextInput({"class": "wide", "dir": "auto"}),
        help_text="Such as: Is every citation right?",
    )
    guidelines = forms.CharField(
        required=False,
        max_length=MAX_GUIDELINES,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="How to decide the hard cases. Annotators read it beside the question.",
    )
    per = forms.ChoiceField(
        label="Ask it of", choices={per.value: f"Each {per}" for per in Per}, initial=Per.ROW
    )
    scale = forms.ChoiceField(
        label="Answers",
        choices={Scale.YES_NO.value: "Yes or no", Scale.ONE_TO_FIVE.value: "1 to 5, and 5 is best"},
    )
    good = forms.ChoiceField(
        label="Of yes and no, the good answer is",
        choices={answer.value: answer.capitalize() for answer in YesNo},
    )

    def clean(self) -> None:
        # The page shows the field `good` for either scale, but it says nothing about marks.
        if self.cleaned_data.get("scale") == Scale.ONE_TO_FIVE:
            self.cleaned_data["good"] = YesNo.YES


class AddForm(_VersionForm):
    key = forms.CharField(
        max_length=MAX_KEY,
        widget=forms.TextInput({"autocapitalize": "none"}),
        help_text="Its lasting name in files and commands, such as citations_right.",
    )
    field_order = ["text", "key"]


class EditForm(_VersionForm):
    same_meaning = forms.BooleanField(
        label="I only mended the words. The meaning is the same, so keep the labels",
        required=False,
        help_text="Otherwise the edit makes a new version, and every row is asked again.",
    )
    seen_version = forms.IntegerField(widget=forms.HiddenInput)
