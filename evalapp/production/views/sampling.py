from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from evalapp.judging.models import Job, Run
from evalapp.judging.runs.progress import a_worker_is_alive
from evalapp.production.sampling.drawing import undrawn
from evalapp.production.sampling.form import RuleForm, remove_rule, rule_of
from labeling.accounts.access import SignedInRequest
from labeling.datasets.access import as_lead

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
    daily = Run.objects.filter(dataset=dataset, daily__isnull=False).select_related(
        "daily", "judge"
    )
    latest = list(daily.order_by("-pk")[:DAYS_LISTED])
    jobs = Job.objects.filter(run__in=latest).values_list("run")
    counts = jobs.annotate(every=Count("pk"), done=Count("pk", filter=Q(state=Job.State.DONE)))
    of_run = {pk: (done, every) for pk, every, done in counts}
    context = {
        "dataset": dataset,
        "form": form,
        "rule": rule_of(dataset),
        "undrawn": undrawn(dataset.pk).count(),
        "days": [(run, *of_run.get(run.pk, (0, 0))) for run in latest],
        "has_worker": a_worker_is_alive(),
    }
    return render(request, "production/sampling.html", context)
