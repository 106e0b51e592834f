"""The routes with which a lead reviews where a judge and the labels differ."""

from typing import Annotated

from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.filters import ScopeFields
from evalapp.api.routes.labelling.disputes import row_of
from evalapp.api.shapes import Body, Choice, Document, Id, Input, Phrase, Reason, inline_enum
from evalapp.comparison.analysis import caching
from evalapp.comparison.disagreements import deciding
from evalapp.comparison.disagreements.review import Difference
from evalapp.comparison.models import Review
from evalapp.comparison.report.document import Report
from evalapp.comparison.trials.prioritising import put_disagreements_first
from evalapp.judging.scores.used_pins import pin_in
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import Ledger, load_one
from labeling.errors import InputError, blaming
from labeling.text.storable import Name

dataset_router = Router(tags=["Disputes and decisions"])

Right = Annotated[Review.Right, inline_enum(Review.Right)]


class LastReview(Document):
    right: Right
    note: str
    author: str


class RowDifference(Document):
    key: str
    pin: str
    subject: str
    """The claim or chunk. Empty where the score differs as a whole."""
    causes: list[str]
    words: str
    judges_verdict: str | None
    """The label that would agree with the judge. Null if no single label can be corrected."""
    review: LastReview | None


class RowDifferences(Document):
    differences: list[RowDifference]


class DifferenceQuery(Input):
    ratings: bool | None = None
    """Against imported ratings, or against labels, as in the report."""


class NewReview(DifferenceQuery, Body):
    difference: Phrase
    """Its `key`."""
    right: Choice[Right]
    """`judge` corrects the label to `verdict`. `flawed` excludes the row."""
    note: Reason = ""
    verdict: Name = ""
    evidence: Evidence | None = None
    for_all_open: bool = False
    """Say the same of the row's other differences that have no review."""


class Prioritising(ScopeFields, Body):
    pin: Name = ""
    """Any pin of the oracle whose pins you mean. By default, the first oracle of the report."""


class Prioritised(Document):
    rows: int


@dataset_router.get("/rows/{int:row_id}/differences", response=RowDifferences)
def list_differences(
    request: ApiRequest, row_id: Id, query: Query[DifferenceQuery]
) -> RowDifferences:
    """Labels that you later give to this row are marked not blind."""
    return _differences(request, row_of(request, row_id).pk, query.ratings)


@dataset_router.post("/rows/{int:row_id}/reviews", response=RowDifferences)
def review_difference(request: ApiRequest, row_id: Id, body: NewReview) -> RowDifferences:
    """Says who is right, and gives the differences that then remain."""
    row = row_of(request, row_id)
    deciding.record_review(
        request.dataset,
        request.user,
        row.pk,
        body.difference,
        body.right,
        body.note,
        verdict=body.verdict,
        evidence=body.evidence,
        for_all_open=body.for_all_open,
        ratings=body.ratings,
    )
    return _differences(request, row.pk, body.ratings)


@dataset_router.post("/disagreements/label-first", response=Prioritised)
def label_disagreements_first(request: ApiRequest, body: Prioritising) -> Prioritised:
    """Puts the waiting rows on which the pins are far apart first in the queue."""
    dataset = request.dataset
    with caching.left_to_workers():
        analysis = caching.current(dataset, body.scope_in(dataset))
    report = Report(dataset, analysis)
    board = report.boards[0]
    if body.pin:
        with blaming("pin"):
            line = report.lines.get(pin_in(dataset, body.pin).pk)
            if line is None:
                raise InputError("That pin is hidden, or has no score on these rows.")
        board = line.board
    return Prioritised(rows=put_disagreements_first(board))


def _differences(request: ApiRequest, row_id: int, ratings: bool | None) -> RowDifferences:
    saw_scores(request.user, [row_id])
    ledger = load_one(request.dataset, row_id)
    found = deciding.differences_of(request.dataset, row_id, ratings)
    return RowDifferences(differences=[_as_document(ledger, difference) for difference in found])


def _as_document(ledger: Ledger, difference: Difference) -> RowDifference:
    can_correct = deciding.item_of(ledger, difference) is not None
    review = difference.review
    return RowDifference(
        key=difference.key,
        pin=difference.column.pin.short,
        subject=difference.point.subject,
        causes=difference.point.cause.keys,
        words=difference.words,
        judges_verdict=deciding.judges_verdict(ledger.catalogue, difference)
        if can_correct
        else None,
        review=LastReview.model_validate(review) if review else None,
    )
