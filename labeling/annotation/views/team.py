"""The pages of a dataset's labelling settings and of its annotators' agreement."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from labeling.accounts.access import SignedInRequest
from labeling.annotation.leading.agreement import measure_agreement
from labeling.annotation.views.forms import SettingsForm
from labeling.datasets.access import as_lead
from labeling.oracle.steps import STEPS, Step


def settings_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = SettingsForm(request.POST or None, instance=dataset)
    if form.is_valid():
        form.apply()
        messages.success(request, "The settings are saved.")
        return redirect("settings", dataset.pk)
    return render(request, "annotation/settings.html", {"dataset": dataset, "form": form})


def agreement_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    steps = [step for step in Step if step in (Step.SUPPORT, *dataset.extra_steps)]
    step = next((step for step in steps if step == request.GET.get("step")), Step.SUPPORT)
    figures = measure_agreement(dataset, step)
    context = {
        "dataset": dataset,
        "step": step,
        "verdicts": [STEPS[step].verdicts[name] for name in figures.confusion],
        "unit": STEPS[step].unit,
        "is_scale": STEPS[step].is_scale,
        "steps": {step: STEPS[step].title for step in steps},
        "agreement": figures,
    }
    return render(request, "annotation/agreement.html", context)
