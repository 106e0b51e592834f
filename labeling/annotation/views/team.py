"""The page of a dataset's labelling settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from labeling.accounts.access import SignedInRequest
from labeling.annotation.views.forms import SettingsForm
from labeling.datasets.access import as_lead


def settings_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = SettingsForm(request.POST or None, instance=dataset)
    if form.is_valid():
        form.apply()
        messages.success(request, "The settings are saved.")
        return redirect("settings", dataset.pk)
    return render(request, "annotation/settings.html", {"dataset": dataset, "form": form})
