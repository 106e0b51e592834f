"""The page on which a newcomer practises."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from labeling.accounts.access import SignedInRequest
from labeling.annotation.practice.rows import end_practice
from labeling.annotation.practice.sheets import practice_sheets
from labeling.datasets.access import as_member
from labeling.datasets.guidelines import guidelines_of


def practice_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """A POST says that the person has finished the practice, or skips it."""
    dataset = as_member(request, dataset_id)
    if request.method == "POST":
        end_practice(dataset, request.user)
        return redirect("label", dataset.pk)
    start = {"sheets": practice_sheets(dataset, request.user)}
    context = {"dataset": dataset, "start": start, "guidelines": guidelines_of(dataset)}
    return render(request, "annotation/practice.html", context)
