"""Routes that check and store rows under any names that a file may use, a batch at a time."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

from ninja import Router
from pydantic import ConfigDict, Field

from evalapp.api.access import ApiRequest
from evalapp.api.errors import Errors, Refusal
from evalapp.api.routes.data.named_rows import mapping_of, naming_bad_rows, refuse_faults
from evalapp.api.routes.data.rows import MAX_ROWS, Added
from evalapp.api.shapes import Body, Document
from evalapp.files.columns.names import RATING, FieldMapping
from evalapp.files.imports.checking import survey
from evalapp.files.imports.importing import import_file
from evalapp.files.imports.locking import has_an_importer
from evalapp.files.rows.batches import Batch, Count, Survey
from evalapp.masking.policy import masker_for_files
from labeling.datasets.models import Dataset
from labeling.datasets.rows import fingerprint_of
from labeling.errors import InputError
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Rows"])

_EXAMPLE: Json = {
    "user_input": "What is the daily limit?",
    "retrieved_contexts": ["The project limit is 12 requests a day."],
    "response": "The limit is 20 requests a day.",
    "faithfulness": 0.0,
}


class BatchToCheck(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"rows": [_EXAMPLE]}]})

    rows: list[Json] = Field(min_length=1, max_length=MAX_ROWS)
    """As a JSON file may hold them, such as under Ragas's or DeepEval's names."""
    rag_version: Name = ""
    """For every row, whatever the row says."""
    map: dict[Name, Name | list[Name]] = {}
    """For a field, or for an own question's key, the keys of the rows that hold it."""
    roles: dict[Name, Literal["score", "tag", "ignore"]] = {}
    """How to read a key of the rows that holds no field."""
    mask: bool = False
    """Mask personal data in every text, with the dataset's own patterns too."""
    first_index: Count = 0
    """How many rows the batches before this one hold. Warnings count rows from it."""
    survey: Survey | None = None
    """To check, that of the batch before. To store, that of the last batch."""


class BatchToStore(BatchToCheck):
    earlier_copies: dict[Name, Annotated[int, Field(ge=1, le=10**9)]] = {}
    """For a fingerprint of this batch, how often the batches before it had the same one."""
    picked: bool = False
    """The labelled rows were picked by hand, so they are no sample."""
    model_labelled: bool = False
    """Mark the dataset model-labelled, so that a model's labels count."""


class CheckedBatch(Document):
    survey: Survey
    fingerprints: list[str]
    """One for each row that the batch makes. Copies of a row have the same one."""


class StoredBatch(Added):
    import_id: int
    """By which the batch can be undone."""


@dataset_router.post("/rows/check", response=CheckedBatch)
def check_batch(request: ApiRequest, body: BatchToCheck) -> CheckedBatch:
    """Reads the rows as /rows/batch would, names the bad ones, and stores nothing."""
    batch = _batch_of(request.dataset, body)
    fingerprints: list[str] = []
    checked = survey(batch, keep=lambda record: fingerprints.append(fingerprint_of(record)))
    refuse_faults(batch)
    questions = [question.model_dump(mode="json") for question in checked.questions]
    return CheckedBatch(
        survey=batch.survey_after(checked.columns, questions), fingerprints=fingerprints
    )


@dataset_router.post("/rows/batch", response={200: StoredBatch, 409: Errors})
def store_batch(request: ApiRequest, body: BatchToStore) -> Json:
    """Imports rows as if from a JSON file: all of them, or none. The same rows again add nothing.

    It is a 409 while another import works on the dataset. If you have several batches, check
    them all first, so that each is read as a part of the whole.
    """
    batch = _batch_of(request.dataset, body)
    batch.is_survey_complete, batch.earlier_copies = True, body.earlier_copies
    # To wait for the lock would hold one of the few threads that imports have.
    if has_an_importer(request.dataset):
        message = "Another import is working on this dataset."
        raise Refusal(409, "dataset_id", message, {"Retry-After": "1"})
    with naming_bad_rows(batch):
        imported = import_file(
            batch,
            request.dataset.name,
            picked=body.picked,
            model_labelled=body.model_labelled,
            by=request.user,
            content_digest=hashlib.sha256(request.body).hexdigest(),
        )
    return vars(imported) | {"import_id": imported.number}


def _batch_of(dataset: Dataset, body: BatchToCheck) -> Batch:
    last_index = body.first_index + len(body.rows) - 1
    return Batch(
        Path(),
        f"Pushed rows {body.first_index} to {last_index}",
        mapping=_mapping_of(dataset, body),
        rag_version=body.rag_version,
        roles=dict(body.roles),
        masker=masker_for_files(dataset.name) if body.mask else None,
        own_questions=dataset.own_questions,
        rows=body.rows,
        first_index=body.first_index,
        survey=body.survey,
    )


def _mapping_of(dataset: Dataset, body: BatchToCheck) -> FieldMapping:
    mapping = mapping_of(dataset, body.map)
    # Every batch is checked before one is stored, so refusing the second refuses the whole push.
    if RATING in mapping and body.first_index > 0:
        raise InputError(
            "The scale of ratings is told from all rows at once, so they must be in one batch. "
            "Make the batches larger, give the ratings from 0 to 1 in `human_scores`, or import "
            "a file."
        ).at("map")
    return mapping
