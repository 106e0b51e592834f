"""Checks the rows of a file, gives each its id and digest, and stores the new ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from pydantic import Field, field_validator, model_validator

from labeling import sql
from labeling.datasets.conversations import group_turns, name_by_questions, question_digest
from labeling.datasets.models import Dataset, Import, Row
from labeling.sql.instances import as_stored
from labeling.sql.scratch import DiskCounter
from labeling.text.messages import (
    MAX_MESSAGES,
    Message,
    Role,
    Source,
    is_source,
    named_arguments,
    sources_of,
    split_off_calls,
)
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
_ID_LENGTH = 10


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

    @classmethod
    def of(cls, message: Message) -> "MessageRecord":
        return cls.model_validate(message.as_json())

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
    def messages(self) -> list[Message]:
        return [message.as_message() for message in self.unscored_context]

    @property
    def earlier_turns(self) -> list[Message]:
        return split_off_calls(self.messages)[0]

    @property
    def conversation(self) -> str:
        """A row that follows earlier turns is part of a conversation, even if it names none."""
        asked = [message.text for message in self.unscored_context if message.role == "user"]
        if self.conversation_id or not asked or self.is_exported:
            return self.conversation_id
        return name_by_questions([*asked, self.question])

    @property
    def is_exported(self) -> bool:
        """An export names the conversation of every row that has one."""
        return False

    @property
    def has_evidence(self) -> bool:
        return False

    @property
    def sources(self) -> list[Source]:
        return sources_of(self.contexts, self.messages)

    @property
    def source_texts(self) -> list[str]:
        return [source.text for source in self.sources]

    @property
    def has_tool_results(self) -> bool:
        messages = map(MessageRecord.as_message, self.unscored_context)
        return any(is_source(message, self.contexts) for message in messages)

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

    def __init__(self, earlier_copies: Mapping[str, int] | None = None) -> None:
        """`earlier_copies` counts the rows of the file's earlier batches, by `fingerprint_of`."""
        self._earlier_copies = earlier_copies or {}
        self._unnamed = DiskCounter()
        self._seen = DiskCounter()

    def of(self, records: Sequence[RowRecord]) -> list[tuple[str, str]]:
        """Each row's id, made from its text if it has none, and its digest."""
        texts = [(record, _text_digest(record)) for record in records]
        # The version is digested, because a key of the counter must be short.
        unnamed = [digest(record.rag_version, text) for record, text in texts if not record.id]
        unnamed_numbers = iter(self._unnamed.number(unnamed))
        keys, identities, earlier_counts = [], [], []
        for record, text in texts:
            key, earlier = record.id, 0
            if self._earlier_copies:
                earlier = self._earlier_copies.get(digest(key, record.rag_version, text), 0)
            if not key:
                copy_number = earlier + next(unnamed_numbers)
                key = text[:_ID_LENGTH] + (f"-{copy_number}" if copy_number > 1 else "")
                earlier = 0  # An id that was made from the text already says which copy the row is.
            keys.append(key)
            identities.append(digest(key, record.rag_version, text))
            earlier_counts.append(earlier)
        numbers = self._seen.number(identities)
        return [
            (key, digest(identity, number + earlier))
            for key, identity, number, earlier in zip(
                keys, identities, numbers, earlier_counts, strict=True
            )
        ]


def digest_of_first_copy(record: RowRecord) -> str:
    """The digest that `Identities` gives a row which repeats no other."""
    text = _text_digest(record)
    return digest(digest(record.id or text[:_ID_LENGTH], record.rag_version, text), 1)


def id_from_text(record: RowRecord) -> str:
    """The id of a row that has none. Its further copies get a number after this."""
    return _text_digest(record)[:_ID_LENGTH]


def fingerprint_of(record: RowRecord) -> str:
    """It is the same for the rows that `Identities` has to number as copies."""
    return digest(record.id, record.rag_version, _text_digest(record))


def _text_digest(record: RowRecord) -> str:
    context = [message.as_json() for message in record.unscored_context]
    return digest(record.question, record.contexts, record.answer, *context)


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
    rows = match_rows(imported_by, records, identities)
    sql.insert(row for row, is_new in rows if is_new)
    return rows


def match_rows(
    imported_by: Import, records: Sequence[RowRecord], identities: Identities
) -> list[tuple[Row, bool]]:
    """Like `add_rows`, but a new row only gets its id, and is left for the caller to store."""
    rows = [
        _row(imported_by, record, key, row_digest)
        for record, (key, row_digest) in zip(records, identities.of(records), strict=True)
    ]
    stored = _stored_by_digest(imported_by.dataset_id, [row.digest for row in rows])
    unknown = [pair for pair in zip(rows, records, strict=True) if pair[0].digest not in stored]
    stored |= _from_shorter_conversations(imported_by, unknown)
    new_rows = [row for row in rows if row.digest not in stored]
    group_turns(imported_by.dataset_id, new_rows)
    for row, pk in zip(new_rows, sql.reserve_ids(Row, len(new_rows)), strict=True):
        row.id = pk
    return [(stored.get(row.digest, row), row.digest not in stored) for row in rows]


def _stored_by_digest(dataset_id: int, digests: list[str]) -> dict[str, Row]:
    """The index alone answers this. A row's other fields are read if they are used."""
    found = sql.run(
        "SELECT id, digest FROM datasets_row "
        f"WHERE dataset_id = %s AND digest IN {sql.slots(digests)}",
        dataset_id,
        *digests,
    )
    return {
        row_digest: as_stored(Row, {"id": pk, "digest": row_digest}) for pk, row_digest in found
    }


def _from_shorter_conversations(
    imported_by: Import, unknown: Sequence[tuple[Row, RowRecord]]
) -> dict[str, Row]:
    """By the new row's digest, the same turn as a shorter version of its conversation gave it.

    While it was the last turn, it had the chunks of the conversation as a whole. While it was the
    only one, its id had no number.
    """
    turns = [(row, record) for row, record in unknown if row.conversation]
    turns = [
        (row, record) for row, record in turns if not (record.is_exported or record.has_evidence)
    ]
    if not turns:
        return {}
    earlier = Row.objects.filter(
        dataset=imported_by.dataset_id,
        question_digest__in={row.question_digest for row, _ in turns},
        answer__in={row.answer for row, _ in turns},
    ).exclude(imported_by=imported_by.pk)
    candidates = defaultdict(list)
    for stored in earlier:
        candidates[stored.rag_version, stored.question, stored.answer].append(stored)
    same_turns = {}
    for row, record in turns:
        alike = candidates[row.rag_version, row.question, row.answer]
        if same := next((other for other in alike if _was_last_turn(other, row, record)), None):
            alike.remove(same)
            same_turns[row.digest] = same
    return same_turns


def _was_last_turn(stored: Row, new: Row, record: RowRecord) -> bool:
    if stored.unscored_context != new.unscored_context:
        return False
    has_lost_chunks = bool(stored.contexts) and not new.contexts
    if record.id == f"{stored.key}-1":
        return has_lost_chunks or stored.contexts == new.contexts
    return has_lost_chunks and record.id in ("", stored.key)


def _row(imported_by: Import, record: RowRecord, key: str, row_digest: str) -> Row:
    has_tool_results = record.has_tool_results
    return sql.build(
        Row,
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
        conversation=record.conversation,
        has_tool_results=has_tool_results,
        chunks_only=has_tool_results and record.is_chunks_only,
        expected_tools=record.expected_tools_as_json,
    )
