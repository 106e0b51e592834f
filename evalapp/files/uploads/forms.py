"""The forms of the upload page and of the preview page."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from django import forms
from django.http import QueryDict

from evalapp.files.columns.layout import Role
from evalapp.files.columns.mapping import FIELD_JOINER
from evalapp.files.columns.names import LABELS, RATING, parse_mapping
from evalapp.files.formats.text_file import check_encoding
from evalapp.files.imports.importing import dataset_name_for
from evalapp.files.uploads.staging import Choices
from evalapp.own_questions.in_files import question_keys
from labeling.accounts.models import User
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME, make_storable

ROLES = {
    "question": "Question",
    "contexts": "Chunks",
    "answer": "Answer",
    "reference": "Reference",
    f"contexts{FIELD_JOINER}reference": "Chunks and reference",
    RATING: "People's rating",
    "id": "Id",
    "rag_version": "RAG version",
    "conversation_id": "Conversation",
    Role.SCORE.value: "Score",
    Role.TAG.value: "Tag",
    Role.IGNORE.value: "Left out",
}


def roles_for(keys: Iterable[str]) -> dict[str, str]:
    """What a column can be in a dataset whose own questions have these keys."""
    return ROLES | {LABELS + key: f"People's answers to {key}" for key in keys}


def _validated(check: Callable[..., Any], *arguments: object) -> Any:
    """Returns what `check` returns, and turns its refusal into an error of the field."""
    try:
        return check(*arguments)
    except InputError as error:
        raise forms.ValidationError(str(error)) from error


class _DestinationForm(forms.Form):
    user: User | None = None  # The view sets it. The user must be on the dataset's team.

    dataset = forms.CharField(max_length=MAX_NAME, help_text="A new name makes a new dataset.")
    rag_version = forms.CharField(
        label="RAG version",
        max_length=MAX_NAME,
        required=False,
        help_text="For every row of the file. Leave it empty to keep the file's own.",
    )
    picked = forms.BooleanField(
        label="The labelled rows were picked by hand, so they are no random sample", required=False
    )

    def clean_dataset(self) -> Any:
        return _validated(dataset_name_for, self.user, self.cleaned_data["dataset"])

    def choices(self) -> Choices:
        choices = {name: value for name, value in self.cleaned_data.items() if name != "file"}
        return cast(Choices, choices)


class UploadForm(_DestinationForm):
    file = forms.FileField(
        help_text="CSV, TSV, xlsx, xls, ods, JSON, JSON Lines or Parquet.",
        widget=forms.FileInput({"data-suggests-name-for": "id_dataset"}),
    )
    mapping = forms.CharField(
        label="Other field names",
        required=False,
        help_text="Such as: question=prompt, rating=verdict. The preview lets you choose them.",
    )
    mask = forms.BooleanField(
        label="Mask personal data",
        required=False,
        help_text="Emails, phone, card and bank numbers, national ids and the dataset's patterns.",
    )
    field_order = ["file", "dataset", "rag_version", "mapping"]

    def clean_mapping(self) -> Any:
        pairs = filter(str.strip, self.cleaned_data["mapping"].split(","))
        return _validated(parse_mapping, pairs, question_keys(self.cleaned_data.get("dataset", "")))


class PreviewForm(_DestinationForm):
    sheet = forms.CharField(
        max_length=MAX_NAME,
        required=False,
        widget=forms.TextInput({"list": "sheets"}),
        help_text="Or one of a JSON file's lists.",
    )
    encoding = forms.CharField(
        max_length=40,
        required=False,
        widget=forms.TextInput({"list": "encodings", "placeholder": "utf-8"}),
        help_text="Excel's plain CSV is often cp1252.",
    )
    chunk_separator = forms.CharField(
        max_length=40,
        required=False,
        strip=False,
        help_text=r"Such as | or \n\n. Or none.",
    )
    skip_bad = forms.BooleanField(
        label="Store the good rows, and give me a file of the rejected ones", required=False
    )

    def clean_encoding(self) -> Any:
        name = self.cleaned_data["encoding"]
        return _validated(check_encoding, name) if name else ""

    def choices(self) -> Choices:
        """Adds the role of each column. The columns depend on the file, so they are no fields."""
        assert isinstance(self.data, QueryDict)
        pairs = zip(self.data.getlist("column"), self.data.getlist("role"), strict=False)
        # A browser sends each line break of a name as CR LF.
        offered = roles_for(question_keys(self.cleaned_data["dataset"]))
        roles = {name.replace("\r\n", "\n"): role for name, role in pairs if role in offered}
        choices = super().choices()
        choices["roles"] = make_storable(roles)
        return choices
