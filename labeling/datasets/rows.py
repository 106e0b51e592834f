"""Checks the rows of a file, gives each its id and digest, and stores the new ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from pydantic import Field, field_validator, model_validator

from labeling import sql
from labeling.datasets.conversations import group_turns, question_digest
from labeling.datasets.models import Dataset, Import, Row
from labeling.text.messages import Message, Role, Source, named_arguments, sources_of
from labeling.text.storable import (
    FileRecord,
    FilledName,
    Json,
    Name,
    Text,
    digest,
    make_storable,
    text_or_json,
)

MAX_CHUNKS = 1000
MAX_MESSAGES = 200


class MessageRecord(FileRecord):
    """An earlier turn, or a tool call with its result."""

    role: Role
    name: Name = ""
    arguments: Text = ""
    text: Text = ""

    @field_validator("arguments", "text", mode="before")
    @classmethod
    def _printed(cls, value: Any) -> Any:
        return text_or_json(value) if isinstance(value, dict | list) else value

    def as_message(self) -> Message:
        return Message(self.role, self.text, self.name, self.arguments)

    def as_json(self) -> dict[str, str]:
        return self.as_message().as_json()


class ExpectedToolRecord(FileRecord):
    """A call that the assistant should have made. A tool's name alone will do."""

    name: FilledName
    arguments: Json | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return make_storable(named_arguments(value) if isinstance(value, str) else value)

    def as_json(self) -> Json:
        arguments = {} if self.arguments is None else {"arguments": self.arguments}
        return {"name": self.name} | arguments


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
    conversation_id: Name = ""
    expected_tools: list[ExpectedToolRecord] | None = Field(default=None, max_length=MAX_MESSAGES)

    @field_validator("question")
    @classmethod
    def _asks_something(cls, question: str) -> str:
        if not question.strip():
            raise ValueError("is empty")
        return question

    @property
    def tag_list(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.tags.items()]

    @property
    def sources(self) -> list[Source]:
        return sources_of(self.contexts, map(MessageRecord.as_message, self.unscored_context))

    @property
    def source_texts(self) -> list[str]:
        return [source.text for source in self.sources]

    @property
    def has_tool_results(self) -> bool:
        return bool(self.unscored_context) and len(self.sources) > len(self.contexts)

    @property
    def is_chunks_only(self) -> bool:
        """Whether it comes with labels that were given against its chunks alone."""
        return False

    @property
    def expected_tools_as_json(self) -> list[Json] | None:
        if self.expected_tools is None:
            return None
        return [call.as_json() for call in self.expected_tools]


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
    new_rows = [row for row in rows if row.digest not in stored]
    group_turns(imported_by.dataset_id, new_rows)
    sql.insert(new_rows)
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
        question_digest=question_digest(record.question),
        question=record.question,
        contexts=record.contexts,
        answer=record.answer,
        reference=record.reference or "",
        reference_version=record.reference_version or 0,
        rag_version=record.rag_version,
        tags=record.tags,
        unscored_context=[message.as_json() for message in record.unscored_context],
        conversation=record.conversation_id,
        has_tool_results=record.has_tool_results,
        chunks_only=record.has_tool_results and record.is_chunks_only,
        expected_tools=record.expected_tools_as_json,
    )
