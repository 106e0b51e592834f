from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.annotation import leading
from labeling.annotation.history import Judging
from labeling.annotation.ledger import Item, load_one
from labeling.annotation.marking import marked_chunks
from labeling.annotation.models import RowState, Stage
from labeling.annotation.views.forms import DecisionForm, valid
from labeling.datasets.access import as_lead, row_in
from labeling.oracle.steps import ASKING


def disputes(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """One dispute at a time. Settling it brings the next one to the same place."""
    dataset = as_lead(request, dataset_id)
    states = RowState.objects.of(dataset).order_by("rank")
    disputed = states.filter(~Q(stage=Stage.EXCLUDED), disputes__gt=0).values_list("pk", "disputes")
    places = [(row_id, nth) for row_id, count in disputed for nth in range(count)]
    flagged = states.filter(stage=Stage.FLAGGED).select_related("row")
    context = {"dataset": dataset, "total": len(places), "flagged": flagged[:50]}
    if places:
        asked = request.GET.get("at", "")
        at = max(1, min(int(asked[:9]) if asked.isdecimal() else 1, len(places)))
        row_id, nth = places[at - 1]
        ledger = load_one(dataset, row_id)
        if items := ledger.disputes()[: nth + 1]:  # unless another lead has just settled it
            row, judging = ledger.row, Judging(ledger, items[-1])
            closest = [passage for passage, _ in judging.passages[:1]]
            context |= {
                "at": at,
                "row": row,
                "judging": judging,
                "chunks": marked_chunks(row.contexts, judging.evidence or closest),
                "is_suggested": bool(closest and not judging.evidence),
                # The lead is kept from it where the annotators were.
                "reference": row.reference if judging.asking.uses_reference else "",
            }
    return render(request, "annotation/disputes.html", context)


@require_POST
def decide(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    row, given = row_in(dataset, row_id), valid(DecisionForm(request.POST))
    item = Item(given["step"], given["claim"], given["chunk"])
    leading.decide(
        dataset, request.user, row.pk, item, given["verdict"], given["reason"], given["evidence"]
    )
    on_row_page = f"{reverse('row', args=[dataset.pk, row.pk])}#{item.anchor}"
    if given["at"]:
        words = ASKING[item.step].verdicts[given["verdict"]]
        message = format_html('Decided: {}. <a href="{}">Change it</a>', words, on_row_page)
        messages.success(request, message)
        return redirect(f"{reverse('disputes', args=[dataset.pk])}?at={given['at']}")
    return redirect(on_row_page)
