"""The page that shows which answers decline, and on which a lead adds their system's phrases."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.comparison.declines.counting import count_declines
from evalapp.comparison.declines.phrases import change_phrases
from evalapp.comparison.declines.recognising import LANGUAGES
from evalapp.comparison.views.showing import links_of
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import make_storable


def declines(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    if request.method != "POST":
        return _page(request, dataset)
    try:
        messages.success(request, _change(request, dataset))
    except InputError as error:
        return _page(request, dataset, error)
    return redirect(links_of(request, dataset).to("compare_declines"))


def _change(request: SignedInRequest, dataset: Dataset) -> str:
    if "remove" in request.POST:
        change_phrases(dataset, remove=[request.POST.get("remove", "")])
        return "The phrase is removed."
    is_new = change_phrases(dataset, add=[request.POST.get("add", "")])
    return "The phrase is added." if is_new else "That phrase is there already."


def _page(
    request: SignedInRequest, dataset: Dataset, error: InputError | None = None
) -> HttpResponse:
    context = {
        "dataset": dataset,
        "links": links_of(request, dataset),
        "counts": count_declines(dataset),
        "languages": sorted(language.name for language in LANGUAGES),
        "can_change": not (request.GET.get("snapshot") or dataset.archived),
        "error": error,
        "typed": make_storable(request.POST.get("add", "")),
    }
    return render(request, "comparison/declines.html", context, status=400 if error else 200)
