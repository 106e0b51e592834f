"""The page that previews a filled labelling sheet, and then stores it."""

from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from pydantic import TypeAdapter, ValidationError

from evalapp.files.apart import call_apart
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.labelling_sheet.applying import preview_sheet, store_sheet
from evalapp.files.labelling_sheet.reading import FilledLine, read_sheet
from evalapp.files.labelling_sheet.subjects import tag_of
from labeling.accounts.access import SignedInRequest
from labeling.annotation.labels.evidence import check_verdict
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.steps import STEPS, Step
from labeling.text.storable import MAX_NAME

_MAX_LISTED = 200
_LINES = TypeAdapter(list[FilledLine])


class SheetForm(forms.Form):
    file = forms.FileField(label="The filled sheet", required=False, help_text="As .xlsx or CSV.")
    annotator = forms.CharField(
        label="Whose labels are they?",
        max_length=MAX_NAME,
        help_text="A name. It takes no account.",
    )
    encoding = forms.CharField(initial=UTF_8, required=False, help_text="Only of a CSV.")
    picked = forms.BooleanField(
        label="These rows were picked by hand or by a filter, so they are no sample", required=False
    )
    # The preview puts the lines that it has read here. A post that has them stores the sheet.
    lines = forms.CharField(required=False, widget=forms.HiddenInput)
    file_name = forms.CharField(required=False, max_length=255, widget=forms.HiddenInput)

    def filled_lines(self) -> list[FilledLine]:
        """The lines that the preview has sent back, or else those of the uploaded file."""
        if previewed := self.cleaned_data["lines"]:
            try:
                lines = _LINES.validate_json(previewed)
            except ValidationError as error:
                raise InputError("The preview is damaged. Choose the file again.") from error
            for line in lines:
                if line.verdict and not tag_of(line.key):
                    check_verdict(STEPS[Step.SUPPORT], line.verdict)
            return lines
        file = self.cleaned_data["file"]
        if not file:
            raise InputError("Choose the file.")
        encoding = self.cleaned_data["encoding"] or UTF_8
        return call_apart(read_sheet, Path(file.temporary_file_path()), file.name, encoding)


def import_labels(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = SheetForm(request.POST or None, request.FILES or None)
    context: dict[str, object] = {"dataset": dataset, "form": form}
    if form.is_valid():
        try:
            if form.cleaned_data["lines"]:
                return _store(request, dataset, form)
            context |= _preview_context(dataset, form)
        except InputError as error:
            form.add_error(None, f"{error} Nothing was stored.")
    return render(request, "files/import_labels.html", context)


def _store(request: SignedInRequest, dataset: Dataset, form: SheetForm) -> HttpResponse:
    changes = store_sheet(
        dataset,
        annotator=form.cleaned_data["annotator"],
        lines=form.filled_lines(),
        file_name=form.cleaned_data["file_name"] or "A labelling sheet",
        picked=form.cleaned_data["picked"],
        author=request.user.username,
    )
    messages.success(request, str(changes))
    return redirect("rows", dataset.pk)


def _preview_context(dataset: Dataset, form: SheetForm) -> dict[str, object]:
    lines, picked = form.filled_lines(), form.cleaned_data["picked"]
    changes = preview_sheet(dataset, form.cleaned_data["annotator"], lines, picked=picked)
    return {
        "changes": changes,
        "listed": sorted(changes.labels, key=lambda change: change.was is None)[:_MAX_LISTED],
        "picked": picked,
        "file_name": form.cleaned_data["file"].name,
        "lines": _LINES.dump_json(lines, exclude_defaults=True).decode(),
    }
