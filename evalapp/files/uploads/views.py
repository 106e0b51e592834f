from pathlib import Path

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRefresh

from evalapp.files.importing import import_file
from evalapp.files.models import Upload
from evalapp.files.uploads import loading, staging
from evalapp.files.uploads.forms import ROLES, PreviewForm, UploadForm
from evalapp.files.uploads.masked_copy import stage_masked
from evalapp.files.uploads.preview import preview
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.errors import InputError


def receive(request: SignedInRequest, form: UploadForm) -> HttpResponse:
    """A post that names neither button gets its reply when the rows are stored.

    A file that is to be masked and cannot be read is not kept, so its fault is raised.
    """
    file, choices, error = form.cleaned_data["file"], form.choices(), ""
    path = Path(file.temporary_file_path())
    is_queued = "now" in request.POST and file.size > loading.LARGE
    if "preview" not in request.POST and not is_queued:
        try:
            imported = import_file(
                staging.row_file(path, file.name, choices),
                choices["dataset"],
                picked=choices["picked"],
                by=request.user,
            )
        except InputError as refusal:
            error = str(refusal)
        else:
            warnings = imported.warnings[: loading.MAX_WARNINGS]
            return _to_rows(request, imported.dataset.pk, str(imported), warnings)
    if not choices.get("mask"):
        upload = staging.stage(path, file.name, choices, request.user)
    elif error:
        raise InputError(error)
    else:
        row_file = staging.row_file(path, file.name, choices)
        upload, warnings = stage_masked(row_file, choices, request.user)
        for warning in warnings[: loading.MAX_WARNINGS]:
            messages.warning(request, warning)
    if error:  # the file is kept, so that a mapping or an encoding can settle it
        upload.error = error
        return _preview_page(request, upload, PreviewForm(initial=dict(choices)))
    if is_queued:
        loading.start(upload)
    return redirect("upload_page", upload.pk)


def upload_page(request: SignedInRequest, upload_id: int) -> HttpResponse:
    """The preview, then the progress, then the result."""
    upload = _own(request, upload_id)
    if "cancel" in request.POST:
        loading.cancel(upload)
        return redirect("upload_page", upload.pk)
    if upload.state != Upload.State.HELD:
        if request.htmx and not (upload.is_live and request.method == "GET"):
            return HttpResponseClientRefresh()
        return render(request, "files/loading.html", {"upload": upload})
    if request.htmx and request.method == "GET":  # the progress was on show
        return HttpResponseClientRefresh()
    if "discard" in request.POST:
        staging.discard(upload)
        return redirect("upload")
    form = PreviewForm(request.POST or None, initial=upload.choices)
    form.user = request.user
    if form.is_valid():
        upload.choices, upload.error = form.choices(), ""
        upload.save(update_fields=["choices", "error"])
        if "start" in request.POST:
            return _start(request, upload)
    return _preview_page(request, upload, form)


def _start(request: SignedInRequest, upload: Upload) -> HttpResponse:
    loading.start(upload)
    outcome = upload.outcome
    if upload.dataset_id and "problems" not in outcome:
        return _to_rows(request, upload.dataset_id, outcome["summary"], outcome["warnings"])
    return redirect("upload_page", upload.pk)


def _to_rows(
    request: SignedInRequest, dataset_id: int, summary: str, warnings: list[str]
) -> HttpResponse:
    messages.success(request, f"Rows: {summary}")
    for warning in warnings:
        messages.warning(request, warning)
    return redirect("rows", dataset_id)


def _preview_page(request: SignedInRequest, upload: Upload, form: PreviewForm) -> HttpResponse:
    file = staging.file_of(upload)
    found = preview(file)
    chosen = file.columns().roles.chosen_of([column.name for column in found.columns])
    context = {
        "upload": upload,
        "form": form,
        "preview": found,
        "columns": [
            (one, chosen.get(one.name), ROLES.get(one.role, f"Its own {one.role}"))
            for one in found.columns
        ],
        "roles": ROLES,
    }
    return render(request, "files/preview.html", context)


def download_rejects(request: SignedInRequest, upload_id: int) -> StreamingHttpResponse:
    upload = _own(request, upload_id)
    if not (extension := upload.outcome.get("extension")):
        raise Http404
    disposition = content_disposition_header(True, f"rejected.{extension}")
    return StreamingHttpResponse(
        staging.content(upload, is_rejects=True),
        content_type="text/csv" if extension == "csv" else "application/jsonl",
        headers={"Content-Disposition": disposition or ""},
    )


def _own(request: SignedInRequest, upload_id: int) -> Upload:
    require_lead(request.user)
    return get_object_or_404(request.user.uploads, pk=upload_id)
