"""The page on which a dataset opens.

It shows the last analysis and never waits for a new one. If that is out of date, the page asks
again by itself: once with `analyse`, and then with `since` until a worker has delivered.
"""

from datetime import UTC, datetime

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from evalapp.comparison.models import Signature
from evalapp.dataset_home.counts import count_rows
from evalapp.dataset_home.decisions import are_coming, find_decisions
from evalapp.dataset_home.next_step import step_before_a_decision, step_for_decisions
from evalapp.judging.models import Judge, Run
from labeling.accounts.access import SignedInRequest
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.access import as_member
from labeling.datasets.models import Dataset, Row


class _Query(forms.Form):
    analyse = forms.BooleanField(required=False)
    since = forms.FloatField(min_value=0, max_value=2**33, required=False)  # a Unix time


def _count_labelled_without_tools(dataset: Dataset) -> int:
    """A row with imported ratings cannot be labelled again, so there is nothing to offer for it."""
    rows = Row.objects.of(dataset).filter(has_tool_results=True, chunks_only=True)
    return rows.count() if rows.filter(ratings=None).exists() else 0


@require_safe
def dataset_home(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    if not request.user.is_lead:  # An annotator's one step is to label.
        return redirect("label", dataset.pk)
    query = cleaned_or_refuse(_Query(request.GET))
    since = None if query["since"] is None else datetime.fromtimestamp(query["since"], UTC)
    if request.htmx and since and are_coming(dataset, since):
        return HttpResponse(status=204)

    counts = count_rows(dataset)
    scoring = dataset.runs.filter(prompt=None)  # A run with a prompt drafts claims.
    run = scoring.filter(state__in=[Run.State.RUNNING, Run.State.PAUSED]).order_by("pk").last()
    context: dict[str, object] = {
        "dataset": dataset,
        "counts": counts,
        "run": run,
        "chunks_only": _count_labelled_without_tools(dataset),
        # Only the demo makes judges that are recordings.
        "is_demo": scoring.filter(judge__kind=Judge.Kind.RECORDING).exists(),
    }
    step = step_before_a_decision(dataset, counts, run)
    if step is None or Signature.objects.filter(dataset=dataset).exists():
        asked_at = timezone.now()
        has_waited = since is not None
        decisions = find_decisions(dataset, counts.rows, may_analyse=query["analyse"] or has_waited)
        step = step or step_for_decisions(dataset, counts, decisions)
        context["decisions"] = decisions
        # It waits only once, or it would go on for as long as people go on labelling.
        if not decisions.is_settled and not has_waited:
            until_delivered = f"since={asked_at.timestamp()}"
            context["ask_again"] = until_delivered if query["analyse"] else "analyse=1"
    return render(request, "dataset_home/home.html", context | {"step": step})
