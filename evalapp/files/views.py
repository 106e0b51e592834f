import tempfile
from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from evalapp.files.checking import RowFile
from evalapp.files.columns import parse_mapping
from evalapp.files.exporting import FORMATS
from evalapp.files.importing import Imported, import_file
from evalapp.judging.models import Score
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.annotation.exposure import saw_scores
from labeling.datasets.access import as_lead, rows_of_version
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME


class UploadForm(forms.Form):
    file = forms.FileField(help_text="JSON Lines or JSON, in UTF-8.")
    dataset = forms.CharField(max_length=MAX_NAME, help_text="A new name makes a new dataset.")
    rag_version = forms.CharField(
        label="RAG version",
        max_length=MAX_NAME,
        required=False,
        help_text="For every row of the file. Leave it empty to keep the file's own.",
    )
    mapping = forms.CharField(
        label="Other field names",
        required=False,
        help_text="Such as: question=prompt, contexts=passages",
    )
    picked = forms.BooleanField(
        label="The labelled rows were picked by hand, so they are no random sample", required=False
    )


def upload(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        try:
            imported = _import(request, form)
        except InputError as error:
            form.add_error(None, f"{error} Nothing was stored.")
        else:
            messages.success(request, f"Rows: {imported}")
            for warning in imported.warnings[:20]:
                messages.warning(request, warning)
            return redirect("rows", imported.dataset.pk)
    return render(request, "files/upload.html", {"form": form})


def _import(request: SignedInRequest, form: UploadForm) -> Imported:
    given = form.cleaned_data
    own = Dataset.objects.open_to(request.user)
    if Dataset.objects.filter(name=given["dataset"]).exclude(pk__in=own).exists():
        raise InputError("Another team has a dataset of that name.")
    mapping = parse_mapping(filter(str.strip, given["mapping"].split(",")))
    path = Path(given["file"].temporary_file_path())
    file = RowFile(path, given["file"].name, mapping, given["rag_version"])
    imported = import_file(file, given["dataset"], picked=given["picked"])
    imported.dataset.members.add(request.user)
    return imported


def export(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    context = {"dataset": as_lead(request, dataset_id), "formats": FORMATS}
    return render(request, "files/export.html", context)


def download(request: SignedInRequest, dataset_id: int, extension: str) -> FileResponse:
    dataset = as_lead(request, dataset_id)
    if extension not in FORMATS:
        raise Http404
    version = request.GET.get("rag_version")
    scored = Score.objects.filter(dataset=dataset, row__in=rows_of_version(dataset, version))
    saw_scores(request.user, set(scored.values_list("row_id", flat=True)))
    out = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    FORMATS[extension].write(dataset, version, out)
    out.seek(0)
    name = slugify(f"{dataset.name} {version or ''}", allow_unicode=True) or "dataset"
    return FileResponse(
        out,
        as_attachment=True,
        filename=f"{name}.{extension}",
        content_type=FORMATS[extension].content_type,
    )
