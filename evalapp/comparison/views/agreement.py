"""The page of the annotators' agreement. It lies here since its figures come from the cache."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from evalapp.comparison.analysis.agreement import AgreementEntry
from evalapp.comparison.views.waiting import show_or_wait
from labeling.accounts.access import SignedInRequest
from labeling.annotation.leading.agreement import Agreement
from labeling.datasets.access import as_lead
from labeling.errors import InputError
from labeling.oracle.steps import Step


def agreement_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    catalogue = dataset.catalogue
    specs = catalogue.steps
    try:
        step = catalogue.step_named(request.GET.get("step", Step.SUPPORT))
    except InputError:
        step = Step.SUPPORT
    # A retired question or another version of one has no tab until a link leads to it.
    steps = [*catalogue.asked_steps, step]
    context = {
        "dataset": dataset,
        "step": step,
        "step_name": catalogue.name_to_type(step),
        "verdicts": [specs[step].verdicts[name] for name in specs[step].sure_verdicts],
        "prompt": specs[step].prompt,
        "is_superseded": catalogue.is_superseded(step),
        "unit": specs[step].unit,
        "is_scale": specs[step].is_scale,
        "steps": {catalogue.name_to_type(step): specs[step].title for step in steps},
    }

    def show(agreement: Agreement | None, notices: dict[str, Any]) -> HttpResponse:
        figures = notices | {"agreement": agreement}
        return render(request, "annotation/agreement.html", context | figures)

    return show_or_wait(request, AgreementEntry(dataset, step), show)
