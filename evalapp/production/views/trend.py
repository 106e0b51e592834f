import numpy as np
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render

from evalapp.comparison.loading.oracles import Reader
from evalapp.production.sampling.form import rule_of
from evalapp.production.trend.chart import chart
from evalapp.production.trend.figures import trend
from evalapp.production.trend.findings import failures, findings
from evalapp.production.trend.sample import Sample, Scores
from evalapp.production.trend.window import window_of
from evalapp.stats.direction import Direction
from evalapp.stats.figure import known
from labeling.accounts.access import SignedInRequest
from labeling.annotation.labels.exposure import saw_scores
from labeling.datasets.access import as_lead
from labeling.datasets.models import Row
from labeling.errors import InputError

LISTED = 10


def trend_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    try:
        found, status = trend(window_of(dataset, request.GET)), 200
    except InputError as error:
        messages.error(request, f"{error} The latest days are shown instead.")
        found, status = trend(window_of(dataset, {})), 400
    pins = [
        {
            "pin": scores.pin,
            "cell": found.whole.cells[line],
            "failures": failures(scores),
            "chart": chart(found, line),
            "agreement": found.agreements[line],
        }
        for line, scores in enumerate(found.sample.pins)
    ]
    # Only on request, since whoever has seen a row's score can no longer label it blind.
    shown = next(
        (one for one in found.sample.pins if one.pin.short == request.GET.get("pin")), None
    )
    failed = "failed" in request.GET
    rows = []
    if shown:
        direction = Reader(dataset).read(shown.pin).direction
        rows = _rows(found.sample, shown, direction, failed)
    saw_scores(request.user, [row.pk for row, _, _ in rows])
    context = {
        "dataset": dataset,
        "trend": found,
        "window": found.window,
        "findings": list(findings(found)),
        "pins": pins,
        "listed": shown and {"pin": shown.pin, "failed": failed, "rows": rows},
        "versions": dataset.rag_versions(),
        "rule": rule_of(dataset),
        "has_traces": dataset.traces.filter(row__isnull=False).exists(),
    }
    return render(request, "production/trend.html", context, status=status)


def _rows(
    sample: Sample, scores: Scores, direction: Direction, failed: bool
) -> list[tuple[Row, float, str]]:
    """The latest that failed, or else the worst."""
    places = np.flatnonzero(scores.failed if failed else known(scores.values))[::-1]
    chosen: dict[int, int] = {}
    if not failed:
        places = places[np.argsort(direction.merits(scores.values[places]), kind="stable")]
    for place in places:
        if len(chosen) == LISTED:
            break
        chosen.setdefault(sample.traces[place].row_id, place)
    rows = Row.objects.defer("contexts").in_bulk(chosen)
    return [
        (rows[pk], scores.values[place], scores.outcomes[place]) for pk, place in chosen.items()
    ]
