"""The pages that list, estimate, start, show, stop and resume runs."""

import math

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalapp.judging.models import Run
from evalapp.judging.outcomes import Outcome
from evalapp.judging.runs import jobs, restarting, starting
from evalapp.judging.runs.estimating import SCOPES, estimate
from evalapp.judging.runs.progress import progress, spent, waits, warnings
from evalapp.judging.scores.usage import usage
from evalapp.judging.views.run_form import RunForm
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.errors import InputError

_MAX_LISTED = 30


def run_list(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = RunForm(dataset, request.POST, request.GET)
    if form.is_valid():
        try:
            run = starting.start_run(
                form.plan(),
                concurrency=form.cleaned_data["concurrency"],
                max_cost=form.cleaned_data["max_cost"],
                by=request.user,
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("run", dataset.pk, run.pk)
    latest = dataset.runs.select_related("judge").prefetch_related("pins").order_by("-pk")
    listed = [(run, progress(run)) for run in latest[:_MAX_LISTED]]
    context = {
        "dataset": dataset,
        "form": form,
        "runs": listed,
        "is_live": any(run.state == Run.State.RUNNING for run, _ in listed),
    }
    return render(request, "judging/_runs.html" if request.htmx else "judging/runs.html", context)


@require_POST
def estimate_run(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    form = RunForm(as_lead(request, dataset_id), request.POST, request.GET)
    context: dict[str, object] = {}
    try:
        if form.is_valid():
            estimated = estimate(form.plan())
            totals = [
                (title, estimated.rows[scope], estimated.total(scope))
                for scope, title in SCOPES.items()
            ]
            context = {"lines": estimated.lines, "totals": totals}
    except InputError as error:
        context = {"error": error}
    return render(request, "judging/_estimate.html", context)


def _get_run(request: SignedInRequest, dataset_id: int, run_id: int) -> Run:
    return get_object_or_404(as_lead(request, dataset_id).runs, pk=run_id)


def run_page(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    run = _get_run(request, dataset_id, run_id)
    counts = progress(run)
    used = usage(run.scores.all())
    failed = run.jobs.exclude(outcome__in=["", Outcome.SCORED])
    context = {
        "dataset": run.dataset,
        "run": run,
        "progress": counts,
        "spent": spent(run, used),
        "pins": [
            (
                pin,
                counts.by_pin[pin.pk, False].most_common(),
                counts.by_pin[pin.pk, True].most_common(),  # of the gold run
                used[pin.pk],
            )
            for pin in run.pins.order_by("pk")
        ],
        "failed": failed.select_related("row", "pin").order_by("pk")[:_MAX_LISTED],
        "failures": failed.count(),
        "retriable": restarting.failed_jobs(run).count(),
        "is_live": run.state == Run.State.RUNNING or starting.has_jobs_in_flight(run),
        "waits": waits(run),
        "warnings": warnings(run),
    }
    return render(request, "judging/_run.html" if request.htmx else "judging/run.html", context)


@require_POST
def stop(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    jobs.cancel(_get_run(request, dataset_id, run_id), f"Stopped by {request.user}.")
    return redirect("run", dataset_id, run_id)


@require_POST
def resume(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    run = _get_run(request, dataset_id, run_id)
    cap = None
    if "max_cost" in request.POST:
        try:
            cap = forms.FloatField(required=False).clean(request.POST["max_cost"])
        except forms.ValidationError as error:
            raise InputError("A spending cap is a number above 0.") from error
        if cap is None:  # an empty field lifts the cap
            cap = math.inf
    restarting.resume(run, cap)
    return redirect("run", dataset_id, run_id)


@require_POST
def retry_failed(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    again = restarting.retry_failed(_get_run(request, dataset_id, run_id), by=request.user)
    return redirect("run", dataset_id, again.pk)
