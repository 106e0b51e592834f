"""The list of kinds of error that the labelling page asks for, and a lead's page to tidy it."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from labeling.accounts.access import SignedInRequest
from labeling.annotation.labelling import queue
from labeling.annotation.labelling.offering import offered_kinds
from labeling.annotation.leading.renaming import list_kinds, rename_kind, split_kind
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.access import as_lead, as_member
from labeling.errors import InputError
from labeling.oracle.kinds import MAX_KIND_LENGTH


class RenamingForm(forms.Form):
    name = forms.CharField(label="The kind")
    to = forms.CharField(label="The new name", required=False)
    split = forms.BooleanField(required=False)


def offer_kinds(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    """The page asks each time that its list is opened, so the list is never out of date."""
    dataset = as_member(request, dataset_id)
    turn = queue.turn_on(dataset, request.user, row_id)
    return JsonResponse({"kinds": offered_kinds(dataset, request.user, turn.row)})


def kind_names(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    context: dict[str, object] = {"dataset": dataset, "longest": MAX_KIND_LENGTH}
    if request.method == "POST":
        try:
            filled = cleaned_or_refuse(RenamingForm(request.POST))
            if filled["split"]:
                done = split_kind(dataset, filled["name"])
            else:
                done = rename_kind(dataset, filled["name"], filled["to"])
        except InputError as error:
            context |= {"error": error, "typed": request.POST}
        else:
            messages.success(request, done)
            return redirect("kind_names", dataset.pk)
    context["kinds"] = list_kinds(dataset)
    status = 400 if "error" in context else 200
    return render(request, "annotation/kind_names.html", context, status=status)
