from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from pydantic import TypeAdapter, ValidationError

from evalapp.files.apart import call_apart
from evalapp.files.formats.text_file import UTF_8
from evalapp.files.labelling_sheet.applying import preview_sheet, store_sheet
from evalapp.files.labelling_sheet.reading import Filled, read
from labeling.accounts.access import SignedInRequest
from labeling.annotation.labels.evidence import check_verdict
from labeling.datasets.access import as_lead
from labeling.errors import InputError
from labeling.oracle.steps import Step
from labeling.text.storable import MAX_NAME

SHOWN = 200
_LINES = TypeAdapter(list[Filled])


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
    # What the preview has read. With it, the form stores.
    lines = forms.CharField(required=False, widget=forms.HiddenInput)
    file_name = forms.CharField(required=False, max_length=255, widget=forms.HiddenInput)

    def filled(self) -> list[Filled]:
        file, given = self.cleaned_data["file"], self.cleaned_data
        if given["lines"]:
            try:
                lines = _LINES.validate_json(given["lines"])
            except ValidationError as error:
                raise InputError("The preview is damaged. Choose the file again.") from error
            for line in lines:
                if line.verdict:
                    check_verdict(Step.SUPPORT, line.verdict)
            return lines
        if not file:
            raise InputError("Choose the file.")
        return call_apart(
            read, Path(file.temporary_file_path()), file.name, given["encoding"] or UTF_8
        )


def import_labels(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = SheetForm(request.POST or None, request.FILES or None)
    context: dict[str, object] = {"dataset": dataset, "form": form}
    if form.is_valid():
        given = form.cleaned_data
        annotator, picked = given["annotator"], given["picked"]
        try:
            lines = form.filled()
            if given["lines"]:
                file_name = given["file_name"] or "A labelling sheet"
                stored = store_sheet(
                    dataset,
                    annotator,
                    lines,
                    file_name,
                    picked=picked,
                    author=request.user.username,
                )
                messages.success(request, str(stored))
                return redirect("rows", dataset.pk)
            changes = preview_sheet(dataset, annotator, lines, picked=picked)
        except InputError as error:
            form.add_error(None, f"{error} Nothing was stored.")
        else:
            context |= {
                "changes": changes,
                "listed": sorted(changes.labels, key=lambda change: change.was is None)[:SHOWN],
                "picked": picked,
                "file_name": given["file"].name,
                "lines": _LINES.dump_json(lines, exclude_defaults=True).decode(),
            }
    return render(request, "files/import_labels.html", context)
