import tempfile

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from evalapp.files.exporting import FORMATS, check_options
from evalapp.files.models import Upload
from evalapp.files.selection import Options, Selection
from evalapp.files.uploads.forms import UploadForm
from evalapp.files.uploads.views import receive
from evalapp.judging.models import Score
from evalapp.judging.selecting import FILTERS
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.annotation.exposure import saw_scores
from labeling.datasets.access import as_lead
from labeling.errors import InputError


def upload(request: SignedInRequest) -> HttpResponse:
    require_lead(request.user)
    form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    form.user = request.user
    if form.is_valid():
        try:
            return receive(request, form)
        except InputError as error:
            form.add_error(None, f"{error} Nothing was stored, and the file was not kept.")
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
    dataset, options = as_lead(request, dataset_id), _options(request)
    if (chosen := FORMATS.get(extension)) is None:
        raise Http404
    check_options(extension, options)
    if chosen.has_scores:
        scored = Score.objects.filter(dataset=dataset).order_by().values_list("row", flat=True)
        row_ids = Selection(dataset, None, options).row_ids
        saw_scores(request.user, set(scored.distinct()).intersection(row_ids))
    out = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    chosen.write(dataset, None, out, options)
    out.seek(0)
    kind = "" if extension == chosen.extension else extension
    words = f"{dataset.name} {options.filters.get('rag_version', '')} {kind}"
    name = f"{slugify(words, allow_unicode=True) or 'dataset'}.{chosen.extension}"
    return FileResponse(out, as_attachment=True, filename=name, content_type=chosen.content_type)
