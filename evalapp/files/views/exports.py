"""The Export page, and the downloads that it offers."""

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import render

from evalapp.comparison.scope import Scope
from evalapp.files.apart import start_fork_server
from evalapp.files.exports.downloading import LARGE, as_download
from evalapp.files.exports.exporting import FORMATS
from evalapp.files.exports.selection import Options, Selection
from evalapp.judging.runs.selecting import FILTERS
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead


def _options(request: SignedInRequest) -> Options:
    query = request.GET
    scope = Scope.of(query.dict())
    return Options(
        filters={name: query[name] for name in FILTERS if query.get(name)},
        slice=query.get("slice", ""),
        snapshot=scope.snapshot,
        blind=scope.blind,
        ratings=scope.ratings,
        no_names=bool(query.get("no_names")),
        semicolons=bool(query.get("semicolons")),
        url=request.build_absolute_uri("/"),
    )


def export(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    selection = Selection(dataset, _options(request))
    if len(selection.row_ids) > LARGE:
        start_fork_server()  # It loads while the lead chooses a format.
    context = {"dataset": dataset, "formats": FORMATS, "selection": selection}
    return render(request, "files/export.html", context)


def download(request: SignedInRequest, dataset_id: int, extension: str) -> FileResponse:
    """`extension` is the name of a format, which for some is not the extension of its file."""
    dataset = as_lead(request, dataset_id)
    if extension not in FORMATS:
        raise Http404
    return as_download(request.user, dataset, extension, _options(request))
