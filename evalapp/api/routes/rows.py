"""Routes that read a dataset's rows with their labels, and that import new rows."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import ConfigDict, Field, StrictBool

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.filters import RowFilters
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document, Id, Input, unvalidated_response
from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.importing import Imported, import_file
from evalapp.files.rows.masked_rows import mask_row
from evalapp.files.rows.row_file import RowFile
from evalapp.judging.runs.selecting import filter_states
from evalapp.masking.policy import masker_for_files
from labeling.annotation.exchange import records
from labeling.annotation.exchange.extract import rows_as_json
from labeling.annotation.labels.ledger import load
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Dataset
from labeling.datasets.rows import ExpectedToolRecord, MessageRecord
from labeling.errors import blaming
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Rows"])

MAX_ROWS = 10_000
_EXAMPLE: Json = {
    "id": "q17",
    "question": "What is the daily limit?",
    "contexts": ["The project limit is 12 requests a day."],
    "answer": "The limit is 20 requests a day.",
    "rag_version": "v3",
}


class Oracles(Document):
    """A value from 0 to 1 under the name of each oracle that the row has, such as faithfulness."""

    model_config = ConfigDict(extra="allow")

    kind: str
    """`human oracle` or `model-labelled oracle`."""


class StoredRow(Document):
    """The row format without its scores. A key with a default is left out while it is empty."""

    row_id: int
    """By which the API names the row."""
    stage: Stage
    id: str
    """Its id in your files, which its other RAG versions may share."""
    question: str
    contexts: list[str]
    answer: str
    reference: str | None
    rag_version: str | None
    tags: dict[str, str]
    claims: list[records.ClaimRecord]
    labelling: records.StateRecord
    oracles: Oracles | None = None
    conversation_id: str = ""
    labelled_against: records.Against | None = None
    """Only on a row with tools' results: whether they are among its sources."""
    unscored_context: list[MessageRecord] = []
    expected_tools: list[ExpectedToolRecord] | None = None
    reference_version: int = 0
    reference_claims: list[records.ClaimRecord] = []
    retired_claims: list[records.RetiredClaimRecord] = []
    row_labels: list[records.LabelRecord] = []
    human_scores: list[records.RatingRecord] = []
    claim_sets: list[records.ClaimSetRecord] = []
    events: list[records.EventRecord] = []


class RowQuery(RowFilters, Paging):
    id: Name = ""
    """The row's id in your files."""


class NewRows(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [_EXAMPLE]}]})

    rows: list[ScoredRow] = Field(min_length=1, max_length=MAX_ROWS)
    picked: StrictBool = False
    """The labelled rows were picked by hand, so they are no sample."""
    mask: StrictBool = False
    """Mask personal data in every text, with the dataset's own patterns too."""


class Added(Document):
    added: int
    updated: int
    """Stored rows that gained labels, scores, tags or a reference."""
    unchanged: int
    changes: Changes
    """What the stored rows got."""
    warnings: list[str]


class _PostedRows(RowFile):
    """Lets the import treat the rows of a request's body as if they came from a file."""

    def __init__(self, rows: list[ScoredRow]) -> None:
        super().__init__(Path(), "Posted to the API")
        self.rows = rows

    def read(self, columns: Columns) -> Iterator[tuple[Entry, ScoredRow]]:
        return ((Entry(f"row {number}", None), row) for number, row in enumerate(self.rows, 1))


@dataset_router.get("/rows", response=Page[StoredRow])
def list_rows(request: ApiRequest, query: Query[RowQuery]) -> HttpResponse:
    """With their claims, labels and oracles. They hold no score, so you stay blind to them."""
    states = filter_states(request.dataset, query.filters)
    if query.id:
        states = states.filter(row__key=query.id)
    rows = paginate(states, query, lambda on_page: _in_row_format(request.dataset, on_page))
    return unvalidated_response(rows)


@dataset_router.post("/rows", response=Added)
def add_rows(request: ApiRequest, body: NewRows) -> Imported:
    """Imports rows in the row format: all of them, or none. The same rows again add nothing."""
    posted = _PostedRows(body.rows)
    if body.mask:
        posted.masker = masker_for_files(request.dataset.name)
        with blaming("rows"):
            posted.rows = [mask_row(row, posted.masker) for row in body.rows]
    return import_file(
        posted,
        request.dataset.name,
        picked=body.picked,
        by=request.user,
        content_digest=hashlib.sha256(request.body).hexdigest(),
    )


@dataset_router.get("/rows/{int:row_id}", response=StoredRow)
def get_row(request: ApiRequest, row_id: Id) -> HttpResponse:
    state = get_or_404(RowState.objects.of(request.dataset), "row_id", row_id)
    return unvalidated_response(_in_row_format(request.dataset, [state])[0])


def _in_row_format(dataset: Dataset, states: list[RowState]) -> list[Json]:
    ledgers = load(dataset, [state.pk for state in states])
    return [
        {"row_id": ledger.row.pk, "stage": ledger.state.stage} | row
        for ledger, row in zip(ledgers, rows_as_json(ledgers), strict=True)
    ]
