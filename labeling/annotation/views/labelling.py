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
from labeling.annotation.labelling import queue, submitting
from labeling.annotation.labelling.sheet import live_fields, make_page_sheet
from labeling.annotation.labelling.turns import standing
from labeling.annotation.labels.ledger import Ledger, load, load_one, load_question
from labeling.annotation.leading.pace import own_seconds_per_row
from labeling.annotation.models import RowState, Turn
from labeling.annotation.practice.rows import is_due
from labeling.datasets.access import as_member
from labeling.datasets.guidelines import guidelines_of
from labeling.datasets.locking import one_commit_if_possible
from labeling.datasets.models import Dataset
from labeling.errors import InputError, explain
from labeling.oracle.steps import Step
from labeling.text.storable import Json, Record, Text, make_storable

AnyRecord = TypeVar("AnyRecord", bound=Record)


class Draft(Record):
    submits: int = Field(ge=0, le=10**6)
    draft: dict[str, Any] | None = None  # The page sends none when it only renews the lease.
    recount: bool = True  # whether the page wants the progress, if it sends no draft


class Reason(Record):
    reason: Text


def label_next(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    if is_due(dataset, request.user):
        return redirect("practice", dataset.pk)
    return _page(request, dataset, _next_sheet(request, dataset))


def label_row(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    turn = _own_turn(request, dataset, row_id)
    queue.renew(turn)
    return _page(request, dataset, make_page_sheet(load_one(dataset, row_id), turn))


def go_back(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """Opens the row closed before the row `?from=`, or else the latest other than `?besides=`."""
    dataset = as_member(request, dataset_id)
    closed = _closed_turns(request, dataset)
    origin = closed.filter(row_id=_row_id_in(request, "from")).first()
    if origin:
        turn: Turn | None = closed.filter(closed__lt=origin.closed).first() or origin
    else:
        turn = closed.exclude(row_id=_row_id_in(request, "besides")).first()
    return redirect("label_row", dataset.pk, turn.row_id) if turn else redirect("label", dataset.pk)


def _row_id_in(request: SignedInRequest, parameter: str) -> int:
    """Zero, which is no row's id, if the parameter is missing or is not an id."""
    text = request.GET.get(parameter, "")
    return int(text) if text.isdecimal() and len(text) < 19 else 0  # 18 digits fit 64 bits


@require_POST
def submit(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    with one_commit_if_possible():
        with transaction.atomic():
            ledgers = load_question(dataset, [row_id])
            turn = _own_turn(request, dataset, row_id)
            sent = _parse(request, submitting.Submission)
            warnings = submitting.submit(ledgers[0], turn, request.user, sent)
        following = queue.next_turn(dataset, request.user)
    # The sheet is built after the commit, so that the next person can submit meanwhile.
    sheet = _sheet(ledgers[0].dataset, following)
    return JsonResponse({"sheet": sheet, "warnings": warnings})


@require_POST
def set_aside(request: SignedInRequest, dataset_id: int, row_id: int, flag: bool) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    _own_turn(request, dataset, row_id)
    submitting.set_aside(dataset, request.user, row_id, _parse(request, Reason).reason, flag=flag)
    return JsonResponse({"sheet": _next_sheet(request, dataset)})


@require_POST
def save_draft(request: SignedInRequest, dataset_id: int, row_id: int) -> JsonResponse:
    dataset = as_member(request, dataset_id)
    turn = _own_turn(request, dataset, row_id)
    sent = _parse(request, Draft)
    if sent.draft is not None:
        submitting.save_draft(turn, make_storable(sent.draft), sent.submits)
    if sent.submits == turn.submits:
        queue.renew(turn)
    reply = live_fields(dataset, RowState.objects.get(pk=row_id), turn)
    reply["pace"] = own_seconds_per_row(dataset, request.user)
    if sent.draft is None and sent.recount:  # Counting is too slow to do for every draft.
        reply["progress"] = queue.count_progress(dataset, request.user)
    return JsonResponse(reply)


def my_labels(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_member(request, dataset_id)
    page = Paginator(_closed_turns(request, dataset), 50).get_page(request.GET.get("page"))
    ledgers = {ledger.row.pk: ledger for ledger in load(dataset, [turn.row_id for turn in page])}
    lines = [_my_labels_line(ledgers[turn.row_id], turn) for turn in page]
    context = {"dataset": dataset, "page": page, "listed": lines}
    return render(request, "annotation/my_labels.html", context)


def _my_labels_line(ledger: Ledger, turn: Turn) -> Json:
    return {
        "turn": turn,
        "question": ledger.row.question,
        "verdicts": _own_verdicts(ledger, turn, Step.SUPPORT),
        "other_steps": [
            (step, step_spec.title, verdicts)
            for step, step_spec in ledger.catalogue.steps.items()
            if step != Step.SUPPORT and (verdicts := _own_verdicts(ledger, turn, step))
        ],
        "kinds": _own_kinds(ledger, turn),
        "standing": standing(turn, ledger.state),
        "is_excluded": bool(ledger.state.exclusion),
        "has_unsent_change": bool(turn.draft and turn.draft.get("differs", True)),
    }


def _own_verdicts(ledger: Ledger, turn: Turn, step: str) -> list[str]:
    labels = (label for item in ledger.items(step) for label in ledger.latest(item))
    return [label.verdict for label in labels if label.user_id == turn.user_id]


def _own_kinds(ledger: Ledger, turn: Turn) -> list[str]:
    labels = (label for item in ledger.asked_items() for label in ledger.latest(item))
    return [name for label in labels if label.user_id == turn.user_id for name in label.kinds or ()]


def _closed_turns(request: SignedInRequest, dataset: Dataset) -> QuerySet[Turn]:
    turns = Turn.objects.filter(dataset=dataset, user=request.user, closed__isnull=False)
    return turns.select_related("user").order_by("-closed")


def _own_turn(request: SignedInRequest, dataset: Dataset, row_id: int) -> Turn:
    turn = queue.turn_on(dataset, request.user, row_id)
    if request.GET.get("turn", str(turn.pk)) != str(turn.pk):
        raise InputError("Someone else has signed in since this page was opened.")
    return turn


def _next_sheet(request: SignedInRequest, dataset: Dataset) -> Json | None:
    return _sheet(dataset, queue.next_turn(dataset, request.user))


def _sheet(dataset: Dataset, turn: Turn | None) -> Json | None:
    return make_page_sheet(load_one(dataset, turn.row_id), turn) if turn else None


def _page(request: SignedInRequest, dataset: Dataset, sheet: Json | None) -> HttpResponse:
    start = {
        "sheet": sheet,
        "progress": queue.count_progress(dataset, request.user),
        "pace": own_seconds_per_row(dataset, request.user),
    }
    context = {"dataset": dataset, "start": start, "guidelines": guidelines_of(dataset)}
    return render(request, "annotation/label.html", context)


def _parse(request: SignedInRequest, record: type[AnyRecord]) -> AnyRecord:
    try:
        return record.model_validate_json(request.body)
    except ValidationError as error:
        raise InputError(explain(error)) from error
