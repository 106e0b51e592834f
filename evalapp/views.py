"""The views that belong to no app: the home page, the health check and the page for a failure."""

import logging
import sys

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import Error, OperationalError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views import defaults

from evalapp.files.imports.empty_dataset import make_dataset
from evalapp.judging.models import Run
from labeling.accounts.access import SignedInRequest, require_lead
from labeling.accounts.models import User
from labeling.annotation.labelling.queue import count_progress
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME


class NewDatasetForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME, help_text="Traces reach it when this is their project's name."
    )
    patterns = forms.CharField(
        label="Your own masking patterns",
        required=False,
        help_text=r"One regular expression a line, such as CUSTOMER=C-\d{6}",
        widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
    )


def home(request: SignedInRequest) -> HttpResponse:
    form = NewDatasetForm(request.POST or None)
    if form.is_bound:
        require_lead(request.user)
    if form.is_valid():
        try:
            return _make_dataset(request, **form.cleaned_data)
        except InputError as error:
            form.add_error(str(error.where[0]), str(error))
    datasets = Dataset.objects.open_to(request.user).order_by("name")
    context = {
        "datasets": [_card(dataset, request.user) for dataset in datasets.filter(archived=None)],
        "archived": datasets.exclude(archived=None) if request.user.is_lead else [],
        "is_running": Run.objects.filter(dataset__in=datasets, state=Run.State.RUNNING).exists(),
        "form": form,
    }
    return render(request, "home.html", context)


def _card(dataset: Dataset, user: User) -> dict[str, object]:
    return {
        "dataset": dataset,
        "rows": RowState.objects.of(dataset).count(),
        "excluded": RowState.objects.of(dataset).filter(stage=Stage.EXCLUDED).count(),
        "progress": count_progress(dataset, user),
        "run": dataset.runs.filter(state__in=[Run.State.RUNNING, Run.State.PAUSED]).first(),
    }


def _make_dataset(request: SignedInRequest, name: str, patterns: str) -> HttpResponse:
    """Saves the masking patterns at once, because an application may already be sending traces."""
    dataset, is_new = make_dataset(request.user, name, patterns.splitlines() or None)
    messages.success(request, f"Made {dataset}." if is_new else f"You already have {dataset}.")
    return redirect("production_traces", dataset.pk)


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error as error:
        logging.getLogger(__name__).warning("The database cannot be reached: %s", error)
        return HttpResponse("no database\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles an uncaught error. Neither page reads the database."""
    if isinstance(sys.exception(), OperationalError):
        return HttpResponse(render_to_string("503.html"), status=503, headers={"Retry-After": "5"})
    return defaults.server_error(request)
