"""Checks the rows of a file, gives each its id and digest, and stores the new ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from django.db import transaction
from pydantic import Field, field_validator

from labeling import sql
from labeling.datasets.models import Dataset, Import, Row
from labeling.text.storable import FileRecord, Name, Text, digest

MAX_CHUNKS = 1000
MAX_MESSAGES = 200


class MessageRecord(FileRecord):
    """An earlier turn, or a tool call with its result. People see it, and no judge does."""

    role: Literal["user", "assistant", "tool"]
    name: Name = ""
    arguments: Text = ""
    text: Text = ""

    def as_json(self) -> dict[str, str]:
        return self.model_dump(include=set(MessageRecord.model_fields), exclude_defaults=True)


class RowRecord(FileRecord):
    id: Name = ""
    question: Text
    contexts: list[Text] = Field(default_factory=list, max_length=MAX_CHUNKS)
    answer: Text
    reference: Text | None = None
    reference_version: int | None = Field(default=None, ge=0, le=10**6)
    rag_version: Name = ""
    tags: dict[Name, Text] = Field(default_factory=dict)
    unscored_context: list[MessageRecord] = Field(default_factory=list, max_length=MAX_MESSAGES)

    @field_validator("question")
    @classmethod
    def _asks_something(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("is empty")
        return question

    @property
    def tag_list(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.tags.items()]


class Identities:
    """Tells the rows of one file apart: a row that repeats is kept as often as it appears."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._unnamed: Counter[str] = Counter()

    def of(self, record: RowRecord) -> tuple[str, str]:
        """The row's id, made from its text if it has none, and its digest."""
        context = [message.as_json() for message in record.unscored_context]
        text_digest = digest(record.question, record.contexts, record.answer, *context)
        key = record.id
        if not key:
            self._unnamed[record.rag_version + text_digest] += 1
            copy_number = self._unnamed[record.rag_version + text_digest]
            key = text_digest[:10] + (f"-{copy_number}" if copy_number > 1 else "")
        identity = digest(key, record.rag_version, text_digest)
        self._seen[identity] += 1
        return key, digest(identity, self._seen[identity])


@contextmanager
def publishing_import(dataset: Dataset, file_name: str) -> Iterator[Import]:
    """An import that is published when the block ends. One transaction must hold all its rows."""
    with transaction.atomic():
        hidden = dataset.imports.create(file_name=file_name)
        yield hidden
        dataset.imports.filter(pk=hidden.pk).update(published=True)


def add_rows(
    imported_by: Import, records: Sequence[RowRecord], identities: Identities
) -> list[tuple[Row, bool]]:
    """The stored row for each record, and whether it is new."""
    rows = [_row(imported_by, record, *identities.of(record)) for record in records]
    stored = _stored_by_digest(imported_by.dataset_id, [row.digest for row in rows])
    sql.insert(row for row in rows if row.digest not in stored)
    return [(stored.get(row.digest, row), row.digest not in stored) for row in rows]


def _stored_by_digest(dataset_id: int, digests: list[str]) -> dict[str, Row]:
    rows = sql.select(
        Row, f"dataset_id = %s AND digest IN {sql.slots(digests)}", dataset_id, *digests
    )
    return {row.digest: row for row in rows}


def _row(imported_by: Import, record: RowRecord, key: str, row_digest: str) -> Row:
    return Row(
        dataset_id=imported_by.dataset_id,
        imported_by_id=imported_by.pk,
        key=key,
        digest=row_digest,
        question_digest=digest(record.question)[:16],
        question=record.question,
        contexts=record.contexts,
        answer=record.answer,
        reference=record.reference or "",
        reference_version=record.reference_version or 0,
        rag_version=record.rag_version,
        tags=record.tags,
        unscored_context=[message.as_json() for message in record.unscored_context],
    )
