"""The pages of an upload: its form, its preview, its progress and its result."""

from contextlib import nullcontext
from pathlib import Path

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from evalapp.files.imports.importing import import_file
from evalapp.files.imports.storing.merging import would_change
from evalapp.files.models import Upload
from evalapp.files.rows.row_file import RowFile
from evalapp.files.uploads import loading, staging
from evalapp.files.uploads.forms import PreviewForm, UploadForm, roles_for
from evalapp.files.uploads.masked_copy import stage_masked
from evalapp.files.uploads.preview import preview
from evalapp.files.uploads.read_apart import read_apart
from evalapp.files.uploads.sealing import Seal, is_sealed
from evalapp.files.uploads.staging import Choices
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def new_upload(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    form.user = request.user
    if form.is_valid():
        return _receive(request, form)
    waiting = request.user.uploads.exclude(state=Upload.State.DONE).order_by("-pk")
    return render(request, "files/upload.html", {"form": form, "waiting": waiting})


def _receive(request: SignedInRequest, form: UploadForm) -> HttpResponse:
    """Does what the button asks: `preview` keeps the file, and `now` imports it.

    With `now`, a large file is queued for a worker. A post that names neither button, as from a
    script, gets its reply when the rows are stored.
    """
    posted = form.cleaned_data["file"]
    choices = form.choices()
    file = staging.row_file(Path(posted.temporary_file_path()), posted.name, choices)
    is_queued = "now" in request.POST and posted.size > loading.LARGE
    error = ""
    try:
        if is_queued and file.masker:
            return _start(request, _stage_masked_copy(request, file, choices))
        if not is_queued and "preview" not in request.POST:
            return _import_at_once(request, file, choices)
    except InputError as refusal:
        error = str(refusal)  # The file is kept, since another mapping or encoding may mend this.
    seal = Seal() if file.masker else None
    if seal:
        upload = seal.stage(file, choices, request.user)
    else:
        upload = staging.stage(file.path, file.name, choices, request.user)
        staging.keep_as_copy(upload, file.path)
    if error:
        upload.error = error
        response = _preview_page(request, upload, PreviewForm(initial=dict(choices)), seal)
    else:
        if is_queued:
            loading.start(upload)
        response = redirect("upload_page", upload.pk)
    if seal:
        seal.set_cookie(response, upload)
    return response


def _import_at_once(request: SignedInRequest, file: RowFile, choices: Choices) -> HttpResponse:
    with read_apart(file) as rows:
        imported = import_file(rows, choices["dataset"], picked=choices["picked"], by=request.user)
    warnings = imported.warnings[: loading.MAX_WARNINGS]
    return _redirect_to_home(request, imported.dataset.pk, str(imported), warnings)


def upload_page(request: SignedInRequest, upload_id: int) -> HttpResponse:
    """Shows the preview of a held upload, the progress of a live one, or else the result."""
    upload = _own_upload(request, upload_id)
    if copy_id := upload.outcome.get("masked_copy"):
        return redirect("upload_page", copy_id)
    if "cancel" in request.POST:
        loading.cancel(upload)
        return redirect("upload_page", upload.pk)
    if upload.state == Upload.State.DONE:
        staging.drop_copy(upload)  # A worker on another machine has deleted only its own.
    if upload.state != Upload.State.HELD:
        is_polling_progress = upload.is_live and request.method == "GET"
        if request.htmx and (home := _home_if_all_is_stored(request, upload)):
            return HttpResponseClientRedirect(home.url)
        if request.htmx and not is_polling_progress:
            return HttpResponseClientRefresh()
        return render(request, "files/loading.html", {"upload": upload})
    if request.htmx and request.method == "GET":  # The page still shows an import that has stopped.
        return HttpResponseClientRefresh()
    if "discard" in request.POST:
        staging.discard(upload)
        return redirect("upload")
    seal = Seal.of(request, upload)
    if is_sealed(upload) and not seal:
        return render(request, "files/sealed.html", {"upload": upload})
    stored_choices = seal.choices_of(upload) if seal else upload.choices
    form = PreviewForm(request.POST or None, initial=dict(stored_choices))
    form.user = request.user
    if form.is_valid():
        choices = form.choices()
        choices["mask"] = upload.choices.get("mask", False)  # The preview cannot change this.
        upload.choices = seal.seal_choices(choices) if seal else choices
        upload.error = ""
        upload.save(update_fields=["choices", "error"])
        if "start" in request.POST:
            return _start_sealed(request, upload, seal) if seal else _start(request, upload)
    return _preview_page(request, upload, form, seal)


def _start(request: SignedInRequest, upload: Upload) -> HttpResponse:
    loading.start(upload)
    return _home_if_all_is_stored(request, upload) or redirect("upload_page", upload.pk)


def _home_if_all_is_stored(request: SignedInRequest, upload: Upload) -> HttpResponseRedirect | None:
    """An import that rejected rows stays on its own page, which offers them for download."""
    outcome = upload.outcome
    if not upload.dataset_id or "problems" in outcome:
        return None
    return _redirect_to_home(request, upload.dataset_id, outcome["summary"], outcome["warnings"])


def _start_sealed(request: SignedInRequest, upload: Upload, seal: Seal) -> HttpResponse:
    """Replaces a sealed upload with its masked copy, and starts the import of the copy."""
    held = Upload.objects.filter(pk=upload.pk, state=Upload.State.HELD)
    try:
        with seal.opened(upload) as file:
            copy = _stage_masked_copy(request, file, seal.choices_of(upload))
    except InputError as refusal:
        held.update(error=str(refusal))
        return redirect("upload_page", upload.pk)
    if not held.update(state=Upload.State.DONE, outcome={"masked_copy": copy.pk}):
        staging.discard(copy)  # After a double click, the first request has made its own copy.
        return redirect("upload_page", upload.pk)
    staging.drop_file(upload)
    return _start(request, copy)


def _stage_masked_copy(request: SignedInRequest, file: RowFile, choices: Choices) -> Upload:
    copy, warnings = stage_masked(file, choices, request.user)
    for warning in warnings[: loading.MAX_WARNINGS]:
        messages.warning(request, warning)
    return copy


def _redirect_to_home(
    request: SignedInRequest, dataset_id: int, summary: str, warnings: list[str]
) -> HttpResponseRedirect:
    messages.success(request, f"Rows: {summary}")
    for warning in warnings:
        messages.warning(request, warning)
    return HttpResponseRedirect(reverse("dataset_home", args=[dataset_id]))


def _preview_page(
    request: SignedInRequest, upload: Upload, form: PreviewForm, seal: Seal | None
) -> HttpResponse:
    dataset = Dataset.objects.open_to(request.user).filter(name=upload.choices["dataset"]).first()
    with seal.opened(upload) if seal else nullcontext(staging.file_of(upload)) as file:
        previewed = preview(file, dataset.rag_versions() if dataset else [])
    roles = roles_for(dataset.catalogue.questions if dataset else ())
    context = {
        "upload": upload,
        "is_sealed": seal is not None,
        "form": form,
        "preview": previewed,
        "changes": would_change(previewed.records, upload.choices["dataset"], request.user),
        "columns": [
            (column, roles.get(column.role, f"Its own {column.role}"))
            for column in previewed.columns
        ],
        "roles": roles,
    }
    return render(request, "files/preview.html", context)


def download_rejects(request: SignedInRequest, upload_id: int) -> StreamingHttpResponse:
    upload = _own_upload(request, upload_id)
    if not (extension := upload.outcome.get("extension")):
        raise Http404
    disposition = content_disposition_header(True, f"rejected.{extension}")
    return StreamingHttpResponse(
        staging.read_pieces(upload, is_rejects=True),
        content_type="text/csv" if extension == "csv" else "application/jsonl",
        headers={"Content-Disposition": disposition or ""},
    )


def _own_upload(request: SignedInRequest, upload_id: int) -> Upload:
    require_lead(request.user)
    # An upload that is done but has no outcome is one whose pieces are not all stored.
    whole = request.user.uploads.exclude(state=Upload.State.DONE, outcome={})
    return get_object_or_404(whole, pk=upload_id)
