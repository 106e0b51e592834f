"""An annotator's pages. A row is open to them only through their own turn."""

from typing import Any, TypeVar

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from pydantic import Field, ValidationError

from labeling.accounts.access import SignedInRequest
from labeling.annotation import queue, submitting
from labeling.annotation.ledger import Item, load, load_one, load_question
from labeling.annotation.models import Turn
from labeling.annotation.sheet import Json, make_sheet
from labeling.annotation.turns import standing
from labeling.datasets.access import as_member
from labeling.datasets.locking import one_commit_if_possible
from labeling.datasets.models import Dataset
from labeling.errors import InputError, explain
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Record, Text, make_storable

R = TypeVar("R", bound=Record)


class Draft(Record):
    submits: int = Field(ge=0, le=10**6)
    draft: dict[str, Any] | None = None  # none for a mere sign of life


class Reason(Record):
    reason: Text


def label(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    return _page(request, dataset, _next_sheet(request, dataset))


def label_row(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    turn = _turn(request, dataset, row_id)
    queue.renew(turn)
    return _page(request, dataset, make_sheet(load_one(dataset, row_id), turn))


def back(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """The row that they finished before the one named by `from`, or their last."""
    dataset = as_member(request, dataset_id)
    closed = _closed(request, dataset)
    origin = request.GET.get("from", "")
    if origin.isdecimal() and len(origin) < 19 and (at := closed.filter(row_id=origin).first()):
        turn = closed.filter(closed__lt=at.closed).first() or at
        return redirect("label_row", dataset.pk, turn.row_id)
    last = closed.first()
    return redirect("label_row", dataset.pk, last.row_id) if last else redirect("label", dataset.pk)


@require_POST
def submit(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    with one_commit_if_possible():
        with transaction.atomic():
            ledgers = load_question(dataset, [row_id])
            turn = _turn(request, dataset, row_id)
            sent = _parse(request, submitting.Submission)
            submitting.submit(ledgers[0], turn, request.user, sent)
        following = queue.next_turn(dataset, request.user)
    return JsonResponse({"sheet": _sheet(dataset, following)})  # while the next person submits


@require_POST
def set_aside(request: SignedInRequest, dataset_id: int, row_id: int, flag: bool) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    _turn(request, dataset, row_id)
    submitting.set_aside(dataset, request.user, row_id, _parse(request, Reason).reason, flag=flag)
    return JsonResponse({"sheet": _next_sheet(request, dataset)})


@require_POST
def draft(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    turn, sent = _turn(request, dataset, row_id), _parse(request, Draft)
    if sent.draft is not None:
        submitting.save_draft(turn, make_storable(sent.draft), sent.submits)
    is_current = sent.submits == turn.submits
    reply: Json = {
        "submits": turn.submits,
        "lapsed": is_current and turn.state == Turn.State.OPEN and not queue.renew(turn),
    }
    if sent.draft is None:  # counting takes longer than labelling may, so only now and then
        reply["progress"] = queue.progress(dataset, request.user)
    return JsonResponse(reply)


def my_labels(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    page = Paginator(_closed(request, dataset), 50).get_page(request.GET.get("page"))
    ledgers = {one.row.pk: one for one in load(dataset, [turn.row_id for turn in page])}
    listed = []
    for turn in page:
        ledger = ledgers[turn.row_id]
        items = (Item(Step.SUPPORT, claim.pk) for claim in ledger.current_claims(Part.ANSWER))
        labels = (label for item in items for label in ledger.latest(item))
        own = [label.verdict for label in labels if label.user_id == request.user.pk]
        listed.append((turn, standing(turn, ledger.state), ledger.row.question, own))
    context = {"dataset": dataset, "page": page, "listed": listed}
    return render(request, "annotation/my_labels.html", context)


def _closed(request: SignedInRequest, dataset: Dataset) -> QuerySet[Turn]:
    turns = Turn.objects.filter(dataset=dataset, user=request.user, closed__isnull=False)
    return turns.order_by("-closed")


def _turn(request: SignedInRequest, dataset: Dataset, row_id: int) -> Turn:
    turn = queue.turn_on(dataset, request.user, row_id)
    if request.GET.get("turn", str(turn.pk)) != str(turn.pk):
        raise InputError("Someone else has signed in since this page was opened.")
    return turn


def _next_sheet(request: SignedInRequest, dataset: Dataset) -> Json | None:
    return _sheet(dataset, queue.next_turn(dataset, request.user))


def _sheet(dataset: Dataset, turn: Turn | None) -> Json | None:
    return make_sheet(load_one(dataset, turn.row_id), turn) if turn else None


def _page(request: SignedInRequest, dataset: Dataset, sheet: Json | None) -> HttpResponse:
    start = {"sheet": sheet, "progress": queue.progress(dataset, request.user)}
    return render(request, "annotation/label.html", {"dataset": dataset, "start": start})


def _parse(request: SignedInRequest, record: type[R]) -> R:
    try:
        return record.model_validate_json(request.body)
    except ValidationError as error:
        raise InputError(explain(error)) from error
