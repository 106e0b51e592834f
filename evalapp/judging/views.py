from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evalapp.judging import drafting, replies, runs
from evalapp.judging.forms import OFFERED, DraftingForm, RunForm
from evalapp.judging.judges import JudgeForm, local_judge
from evalapp.judging.models import DraftPrompt, Job, Judge, Run, Score, Transcript
from evalapp.judging.outcomes import MEANING, Outcome
from labeling.accounts.access import SignedInRequest, require_admin
from labeling.annotation.exposure import saw_scores
from labeling.datasets.access import as_lead, rows_of_version
from labeling.datasets.models import Row
from labeling.errors import InputError

_LISTED = 30


def judges(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = JudgeForm(request.POST or None)
    if form.is_valid():
        messages.success(request, f"Added the judge {form.save()}.")
        return redirect("judges")
    local_judge()
    listed = Judge.objects.defer("replies").order_by("kind", "name")
    return render(request, "judging/judges.html", {"form": form, "judges": listed})


def run_list(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    form = RunForm(dataset, request.POST or None, initial=request.GET.dict())
    chosen = (request.POST or request.GET).getlist("metric")
    if form.is_valid():
        given = form.cleaned_data
        try:
            run = runs.start_run(
                dataset,
                rows_of_version(dataset, given["rag_version"]),
                given["judge"],
                chosen,
                concurrency=given["concurrency"],
                fresh=given["fresh"],
                by=request.user,
            )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("run", dataset.pk, run.pk)
    latest = dataset.runs.select_related("judge").prefetch_related("pins").order_by("-pk")
    listed = [(run, runs.progress(run)) for run in latest[:_LISTED]]
    context = {
        "dataset": dataset,
        "form": form,
        "offered": dict.fromkeys(chosen, "") | OFFERED if set(chosen) - set(OFFERED) else OFFERED,
        "chosen": chosen or ["ragas.faithfulness", "deepeval.faithfulness"],
        "runs": listed,
        "is_live": any(run.state == Run.State.RUNNING for run, _ in listed),
        "has_worker": runs.a_worker_is_alive(),
    }
    return render(request, "judging/_runs.html" if request.htmx else "judging/runs.html", context)


def _run(request: SignedInRequest, dataset_id: int, run_id: int) -> Run:
    return get_object_or_404(as_lead(request, dataset_id).runs, pk=run_id)


def run_page(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    run = _run(request, dataset_id, run_id)
    progress = runs.progress(run)
    failed = run.jobs.exclude(outcome__in=["", Outcome.SCORED]).select_related("row", "pin")
    context = {
        "dataset": run.dataset,
        "run": run,
        "progress": progress,
        "pins": [(pin, progress.by_pin[pin.pk].most_common()) for pin in run.pins.order_by("pk")],
        "failed": failed.order_by("pk")[:_LISTED],
        "failures": progress.done - progress.outcomes[Outcome.SCORED],
        "has_worker": runs.a_worker_is_alive(),
    }
    return render(request, "judging/_run.html" if request.htmx else "judging/run.html", context)


@require_POST
def stop(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    runs.halt(_run(request, dataset_id, run_id), Run.State.STOPPED, f"Stopped by {request.user}.")
    return redirect("run", dataset_id, run_id)


@require_POST
def resume(request: SignedInRequest, dataset_id: int, run_id: int) -> HttpResponse:
    runs.resume(_run(request, dataset_id, run_id))
    return redirect("run", dataset_id, run_id)


def job_page(request: SignedInRequest, dataset_id: int, run_id: int, job_id: int) -> HttpResponse:
    done = _run(request, dataset_id, run_id).jobs.filter(state=Job.State.DONE)
    job = get_object_or_404(done, pk=job_id)
    if job.score_id:
        return redirect("score", dataset_id, job.score_id)
    return _transcript(request, job.row, job.outcome, job.transcript, {"run": job.run})


def _score(request: SignedInRequest, dataset_id: int, score_id: int) -> Score:
    return get_object_or_404(Score, dataset=as_lead(request, dataset_id), pk=score_id)


def score_page(request: SignedInRequest, dataset_id: int, score_id: int) -> HttpResponse:
    score = _score(request, dataset_id, score_id)
    others = score.row.scores.filter(pin=score.pin).exclude(pk=score.pk)
    context = {"score": score, "others": others}
    return _transcript(request, score.row, score.outcome, score.transcript, context)


def _transcript(
    request: SignedInRequest,
    row: Row,
    outcome: str,
    transcript: Transcript | None,
    context: dict[str, Any],
) -> HttpResponse:
    saw_scores(request.user, [row.pk])
    exchanges = [
        {"raw": one, "messages": replies.messages(one), "reply": replies.reply_text(one)}
        for one in (transcript.exchanges if transcript else ())
    ]
    context |= {
        "dataset": row.dataset,
        "row": row,
        "outcome": outcome,
        "meaning": MEANING[Outcome(outcome)],
        "transcript": transcript,
        "exchanges": exchanges,
    }
    return render(request, "judging/transcript.html", context)


@require_POST
def retry(request: SignedInRequest, dataset_id: int, score_id: int) -> HttpResponse:
    run = runs.ask_again(_score(request, dataset_id, score_id), by=request.user)
    return redirect("run", dataset_id, run.pk)


def drafting_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    versions = DraftPrompt.objects.filter(dataset=dataset).order_by("-version")
    text = versions[0].text if versions else drafting.FIRST_PROMPT
    form = DraftingForm(request.POST or None, initial={"prompt": text})
    if form.is_valid():
        given = form.cleaned_data
        prompt = drafting.save_prompt(dataset, given["prompt"], request.user.username)
        if "start" not in request.POST or given["judge"] is None:
            messages.success(request, f"The prompt is saved as version {prompt.version}.")
            return redirect("drafting", dataset.pk)
        run = drafting.start_drafting(
            prompt,
            given["judge"],
            with_verdicts=given["with_verdicts"],
            limit=given["limit"],
            by=request.user,
        )
        return redirect("run", dataset.pk, run.pk)
    context = {
        "dataset": dataset,
        "form": form,
        "versions": versions,
        "has_judge": Judge.objects.filter(kind=Judge.Kind.ENDPOINT).exists(),
        "unshaped": len(drafting.unshaped_rows(dataset)),
        "formats": [drafting.reply_format(with_verdicts) for with_verdicts in (False, True)],
    }
    return render(request, "judging/drafting.html", context)
