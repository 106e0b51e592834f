import logging

from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evalapp.judging.models import Run
from labeling.accounts.access import SignedInRequest
from labeling.annotation.queue import progress
from labeling.datasets.models import Dataset, Row


def home(request: SignedInRequest) -> HttpResponse:
    own = Dataset.objects.open_to(request.user).order_by("name")
    datasets = [
        {
            "dataset": dataset,
            "rows": Row.objects.of(dataset).count(),
            "progress": progress(dataset, request.user),
            "run": dataset.runs.filter(state__in=[Run.State.RUNNING, Run.State.PAUSED]).first(),
        }
        for dataset in own.filter(archived=None)
    ]
    is_running = Run.objects.filter(dataset__in=own, state=Run.State.RUNNING).exists()
    archived = own.exclude(archived=None) if request.user.is_lead else []
    context = {"datasets": datasets, "archived": archived, "is_running": is_running}
    return render(request, "home.html", context)


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error as error:
        logging.getLogger(__name__).warning("The database cannot be reached: %s", error)
        return HttpResponse("no database\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")
