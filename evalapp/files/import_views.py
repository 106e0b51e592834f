"""A dataset's imports, and undoing one."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from evalapp.files import undoing
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError


def imports(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    found = undoing.imports_of(dataset)
    return render(request, "files/imports.html", {"dataset": dataset, "imports": found})


def undo(request: SignedInRequest, dataset_id: int, import_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    imported = next((one for one in undoing.imports_of(dataset) if one.of.pk == import_id), None)
    if imported is None:
        raise Http404
    if request.method == "POST":
        try:
            undoing.undo(imported.of, force="force" in request.POST)
        except InputError as error:
            messages.error(request, f"{error} Nothing was undone.")
        else:
            messages.success(request, f"The import is undone. Rows: {imported.added:,} removed.")
            return redirect("imports", dataset.pk)
    context = {"dataset": dataset, "imported": imported, "losses": undoing.losses(imported.of)}
    return render(request, "files/undo.html", context)
