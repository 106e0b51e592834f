import tempfile

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from evalapp.files.exporting import FORMATS
from evalapp.files.models import Upload
from evalapp.files.uploads.forms import UploadForm
from evalapp.files.uploads.views import receive
from evalapp.judging.models import Score
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.annotation.exposure import saw_scores
from labeling.datasets.access import as_lead, rows_of_version


def upload(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    form.user = request.user
    if form.is_valid():
        return receive(request, form)
    waiting = request.user.uploads.exclude(state=Upload.State.DONE).order_by("-pk")
    return render(request, "files/upload.html", {"form": form, "waiting": waiting})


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
