"""Recognises a stored row in a file that differs from it only in having messages, or none.

A row's messages, which are its earlier turns and tool calls, are part of what identifies it. But an
answer may be imported once with its column of calls or its file of turns, and once without.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from evalapp.files.formats.records import ScoredRow
from labeling.annotation.exchange.records import Against
from labeling.datasets.conversations import question_digest
from labeling.datasets.models import Dataset, Row
from labeling.datasets.rows import MessageRecord, id_from_text


class _Answer(NamedTuple):
    rag_version: str
    question: str
    chunks: tuple[str, ...]
    text: str

    @classmethod
    def of(cls, row: Row | ScoredRow) -> "_Answer":
        return cls(row.rag_version, row.question, tuple(row.contexts), row.answer)


class KnownAnswers:
    """One object serves all batches of a file."""

    def __init__(self, dataset: Dataset) -> None:
        self._rows = Row.objects.of(dataset)
        self._has_messages = self._rows.exclude(unscored_context=[]).exists()
        self._copies_met: Counter[int] = Counter()  # by the id of the first stored copy
        self.messages_left_out = 0  # a number of rows

    def as_stored(self, records: Sequence[ScoredRow]) -> list[ScoredRow]:
        """The records, where each that is such a row has got the stored row's messages."""
        questions = {
            question_digest(record.question) for record in records if self._may_be_known(record)
        }
        if not questions:
            return list(records)
        stored: dict[_Answer, list[Row]] = defaultdict(list)
        same_texts = self._rows.filter(
            question_digest__in=questions, answer__in={record.answer for record in records}
        )
        for row in same_texts.order_by("pk"):
            stored[_Answer.of(row)].append(row)
        return [self._fitted(record, stored[_Answer.of(record)]) for record in records]

    def _may_be_known(self, record: ScoredRow) -> bool:
        if not (record.unscored_context or self._has_messages):
            return False
        if record.is_exported or record.is_against_tool_results:
            return False
        # Without an id, only its earlier turns tell one "You are welcome" from another.
        return bool(record.id) or not record.earlier_turns

    def _fitted(self, record: ScoredRow, same_texts: list[Row]) -> ScoredRow:
        if not (same_texts and self._may_be_known(record)):
            return record
        copies = [row for row in same_texts if record.id in ("", row.key)]
        messages = [message.as_json() for message in record.unscored_context]
        if any(row.unscored_context == messages for row in copies):
            return record
        if messages:
            copies = [row for row in copies if not row.unscored_context]
        if not record.id:
            copies = [
                row
                for row in copies
                if _has_no_id_of_its_own(row, record) and not row.earlier_turns
            ]
        if not copies or self._copies_met[copies[0].pk] == len(copies):
            return record
        row = copies[self._copies_met[copies[0].pk]]
        self._copies_met[copies[0].pk] += 1
        if not messages:
            return _with_messages_of(row, record)
        self.messages_left_out += 1
        return _without_messages(record)


def _has_no_id_of_its_own(row: Row, record: ScoredRow) -> bool:
    return row.key.startswith(id_from_text(_with_messages_of(row, record)))


def _without_messages(record: ScoredRow) -> ScoredRow:
    """Its expected tools go too, since beside no calls they would score the row 0."""
    return record.model_copy(update={"unscored_context": [], "expected_tools": None})


def _with_messages_of(row: Row, record: ScoredRow) -> ScoredRow:
    """The file has no tool's result, so whoever gave its labels saw only the chunks."""
    messages = [MessageRecord.model_validate(message) for message in row.unscored_context]
    changes = {"unscored_context": messages, "labelled_against": Against.CHUNKS}
    return record.model_copy(update=changes)
