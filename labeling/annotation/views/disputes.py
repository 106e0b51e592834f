from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.annotation import leading
from labeling.annotation.history import Judging
from labeling.annotation.ledger import Item, load_one
from labeling.annotation.models import RowState, Stage
from labeling.annotation.views.forms import DecisionForm, valid
from labeling.datasets.access import as_lead, row_in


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
            context |= {"at": at, "row": ledger.row, "judging": Judging(ledger, items[-1])}
    return render(request, "annotation/disputes.html", context)


@require_POST
def decide(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    row, given = row_in(dataset, row_id), valid(DecisionForm(request.POST))
    item = Item(given["step"], given["claim"], given["chunk"])
    leading.decide(
        dataset, request.user, row.pk, item, given["verdict"], given["reason"], given["evidence"]
    )
    if given["at"]:
        return redirect(f"{reverse('disputes', args=[dataset.pk])}?at={given['at']}")
    return redirect("row", dataset.pk, row.pk)
