"""A pin's noise, and its response to control rows."""

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from evalapp.comparison.models import Control
from evalapp.comparison.report.responses import responses
from evalapp.comparison.trials.control_rows import start_controls
from evalapp.comparison.trials.repeating import MOST, SAMPLE, repeat
from evalapp.comparison.views.showing import Showing, analysed
from evalapp.judging.models import Run
from evalapp.judging.runs.progress import progress
from labeling.accounts.access import SignedInRequest
from labeling.annotation.views.forms import valid
from labeling.datasets.access import as_lead
from labeling.datasets.models import Dataset


class ControlForm(forms.Form):
    kind = forms.ChoiceField(choices={"repeat": "Repeat", "derive": "Derive"})
    rows = forms.IntegerField(min_value=1, max_value=MOST)


@analysed
def controls(showing: Showing) -> HttpResponse:
    found = responses(showing.dataset, showing.board.analysis)
    context = _unfinished(showing.dataset) | {"sample": SAMPLE, "most": MOST}
    return showing.render("controls", responses=found, **context)


def runs(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """Polled while there are any. Then the page loads again, with their results."""
    context = _unfinished(as_lead(request, dataset_id))
    if not context["is_live"]:
        return HttpResponseClientRefresh()
    return render(request, "comparison/_runs.html", context)


def _unfinished(dataset: Dataset) -> dict[str, object]:
    derived = Control.objects.filter(dataset=dataset).values("row__dataset")
    own = Run.objects.filter(Q(dataset=dataset) | Q(dataset__in=derived), prompt=None)
    found = own.filter(state__in=(Run.State.RUNNING, Run.State.PAUSED)).order_by("pk")
    is_live = any(run.state == Run.State.RUNNING for run in found)
    return {"runs": [(run, progress(run)) for run in found], "is_live": is_live}


@require_POST
@analysed
def start(showing: Showing) -> HttpResponse:
    request = showing.request
    given, chosen = valid(ControlForm(request.POST)), request.POST.getlist("pin")
    pins = [pin for short, pin in showing.board.pins.items() if short in chosen]
    begin = repeat if given["kind"] == "repeat" else start_controls
    begin(showing.dataset, pins, given["rows"], request.user)
    return redirect(showing.links.to("compare_controls"))
