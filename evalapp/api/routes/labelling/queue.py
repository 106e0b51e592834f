"""Routes for labelling, for every role. Callers reach only the rows that were handed to them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from django.db import transaction
from django.http import Http404
from ninja import Router

from evalapp.api.access import ANY_ROLE, ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.shapes import Body, Document, Id, inline_enum
from labeling.annotation.labelling import queue, submitting
from labeling.annotation.labelling.offering import offered_kinds
from labeling.annotation.labelling.sheet import make_sheet
from labeling.annotation.labelling.suggesting import EditedClaims, suggest_for_edited
from labeling.annotation.labelling.turns import standing
from labeling.annotation.labels.ledger import Ledger, load_one, load_question
from labeling.annotation.models import Source, Turn
from labeling.datasets.rows import MessageRecord
from labeling.oracle.steps import Part
from labeling.text.storable import Text

dataset_router = Router(tags=["Queue"], auth=ANY_ROLE)


class AskedStep(Document):
    name: str
    """The key for its verdicts in `labels`. From its second version, a question's is `KEY@2`."""
    prompt: str
    guidelines: str
    verdicts: dict[str, str]
    """Each verdict that answers it, with its words on the page."""
    list: str
    """The list of the submission whose entries it is asked of."""
    evidence: bool
    """Whether a verdict may name a passage. `contradicted` then must."""
    verdicts_with_kinds: Sequence[str]
    """The bad verdicts, which may have `kinds` of error."""


class SuggestedPassage(Document):
    """`chunk` counts from 0, and the offsets count code points, as in a verdict's evidence."""

    chunk: int
    start: int
    end: int


class ToolResult(Document):
    call: str
    text: str


class Sheet(Document):
    """All that whoever labels a row is told about it."""

    row_id: int
    state: Annotated[Turn.State, inline_enum(Turn.State)]
    """`open` while the row still needs labels from you."""
    lease_until: datetime | None
    """After it, the row may go to someone else too. Late labels are kept, and marked."""
    excluded: bool
    """A lead has excluded the row, so no label on it counts."""
    warnings: list[str]
    """After a submit they also say which of its labels do not count, and why."""
    model_labelled: bool
    question: str
    unscored_context: list[MessageRecord]
    contexts: list[str]
    tool_results: list[ToolResult]
    """Further sources. In evidence, their `chunk` counts on from the last of `contexts`."""
    answer: str
    reference: str | None
    """Only if a step asks about it."""
    steps: list[AskedStep]
    may_reword: list[Part]
    """The texts whose claims you may still split, merge and reword."""
    suggestions: list[list[SuggestedPassage]]
    """For each claim of the submission's `answer`, the passages that come close, best first."""
    submission: submitting.Submission
    """With your labels so far. Fill in each `labels`, add `source`, and send it back."""


class Next(Document):
    sheet: Sheet | None
    """Null when no row has a place for you."""


class Suggested(Document):
    suggestions: list[list[SuggestedPassage]]
    """For each claim that was sent, as in a sheet."""


class Labelling(submitting.Submission):
    """A sheet's `submission`, filled in. Its `source` says who really gave the verdicts."""

    source: Source


class OfferedKinds(Document):
    kinds: list[str]


class Reason(Body):
    reason: Text


@dataset_router.post("/queue/next", response=Next)
def take_next_row(request: ApiRequest) -> Next:
    """The row already in your hands, with its lease renewed, or else the next of your queue."""
    turn = queue.next_turn(request.dataset, request.user)
    if turn is None:
        return Next(sheet=None)
    return Next(sheet=_sheet(load_one(request.dataset, turn.row_id), turn))


@dataset_router.get("/queue/{int:row_id}", response=Sheet)
def get_sheet(request: ApiRequest, row_id: Id) -> Sheet:
    """Of a row that was handed to you, now or earlier."""
    turn = _require_turn(request, row_id)
    return _sheet(load_one(request.dataset, row_id), turn)


@dataset_router.get("/queue/{int:row_id}/kinds", response=OfferedKinds)
def get_offered_kinds(request: ApiRequest, row_id: Id) -> OfferedKinds:
    """Kinds of error that are in use, without any that would tell of others' labels on this row."""
    turn = _require_turn(request, row_id)
    return OfferedKinds(kinds=offered_kinds(request.dataset, request.user, turn.row))


@dataset_router.post("/queue/{int:row_id}/labels", response=Sheet)
def submit_labels(request: ApiRequest, row_id: Id, body: Labelling) -> Sheet:
    """Appends what has changed, so the same labels twice are stored once.

    `source` is `human` only if a person gave each verdict. `model` takes a model-labelled dataset.
    """
    with transaction.atomic():
        ledger = load_question(request.dataset, [row_id])[0]
        turn = _require_turn(request, row_id)
        warnings = submitting.submit(ledger, turn, request.user, body, body.source)
    return _sheet(ledger, turn, warnings)


@dataset_router.post("/queue/{int:row_id}/suggestions", response=Suggested)
def suggest_evidence(request: ApiRequest, row_id: Id, body: EditedClaims) -> Suggested:
    """For claims that you have split, merged or reworded. It stores nothing."""
    _require_turn(request, row_id)
    entries = suggest_for_edited(load_one(request.dataset, row_id), body)
    return Suggested(suggestions=[entry["passages"] for entry in entries])


@dataset_router.post("/queue/{int:row_id}/skip", response={204: None})
def skip_row(request: ApiRequest, row_id: Id, body: Reason) -> None:
    """Hands the row to the others."""
    _require_turn(request, row_id)
    submitting.set_aside(request.dataset, request.user, row_id, body.reason, flag=False)


@dataset_router.post("/queue/{int:row_id}/flag", response={204: None})
def flag_row(request: ApiRequest, row_id: Id, body: Reason) -> None:
    """Holds the row until a lead has looked at it."""
    _require_turn(request, row_id)
    submitting.set_aside(request.dataset, request.user, row_id, body.reason, flag=True)


def _require_turn(request: ApiRequest, row_id: Id) -> Turn:
    try:
        return queue.turn_on(request.dataset, request.user, row_id)
    except Http404:
        raise not_found("row_id") from None


def _sheet(ledger: Ledger, turn: Turn, warnings: Sequence[str] = ()) -> Sheet:
    # A judge's hints are left out, because a program would hand them straight back as labels.
    sheet = make_sheet(ledger, turn, with_hints=False)
    return Sheet(
        row_id=turn.row_id,
        state=standing(turn, ledger.state),
        lease_until=turn.lease_until,
        excluded=sheet["excluded"],
        warnings=[*warnings, *sheet["warnings"]],
        model_labelled=ledger.dataset.model_labelled,
        question=sheet["question"],
        unscored_context=ledger.row.unscored_context,
        tool_results=[
            ToolResult(call=source.call, text=source.text)
            for source in ledger.row.sources
            if source.is_tool
        ],
        contexts=ledger.row.contexts,
        answer=sheet["answer"],
        reference=sheet["reference"] or None,
        steps=[step | {"verdicts": dict(step["verdicts"])} for step in sheet["steps"]],
        may_reword=sheet["shapes"],
        suggestions=[entry["passages"] for entry in sheet["suggestions"][Part.ANSWER]],
        submission=sheet["work"],
    )
