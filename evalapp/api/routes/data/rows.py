"""Routes that read a dataset's rows with their labels, and that import new rows."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import ConfigDict, Field, PlainValidator, StrictBool, TypeAdapter, ValidationError

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.filters import RowFilters
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.data.named_rows import has_other_names, mapping_of, naming_bad_rows
from evalapp.api.shapes import Document, Id, Input, unvalidated_response
from evalapp.files.columns.mapping import Columns
from evalapp.files.formats.entries import Entry
from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.importing import Imported, import_file
from evalapp.files.rows.batches import Batch
from evalapp.files.rows.own_labels import OwnLabelReader
from evalapp.files.rows.row_file import RowFile
from evalapp.judging.runs.selecting import filter_states
from evalapp.masking.masker import Masker
from evalapp.masking.policy import masker_for_files
from labeling.annotation.exchange import records
from labeling.annotation.exchange.extract import rows_as_json
from labeling.annotation.labels.ledger import load
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Dataset
from labeling.datasets.rows import ExpectedToolRecord, MessageRecord
from labeling.errors import InputError, blaming
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Rows"])

MAX_ROWS = 10_000
_FILE_NAME = "Posted to the API"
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


_FormattedRows = Annotated[list[ScoredRow], Field(min_length=1, max_length=MAX_ROWS)]
_NamedRows = Annotated[list[Json], Field(min_length=1, max_length=MAX_ROWS)]
_FORMATTED_ROWS = TypeAdapter(_FormattedRows)
_NAMED_ROWS = TypeAdapter(_NamedRows)


def _read_rows(given: Any) -> list[ScoredRow] | list[Json]:
    """Rows in the row format are read strictly, so that no further key of theirs is guessed at."""
    try:
        return _FORMATTED_ROWS.validate_python(given)
    except ValidationError:
        rows = given if isinstance(given, list) else []
        if not any(isinstance(row, dict) and has_other_names(row) for row in rows):
            raise
    return _NAMED_ROWS.validate_python(given)


class NewRows(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [_EXAMPLE]}]})

    rows: Annotated[
        list[ScoredRow] | list[Json],
        PlainValidator(_read_rows, json_schema_input_type=_FormattedRows | _NamedRows),
    ]
    """In the row format, or as a JSON file may hold them, such as under Ragas's names."""
    picked: StrictBool = False
    """The labelled rows were picked by hand, so they are no sample."""
    map: dict[Name, Name | list[Name]] = {}
    """For an own question's key, the keys of the rows that hold people's answers to it."""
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
        super().__init__(Path(), _FILE_NAME)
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
    """Imports rows: all of them, or none. The same rows again add nothing.

    If a row has its question or its answer under another name, such as Ragas's `user_input`, all
    rows are read as a JSON file is.
    """
    dataset = request.dataset
    masker = masker_for_files(dataset.name) if body.mask else None
    if named := [row for row in body.rows if isinstance(row, dict)]:
        batch = Batch(Path(), _FILE_NAME, mapping_of(dataset, body.map), rows=named)
        with naming_bad_rows(batch):
            return _import(request, body, batch, masker)
    formatted = [row for row in body.rows if isinstance(row, ScoredRow)]
    completed = _completed_rows(dataset, formatted, body, masker)
    return _import(request, body, _PostedRows(list(completed)), masker)


def _import(request: ApiRequest, body: NewRows, posted: RowFile, masker: Masker | None) -> Imported:
    posted.masker, posted.own_questions = masker, request.dataset.own_questions
    return import_file(
        posted,
        request.dataset.name,
        picked=body.picked,
        by=request.user,
        content_digest=hashlib.sha256(request.body).hexdigest(),
    )


def _completed_rows(
    dataset: Dataset, rows: list[ScoredRow], body: NewRows, masker: Masker | None
) -> Iterator[ScoredRow]:
    columns_by_key = {
        key: [mapped] if isinstance(mapped, str) else mapped for key, mapped in body.map.items()
    }
    for key, columns in columns_by_key.items():
        with blaming("map", key):
            if not dataset.catalogue.question_named(key):
                raise InputError("The dataset has no question with this key.")
            for column in columns:
                if not any(column in (row.model_extra or {}) for row in rows):
                    raise InputError(f"No row has `{column}`.")
    reader = OwnLabelReader(dataset.own_questions, masker)
    for number, row in enumerate(rows):
        others = row.model_extra or {}
        cells_by_key = {
            key: {column: others.get(column) for column in columns}
            for key, columns in columns_by_key.items()
        }
        # A mapped key is taken from the row, or the import would warn that it was left out.
        for column in others.keys() & chain(*columns_by_key.values()):
            del others[column]
            row.model_fields_set.discard(column)
        with blaming("rows", number):
            completed = reader.complete(row, cells_by_key)
        yield completed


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
