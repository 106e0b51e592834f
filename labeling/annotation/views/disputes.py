"""The pages on which a lead settles disputes, or decides any one item of a row."""

from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from labeling.accounts.access import SignedInRequest
from labeling.annotation.labels.ledger import Item, load_one
from labeling.annotation.leading import actions
from labeling.annotation.leading.history import Judging
from labeling.annotation.leading.marking import MarkedRow
from labeling.annotation.leading.renaming import list_kinds
from labeling.annotation.models import RowState, Stage
from labeling.annotation.views.forms import DecisionForm, cleaned_or_refuse
from labeling.annotation.views.refusing import refusal_page
from labeling.datasets.access import as_lead, row_in
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.kinds import verdicts_with_kinds, write_kinds

_FLAGS_LISTED = 50


def disputes(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """One dispute at a time. Settling it brings the next one to the same place."""
    dataset = as_lead(request, dataset_id)
    states = RowState.objects.of(dataset).order_by("rank")
    disputed = states.filter(~Q(stage=Stage.EXCLUDED), disputes__gt=0).values_list("pk", "disputes")
    places = [(row_id, nth) for row_id, count in disputed for nth in range(count)]
    flagged = states.filter(stage=Stage.FLAGGED).select_related("row")
    context = {"dataset": dataset, "total": len(places), "flagged": flagged[:_FLAGS_LISTED]}
    if places:
        parameter = request.GET.get("at", "")
        wanted = int(parameter[:9]) if parameter.isdecimal() else 1  # int() refuses a huge one
        at = max(1, min(wanted, len(places)))
        row_id, nth = places[at - 1]
        ledger = load_one(dataset, row_id)
        items = ledger.disputes()[: nth + 1]
        if items:  # Another lead may have just settled the row's disputes.
            context |= _decision_context(Judging(ledger, items[-1])) | {"at": at}
    return render(request, "annotation/disputes.html", context)


def decide(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    row = row_in(dataset, row_id)
    if request.method != "POST":
        return _decision_page(request, dataset, row.pk)
    form = DecisionForm(request.POST)
    try:
        filled = cleaned_or_refuse(form)
        item = Item(filled["step"], filled["claim"], filled["chunk"])
        actions.decide(
            dataset,
            request.user,
            row.pk,
            item,
            verdict=filled["verdict"],
            reason=filled["reason"],
            evidence=filled["evidence"],
            kinds=filled["kinds"],
        )
    except InputError as error:
        return _refused_decision_page(request, dataset, row.pk, form.cleaned_data, error)
    if filled["naming"]:
        messages.success(request, "Your decision is saved.")
        query = QueryDict(filled["naming"]).urlencode()
        return redirect(f"{reverse('compare_kind_rows', args=[dataset.pk])}?{query}")
    if filled["at"]:
        words = dataset.catalogue.steps[item.step].verdicts[filled["verdict"]]
        on_row_page = _way_back(dataset, row.pk, item)
        message = format_html('Decided: {}. <a href="{}">Change it</a>', words, on_row_page)
        messages.success(request, message)
    return redirect(_way_back(dataset, row.pk, item, filled["at"]))


def _decision_page(request: SignedInRequest, dataset: Dataset, row_id: int) -> HttpResponse:
    """It starts from the present decision, if there is one."""
    ledger = load_one(dataset, row_id)
    items = {item.anchor: item for item in ledger.asked_items()}
    item = items.get(request.GET.get("on", ""))
    if item is None:
        messages.warning(request, actions.NOT_ASKED)
        return redirect("row", dataset.pk, row_id)
    context = _decision_context(Judging(ledger, item)) | {"back": _way_back(dataset, row_id, item)}
    context["naming"] = request.GET.get("naming")
    if decision := ledger.decision(item):
        context["filled"] = {
            "verdict": decision.verdict,
            "reason": decision.note,
            "evidence": decision.evidence,
            "kinds": write_kinds(ledger.kind_names.present_names(decision.kinds)),
        }
    elif context["naming"]:  # The lead has come to name a kind, and the verdict is to stay.
        labels = [label for label in ledger.counted(item) if label.evidence]
        context["filled"] = {
            "verdict": ledger.tally(item).verdict,
            "evidence": labels[0].evidence if labels else None,
            "kinds": write_kinds(ledger.kind_names.present_names(ledger.kinds(item))),
        }
    return render(request, "annotation/decide.html", context)


def _refused_decision_page(
    request: SignedInRequest,
    dataset: Dataset,
    row_id: int,
    filled: dict[str, Any],
    error: InputError,
) -> HttpResponse:
    """The form again, as it was filled in. `filled` has only the fields that could be read."""
    ledger = load_one(dataset, row_id)
    item = (
        Item(filled["step"], filled.get("claim"), filled.get("chunk")) if "step" in filled else None
    )
    if item is None or item not in ledger.asked_items():
        back = reverse("row", args=[dataset.pk, row_id])
        return refusal_page(request, dataset, error, fields={"reason": "The reason"}, back=back)
    context = _decision_context(Judging(ledger, item)) | {
        "error": error,
        "filled": filled | {name: request.POST.get(name, "") for name in ("reason", "kinds")},
        "at": filled.get("at"),
        "naming": filled.get("naming"),
        "back": _way_back(dataset, row_id, item, filled.get("at")),
    }
    return render(request, "annotation/decide.html", context, status=400)


def _decision_context(judging: Judging) -> dict[str, Any]:
    row = judging.ledger.row
    closest = [passage for passage, _ in judging.passages[:1]]
    return {
        "dataset": judging.ledger.dataset,
        "row": row,
        "judging": judging,
        "takes_kinds": bool(verdicts_with_kinds(judging.step_spec)),
        "known_kinds": list_kinds(judging.ledger.dataset),
        "marked": MarkedRow(judging.ledger, judging.evidence or closest, judging.item),
        "is_suggested": bool(closest and not judging.evidence),
        # The lead sees the reference only in the steps in which the annotators saw it.
        "reference": row.reference if judging.step_spec.uses_reference else "",
    }


def _way_back(dataset: Dataset, row_id: int, item: Item, at: int | None = None) -> str:
    """To the place among the disputes that the lead came from, or else to the row's page."""
    if at:
        return f"{reverse('disputes', args=[dataset.pk])}?at={at}"
    return f"{reverse('row', args=[dataset.pk, row_id])}#{item.anchor}"
