"""Gives each row of a file its id and its digest, by which a stored row is recognised."""

from collections.abc import Mapping, Sequence

from labeling.datasets.rows.records import RowRecord
from labeling.sql.scratch import DiskCounter
from labeling.text.storable import (
    digest,
)

_ID_LENGTH = 10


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
