"""The page for a form that was refused and cannot be shown again as it was."""

from collections.abc import Mapping

from django.http import HttpResponse
from django.shortcuts import render

from labeling.accounts.access import SignedInRequest
from labeling.datasets.models import Dataset
from labeling.errors import InputError


def refusal_page(
    request: SignedInRequest,
    dataset: Dataset,
    error: InputError,
    *,
    fields: Mapping[str, str],
    back: str,
) -> HttpResponse:
    """`fields` maps the name of each field whose text is to be kept to its label."""
    typed = {label: request.POST[name] for name, label in fields.items() if request.POST.get(name)}
    context = {"dataset": dataset, "error": error, "typed": typed, "back": back}
    return render(request, "annotation/refused.html", context, status=400)
