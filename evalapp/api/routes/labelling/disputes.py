"""The routes with which a lead settles disputes, decides any item of a row, and revises claims."""

from django.db.models import Q
from ninja import Query, Router
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Body, Choice, Document, Id, Reason
from labeling.annotation.labels.claims import MAX_CLAIMS, ClaimText
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, Ledger, load, load_one
from labeling.annotation.leading import actions
from labeling.annotation.leading.history import Judging
from labeling.annotation.models import Label, RowState, Stage
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError, blaming
from labeling.oracle.kinds import read_kinds
from labeling.oracle.steps import Part, Step
from labeling.text.storable import FilledName, Name

dataset_router = Router(tags=["Disputes and decisions"])


class CountedLabel(Document):
    annotator: str
    verdict: str
    evidence: Evidence | None
    note: str
    decision: bool


class RowItem(Document):
    """One thing that is asked of a row. Its `step`, `claim` and `chunk` name it in a decision."""

    step: str
    claim: int | None
    """The id of the claim that it is about."""
    chunk: int | None
    subject: str
    verdict: str | None
    """Null while labels are missing, or while it is disputed."""
    disputed: bool
    choices: list[str]
    """The verdicts that a decision can give."""
    labels: list[CountedLabel]


class RowItems(Document):
    row_id: int
    id: str
    """The one from your files."""
    items: list[RowItem]


class NewDecision(Body):
    step: FilledName = Step.SUPPORT
    claim: Id | None = None
    chunk: Id | None = None
    verdict: FilledName
    reason: Reason = ""
    """It is needed, unless you keep the verdict and only name its `kinds`."""
    evidence: Evidence | None = None
    """A contradiction needs it."""
    kinds: list[Name] = Field(default=[], max_length=100)
    """With a bad verdict, they replace the kinds of error that the annotators gave."""


class RevisedClaims(Body):
    part: Choice[Part] = Part.ANSWER
    claims: list[ClaimText] = Field(min_length=1, max_length=MAX_CLAIMS)
    """All of that part's claims, in their order."""
    reason: Reason = ""


def row_of(request: ApiRequest, row_id: int) -> Row:
    return get_or_404(Row.objects.of(request.dataset).only("pk"), "row_id", row_id)


@dataset_router.get("/disputes", response=Page[RowItems])
def list_disputes(request: ApiRequest, query: Query[Paging]) -> Page[RowItems]:
    """The rows on which the annotators have no majority, each with its disputed items."""
    dataset = request.dataset
    disputed = RowState.objects.of(dataset).filter(~Q(stage=Stage.EXCLUDED), disputes__gt=0)
    return paginate(disputed, query, lambda states: _with_disputes(dataset, states))


@dataset_router.get("/rows/{int:row_id}/items", response=RowItems)
def list_row_items(request: ApiRequest, row_id: Id) -> RowItems:
    """All that is asked of the row, with the labels that count."""
    return _all_items(request.dataset, row_of(request, row_id))


@dataset_router.post("/rows/{int:row_id}/decisions", response=RowItems)
def decide_item(request: ApiRequest, row_id: Id, body: NewDecision) -> RowItems:
    """Settles one item, whether or not it is disputed. The same decision again adds nothing."""
    dataset, row = request.dataset, row_of(request, row_id)
    with blaming("step"):
        item = Item(dataset.catalogue.step_named(body.step), body.claim, body.chunk)
    try:
        kinds = read_kinds(body.kinds)
    except ValueError as error:
        raise InputError(str(error)).at("kinds") from error
    actions.decide(
        dataset, request.user, row.pk, item, body.verdict, body.reason, body.evidence, kinds
    )
    return _all_items(dataset, row)


@dataset_router.put("/rows/{int:row_id}/claims", response=RowItems)
def revise_claims(request: ApiRequest, row_id: Id, body: RevisedClaims) -> RowItems:
    """Labels on unchanged claims stay. The row returns to the queue for the others."""
    row = row_of(request, row_id)
    with blaming("claims"):
        actions.revise(request.dataset, request.user, row.pk, body.part, body.claims, body.reason)
    return _all_items(request.dataset, row)


def _with_disputes(dataset: Dataset, states: list[RowState]) -> list[RowItems]:
    ledgers = sorted(load(dataset, [state.pk for state in states]), key=lambda one: one.row.pk)
    return [_row_items(ledger, ledger.disputes()) for ledger in ledgers]


def _all_items(dataset: Dataset, row: Row) -> RowItems:
    ledger = load_one(dataset, row.pk)
    return _row_items(ledger, list(ledger.asked_items()))


def _row_items(ledger: Ledger, items: list[Item]) -> RowItems:
    listed = [_row_item(Judging(ledger, item)) for item in items]
    return RowItems(row_id=ledger.row.pk, id=ledger.row.key, items=listed)


def _row_item(judging: Judging) -> RowItem:
    return RowItem(
        step=judging.ledger.catalogue.name_to_type(judging.item.step),
        claim=judging.item.claim_id,
        chunk=judging.item.chunk,
        subject=judging.subject,
        verdict=judging.tally.verdict,
        disputed=judging.tally.disputed,
        choices=list(judging.step_spec.sure_verdicts),
        labels=[_counted_label(label) for label in judging.labels],
    )


def _counted_label(label: Label) -> CountedLabel:
    return CountedLabel.model_validate(vars(label) | {"decision": label.is_decision})
