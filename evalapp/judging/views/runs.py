"""The pages that list, estimate, start, show, stop and resume runs."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evalapp.judging.metrics.questions import plain_question
from evalapp.judging.models import Job, Run
from evalapp.judging.outcomes import Outcome
from evalapp.judging.pins.judges import chat_judges
from evalapp.judging.runs import jobs, restarting, starting
from evalapp.judging.runs.progress import Progress, progress, spent, waits, warnings
from evalapp.judging.scores.missing import missing_fields, outcome_in_words
from evalapp.judging.scores.usage import usage
from evalapp.judging.views.outlook import outlook_of
from evalapp.judging.views.run_form import RunForm
from labeling.accounts.access import SignedInRequest
from labeling.accounts.models import Role, User
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset
from labeling.errors import InputError

_MAX_LISTED = 30
_LATEST_RUNS = 4


@dataclass(frozen=True)
class Counted:
    outcome: str
    count: int
    words: str


def run_list(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    if request.htmx:
        return render(request, "judging/_runs.html", _latest_runs(request, dataset))
    form = RunForm(dataset, request.POST, request.GET)
    refusal = ""
    if form.is_valid():
        try:
            run = starting.start_run(
                form.plan(),
                concurrency=form.cleaned_data["concurrency"],
                max_cost=form.cleaned_data["max_cost"],
                by=request.user,
            )
        except InputError as error:
            refusal = str(error)
        else:
            return redirect("run", dataset.pk, run.pk)
    admins = User.objects.filter(role=Role.ADMIN, is_active=True).order_by("username")
    context = {
        "form": form,
        "refusal": refusal,
        "outlook": outlook_of(form),
        "has_own_judge": chat_judges().exists(),
        "admins": admins.values_list("username", flat=True)[:3],
    }
    return render(request, "judging/runs.html", context | _latest_runs(request, dataset))


def _latest_runs(request: SignedInRequest, dataset: Dataset) -> dict[str, Any]:
    shows_all = request.GET.get("runs") == "all"
    runs = dataset.runs.select_related("judge").prefetch_related("pins").order_by("-pk")
    latest = list(runs[:_MAX_LISTED])
    # A run that is under way or needs someone is listed even if newer ones have ended.
    shown = [
        run
        for place, run in enumerate(latest)
        if shows_all or place < _LATEST_RUNS or run.state in (Run.State.RUNNING, Run.State.PAUSED)
    ]
    listed = []
    for run in shown:
        counts = progress(run)
        listed.append((run, counts, _in_words(counts.outcomes, run.jobs.filter(gold=False))))
    return {
        "dataset": dataset,
        "runs": listed,
        "shows_all": shows_all,
        "has_earlier": len(shown) < len(latest),
        "has_scores": any(
            counts.outcomes[Outcome.SCORED] and not (run.prompt_id or run.aligns)
            for run, counts, _ in listed
        ),
        "is_live": any(run.state == Run.State.RUNNING for run in shown),
    }


def _in_words(outcomes: Counter[str], jobs: QuerySet[Job]) -> list[Counted]:
    fields = missing_fields(jobs) if Outcome.MISSING_FIELD in outcomes else []
    return [
        Counted(outcome, count, outcome_in_words(outcome, fields))
        for outcome, count in outcomes.most_common()
    ]


@require_POST
def estimate_run(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    form = RunForm(as_lead(request, dataset_id), request.POST, request.GET)
    context = {"dataset": form.dataset, "outlook": outlook_of(form), "is_update": True}
    return render(request, "judging/_estimate.html", context)


def _get_run(request: SignedInRequest, dataset_id: int, run_id: int) -> Run:
    return get_object_or_404(as_lead(request, dataset_id).runs, pk=run_id)


def run_page(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    run = _get_run(request, dataset_id, run_id)
    if run.aligns:
        return redirect("align_result", dataset_id, run_id)
    counts = progress(run)
    used = usage(run.scores_with_trials)
    failed = run.jobs.exclude(outcome__in=["", Outcome.SCORED])
    context = {
        "dataset": run.dataset,
        "run": run,
        "progress": counts,
        "spent": spent(run, used),
        "pins": [
            (
                pin,
                _in_words(counts.by_pin[pin.pk, False], run.jobs.filter(pin=pin, gold=False)),
                _in_words(counts.by_pin[pin.pk, True], run.jobs.filter(pin=pin, gold=True)),
                used[pin.pk],
            )
            for pin in run.pins.order_by("pk")
        ],
        "failed": [
            (job, _why_it_failed(job))
            for job in failed.select_related("row", "pin").order_by("pk")[:_MAX_LISTED]
        ],
        "outcomes": _in_words(counts.outcomes, run.jobs.filter(gold=False)),
        "has_scores": counts.outcomes[Outcome.SCORED] > 0,
        "decision_url": _decision_url(run, counts),
        "failures": failed.count(),
        "retriable": restarting.failed_jobs(run).count(),
        "is_live": run.state == Run.State.RUNNING or starting.has_jobs_in_flight(run),
        "waits": waits(run),
        "warnings": warnings(run),
    }
    return render(request, "judging/_run.html" if request.htmx else "judging/run.html", context)


def _decision_url(run: Run, counts: Progress) -> str:
    """If all that the run scored asks one question, the decision opens on that question."""
    url = reverse("compare", args=[run.dataset_id])
    scored = [pin for pin in run.pins.all() if counts.by_pin[pin.pk, False][Outcome.SCORED]]
    questions = {
        (plain_question(pin.definition["metric"]), pin.options.get("name")) for pin in scored
    }
    return f"{url}?pin={scored[0].short}" if len(questions) == 1 else url


def _why_it_failed(job: Job) -> str:
    lacked_a_field = job.outcome == Outcome.MISSING_FIELD
    fields = missing_fields(Job.objects.filter(pk=job.pk)) if lacked_a_field else []
    return outcome_in_words(job.outcome, fields)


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
