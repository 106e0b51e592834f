from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.files import archiving
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError


def archive(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset, refusal = as_lead(request, dataset_id, even_archived=True), ""
    changes = {"archive": archiving.archive, "reopen": archiving.reopen}
    try:
        if change := changes.get(request.POST.get("action", "")):
            change(dataset)
            return redirect("archive", dataset.pk)
        if "name" in request.POST:
            archiving.delete(dataset, request.POST["name"])
            messages.success(request, f"{dataset} is deleted.")
            return redirect("home")
    except InputError as error:
        refusal = str(error)
    context = {
        "dataset": dataset,
        "holdings": archiving.holdings(dataset),
        "is_partly_deleted": archiving.is_partly_deleted(dataset),
        "refusal": refusal,
    }
    return render(request, "files/archive.html", context)
