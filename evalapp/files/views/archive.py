"""The page that archives, reopens or deletes a dataset."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.files import archiving
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError


def archive(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id, even_archived=True)
    actions = {"archive": archiving.archive, "reopen": archiving.reopen}
    refusal = ""
    try:
        if action := actions.get(request.POST.get("action", "")):
            action(dataset)
            return redirect("archive", dataset.pk)
        if "name" in request.POST:
            archiving.delete(dataset, request.POST["name"])
            messages.success(request, f"{dataset} is deleted.")
            return redirect("home")
    except InputError as error:
        refusal = str(error)
    context = {
        "dataset": dataset,
        "holdings": archiving.describe_contents(dataset),
        "is_partly_deleted": archiving.is_partly_deleted(dataset),
        "refusal": refusal,
    }
    return render(request, "files/archive.html", context)
