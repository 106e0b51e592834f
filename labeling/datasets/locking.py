"""PostgreSQL locks on a dataset's labels and its queue. Each lock lasts until the commit.

An annotator locks one question, or briefly the queue, so annotators can work side by side. Every
other writer locks the whole dataset, except an import that adds hidden rows, which only shares it.
To rule out deadlocks, a transaction takes only one of these locks, unless it holds the whole
dataset. A transaction that also locks a run does that first.

SQLite has one writer at a time, and needs none of this.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final, LiteralString

from django.db import connection, transaction

from labeling import sql

_DATASET: Final = "SELECT pg_advisory_xact_lock(1, %s)"
_SHARE_DATASET: Final = "SELECT pg_advisory_xact_lock_shared(1, %s)"
_QUEUE: Final = _SHARE_DATASET + ", pg_advisory_xact_lock(2, %s)"
_QUESTION: Final = (
    _SHARE_DATASET + ", pg_advisory_xact_lock(hashtextextended(question_digest, dataset_id)) "
    "FROM datasets_row WHERE id = %s"
)


def lock_dataset(dataset_id: int) -> None:
    _lock(_DATASET, dataset_id)


def share_dataset(dataset_id: int) -> None:
    """Keeps out whoever locks the whole dataset, as to change its settings, but no annotator."""
    _lock(_SHARE_DATASET, dataset_id)


def lock_queue(dataset_id: int) -> None:
    _lock(_QUEUE, dataset_id, dataset_id)


def lock_question(dataset_id: int, row_id: int) -> None:
    """Locks the row and the other RAG versions of its question, which its labels carry over to."""
    _lock(_QUESTION, dataset_id, row_id)


def one_commit_if_possible() -> AbstractContextManager[Any]:
    """Joins the transactions inside it on SQLite. Elsewhere each must first let go of its lock."""
    return transaction.atomic() if connection.vendor == "sqlite" else nullcontext()


def _lock(statement: LiteralString, *values: int) -> None:
    if connection.vendor == "postgresql":
        sql.run(statement, *values)
