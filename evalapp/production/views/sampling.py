"""The Sampling page: the form for a dataset's rule, and its latest daily runs."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.judging.models import Job, Run
from evalapp.judging.runs.progress import a_worker_is_alive
from evalapp.production.sampling.drawing import undrawn_traces
from evalapp.production.sampling.form import RuleForm, remove_rule, rule_of
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset

DAYS_LISTED = 14


def sampling_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    if "remove" in request.POST:
        remove_rule(dataset)
        messages.success(request, "Removed. New traces are not scored, and no row is held back.")
        return redirect("production_sampling", dataset.pk)
    form = RuleForm(dataset, request.POST or None)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved. Traces that were drawn before keep their draw.")
        return redirect("production_sampling", dataset.pk)
    context = {
        "dataset": dataset,
        "form": form,
        "rule": rule_of(dataset),
        "undrawn": undrawn_traces(dataset.pk).count(),
        "days": _latest_daily_runs(dataset),
        "has_worker": a_worker_is_alive(),
    }
    return render(request, "production/sampling.html", context)


def _latest_daily_runs(dataset: Dataset) -> list[tuple[Run, int, int]]:
    """Each run, with how many of its jobs are done and how many it has."""
    daily = Run.objects.filter(dataset=dataset, daily__isnull=False)
    runs = list(daily.select_related("daily", "judge").order_by("-pk")[:DAYS_LISTED])
    jobs = Job.objects.filter(run__in=runs).values_list("run")
    counts = jobs.annotate(total=Count("pk"), done=Count("pk", filter=Q(state=Job.State.DONE)))
    counts_by_run = {run_id: (done, total) for run_id, total, done in counts}
    return [(run, *counts_by_run.get(run.pk, (0, 0))) for run in runs]
