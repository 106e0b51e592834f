from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import render

from evalapp.files.exports.downloading import as_download
from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options, Selection
from evalapp.files.models import Upload
from evalapp.files.uploads.forms import UploadForm
from evalapp.files.uploads.views import receive
from evalapp.judging.runs.selecting import FILTERS
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.datasets.access import as_lead


def upload(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    form.user = request.user
    if form.is_valid():
        return receive(request, form)
    waiting = request.user.uploads.exclude(state=Upload.State.DONE).order_by("-pk")
    return render(request, "files/upload.html", {"form": form, "waiting": waiting})


def _options(request: SignedInRequest) -> Options:
    query = request.GET
    return Options(
        {name: query[name] for name in FILTERS if query.get(name)},
        query.get("slice", ""),
        no_names=bool(query.get("no_names")),
        semicolons=bool(query.get("semicolons")),
        url=request.build_absolute_uri("/"),
    )


def export(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset, options = as_lead(request, dataset_id), _options(request)
    kept = {**options.filters, **({"slice": options.slice} if options.slice else {})}
    context = {"dataset": dataset, "formats": FORMATS, "kept": kept}
    context["selection"] = Selection(dataset, None, options)
    return render(request, "files/export.html", context)


def download(request: SignedInRequest, dataset_id: int, extension: str) -> FileResponse:
    """`extension` is the name of a format."""
    dataset = as_lead(request, dataset_id)
    if extension not in FORMATS:
        raise Http404
    return as_download(request.user, dataset, extension, _options(request))
