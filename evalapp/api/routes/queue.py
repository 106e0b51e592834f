"""Labelling, for every role. A row is open to someone only through their own turn."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from django.db import transaction
from django.http import Http404
from ninja import Router

from evalapp.api.access import ANY_ROLE, Call
from evalapp.api.errors import missing
from evalapp.api.shapes import Body, Document, Id, inline
from labeling.annotation.labelling import queue, submitting
from labeling.annotation.labelling.sheet import make_sheet
from labeling.annotation.labelling.turns import standing
from labeling.annotation.labels.ledger import Ledger, load_one, load_question
from labeling.annotation.models import Source, Turn
from labeling.datasets.rows import MessageRecord
from labeling.oracle.steps import Part, Step
from labeling.text.storable import Text

of_a_dataset = Router(tags=["Queue"], auth=ANY_ROLE)


class AskedStep(Document):
    name: Step
    prompt: str
    verdicts: dict[str, str]
    """Each verdict that answers it, with its words on the page."""
    list: str
    """The list of the submission whose entries it is asked of."""
    evidence: bool
    """Whether a verdict may name a passage. `contradicted` then must."""


class Sheet(Document):
    """All that whoever labels a row is told about it."""

    row_id: int
    state: Annotated[Turn.State, inline(Turn.State)]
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
    answer: str
    reference: str | None
    """Only if a step asks about it."""
    steps: list[AskedStep]
    may_reword: list[Part]
    """The texts whose claims you may still split, merge and reword."""
    submission: submitting.Submission
    """With your labels so far. Fill in each `labels`, add `source`, and send it back."""


class Next(Document):
    sheet: Sheet | None
    """Null when no row has a place for you."""


class Labelling(submitting.Submission):
    """A sheet's `submission`, filled in. Its `source` says who really gave the verdicts."""

    source: Source


class Reason(Body):
    reason: Text


@of_a_dataset.post("/queue/next", response=Next)
def take_next_row(request: Call) -> Next:
    """The row already in your hands, with its lease renewed, or else the next of your queue."""
    turn = queue.next_turn(request.dataset, request.user)
    return Next(sheet=turn and _sheet(load_one(request.dataset, turn.row_id), turn))


@of_a_dataset.get("/queue/{int:row_id}", response=Sheet)
def get_sheet(request: Call, row_id: Id) -> Sheet:
    """Of a row that was handed to you, now or earlier."""
    turn = _turn(request, row_id)
    return _sheet(load_one(request.dataset, row_id), turn)


@of_a_dataset.post("/queue/{int:row_id}/labels", response=Sheet)
def submit_labels(request: Call, row_id: Id, body: Labelling) -> Sheet:
    """Appends what has changed, so the same labels twice are stored once.

    `source` is `human` only if a person gave each verdict. `model` takes a model-labelled dataset.
    """
    with transaction.atomic():
        ledgers = load_question(request.dataset, [row_id])
        turn = _turn(request, row_id)
        warnings = submitting.submit(ledgers[0], turn, request.user, body, body.source)
    return _sheet(ledgers[0], turn, warnings)


@of_a_dataset.post("/queue/{int:row_id}/skip", response={204: None})
def skip_row(request: Call, row_id: Id, body: Reason) -> None:
    """Hands the row to the others."""
    _turn(request, row_id)
    submitting.set_aside(request.dataset, request.user, row_id, body.reason, flag=False)


@of_a_dataset.post("/queue/{int:row_id}/flag", response={204: None})
def flag_row(request: Call, row_id: Id, body: Reason) -> None:
    """Holds the row until a lead has looked at it."""
    _turn(request, row_id)
    submitting.set_aside(request.dataset, request.user, row_id, body.reason, flag=True)


def _turn(request: Call, row_id: Id) -> Turn:
    try:
        return queue.turn_on(request.dataset, request.user, row_id)
    except Http404:
        raise missing("row_id") from None


def _sheet(ledger: Ledger, turn: Turn, warnings: Sequence[str] = ()) -> Sheet:
    # Without a judge's hints, which a program would hand straight back as labels.
    shown = make_sheet(ledger, turn, with_hints=False)
    return Sheet(
        row_id=turn.row_id,
        state=standing(turn, ledger.state),
        lease_until=turn.lease_until,
        excluded=shown["excluded"],
        warnings=[*warnings, *shown["warnings"]],
        model_labelled=ledger.dataset.model_labelled,
        question=shown["question"],
        unscored_context=shown["context"],
        contexts=[chunk["text"] for chunk in shown["chunks"]],
        answer=shown["answer"],
        reference=shown["reference"] or None,
        steps=[step | {"verdicts": dict(step["verdicts"])} for step in shown["steps"]],
        may_reword=shown["shapes"],
        submission=shown["work"],
    )
