"""Loads ledgers in batches, with the locks that a writer needs."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Final

from labeling import sql
from labeling.annotation.labels.ledger.one_row import Ledger
from labeling.annotation.models import Claim, Label, Rating, RowState
from labeling.datasets.locking import lock_dataset, lock_question
from labeling.datasets.models import Dataset, Row
from labeling.pacing import one_of_many_transactions

BATCH = 200
_SETTINGS: Final = """
    SELECT labels_per_row, overlap_percent, extra_steps, own_questions, model_labelled
    FROM datasets_dataset WHERE id = %s
"""


def load(dataset: Dataset, row_ids: Iterable[int], *, lock: bool = False) -> list[Ledger]:
    """Takes a few queries for any number of rows. A writer passes `lock`, in a transaction."""
    if lock:
        lock_dataset(dataset.pk)
        dataset = with_present_settings(dataset)
    return _load(dataset, list(row_ids))


def load_question(dataset: Dataset, row_ids: Sequence[int]) -> list[Ledger]:
    """Loads and locks rows of one question, so that others can write to the rest meanwhile."""
    lock_question(dataset.pk, row_ids[0])
    dataset = with_present_settings(dataset)
    # The queue marks the states that it reaches without the question's lock, so lock them too.
    return _load(dataset, row_ids, lock=True)


def with_present_settings(dataset: Dataset) -> Dataset:
    """Reads the settings again, since a lead may have changed them while a writer waited."""
    present = copy(dataset)
    for stored in sql.run(_SETTINGS, dataset.pk):
        labels_per_row, overlap, extra_steps, own_questions, model_labelled = stored
        present.labels_per_row = labels_per_row
        present.overlap_percent = overlap
        present.extra_steps = json.loads(extra_steps)
        present.own_questions = json.loads(own_questions)
        present.model_labelled = bool(model_labelled)
    return present


def settling_rules(dataset: Dataset) -> tuple[object, ...]:
    """The settings on which the state of a row rests."""
    return (
        dataset.labels_per_row,
        dataset.overlap_percent,
        dataset.extra_steps,
        dataset.own_questions,
        dataset.model_labelled,
    )


def _states_with_rows(ids: Sequence[int], *, lock: bool) -> list[RowState]:
    states = sql.select(RowState, f"row_id IN {sql.slots(ids)} ORDER BY row_id", *ids, lock=lock)
    states_by_id = {state.pk: state for state in states}
    for row in sql.select(Row, f"id IN {sql.slots(states_by_id)}", *states_by_id):
        sql.attach(states_by_id[row.id], "row", row)
    return states


def _load(dataset: Dataset, ids: Sequence[int], *, lock: bool = False) -> list[Ledger]:
    ledgers = {state.pk: Ledger(dataset, state) for state in _states_with_rows(ids, lock=lock)}
    not_blank = [pk for pk, ledger in ledgers.items() if not ledger.state.is_blank]
    if not not_blank:
        return list(ledgers.values())
    of_these_rows = f"row_id IN {sql.slots(not_blank)} ORDER BY id"
    for rating in sql.select(Rating, of_these_rows, *not_blank):
        ledgers[rating.row_id].ratings.append(rating)
    for claim in sql.select(Claim, of_these_rows, *not_blank):
        ledgers[claim.row_id].claims.append(claim)
    steps = dataset.catalogue.steps
    for label in sql.select(Label, of_these_rows, *not_blank):
        # A long export may meet labels on a question that was added after it read the dataset.
        if label.step in steps:
            ledgers[label.row_id].enter([label])
    return list(ledgers.values())


@contextmanager
def writing_together(ledgers: Sequence[Ledger]) -> Iterator[None]:
    """Stores all the block's changes to these locked ledgers at its end, in a few statements."""
    queued = sql.QueuedWrites()
    for ledger in ledgers:
        ledger.writes = queued
    try:
        yield
    finally:
        for ledger in ledgers:
            ledger.writes = sql.AT_ONCE
    queued.flush()


def load_one(dataset: Dataset, row_id: int, *, lock: bool = False) -> Ledger:
    return load(dataset, [row_id], lock=lock)[0]


def in_batches(row_ids: Iterable[int], size: int = BATCH) -> Iterator[list[int]]:
    """Small enough that a transaction on one batch keeps no annotator waiting."""
    ids = list(row_ids)
    return (ids[start : start + size] for start in range(0, len(ids), size))


def change_in_batches(
    dataset_id: int, row_ids: Iterable[int], change: Callable[[list[int]], int]
) -> int:
    """Calls `change` on each batch under the dataset's lock, and adds up what it returns."""
    changed = 0
    for batch in in_batches(row_ids):
        with one_of_many_transactions():
            lock_dataset(dataset_id)
            changed += change(batch)
    return changed


def load_each(dataset: Dataset, row_ids: Iterable[int]) -> Iterator[Ledger]:
    for batch in in_batches(row_ids):
        yield from load(dataset, batch)
