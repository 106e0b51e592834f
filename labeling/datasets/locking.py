"""One writer at a time to a dataset's labels and its queue.

A submit touches its row, that row's other RAG versions and the next row of the queue, so locks on
rows would deadlock. It takes some milliseconds, so one lock serves a large team.
"""

from typing import Final

from django.db import connection

from labeling import sql

# NO KEY lets others go on storing what only points at the dataset, such as scores.
_LOCK: Final = "SELECT 1 FROM datasets_dataset WHERE id = %s FOR NO KEY UPDATE"


def lock_dataset(dataset_id: int) -> None:
    """Until the transaction ends. Whoever also locks a run does that first."""
    if connection.features.has_select_for_update:  # SQLite has one writer at a time anyway
        sql.run(_LOCK, dataset_id)
