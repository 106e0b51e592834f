"""Who may change a dataset's labels and its queue at once. A lock lasts until the commit.

Annotators work side by side, each on one question or briefly on the queue. All else takes the
whole dataset. A transaction takes one of the three, so none can wait for another in a circle;
only the holder of the whole may take more. Whoever also locks a run does that first.

SQLite has one writer at a time, and needs none of this.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final, LiteralString

from django.db import connection, transaction

from labeling import sql

_WHOLE: Final = "SELECT pg_advisory_xact_lock(1, %s)"
_PART: Final = "SELECT pg_advisory_xact_lock_shared(1, %s), "
_QUEUE: Final = _PART + "pg_advisory_xact_lock(2, %s)"
_QUESTION: Final = (
    _PART + "pg_advisory_xact_lock(hashtextextended(question_digest, dataset_id)) "
    "FROM datasets_row WHERE id = %s"
)


def lock_dataset(dataset_id: int) -> None:
    _lock(_WHOLE, dataset_id)


def lock_queue(dataset_id: int) -> None:
    _lock(_QUEUE, dataset_id, dataset_id)


def lock_question(dataset_id: int, row_id: int) -> None:
    """The row, and the other RAG versions of its question, to which its labels carry over."""
    _lock(_QUESTION, dataset_id, row_id)


def one_commit_if_possible() -> AbstractContextManager[Any]:
    """Joins the transactions inside it on SQLite. Elsewhere each must first let go of its lock."""
    return transaction.atomic() if connection.vendor == "sqlite" else nullcontext()


def _lock(statement: LiteralString, *values: int) -> None:
    if connection.vendor == "postgresql":
        sql.run(statement, *values)
