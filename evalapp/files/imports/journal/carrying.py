"""Carrying labels between RAG versions, with a journal entry for each row that takes any."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from evalapp.files.imports.journal.entries import Kind
from evalapp.files.imports.journal.recording import Recording, RowWatch, write
from labeling.annotation.labels.carrying import share
from labeling.annotation.labels.ledger import Ledger, load
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset, Import, Row
from labeling.pacing import one_of_many_transactions

# Work on whole questions takes several queries a row, so its batches are smaller than an import's.
_ROWS_AT_ONCE = 50


def carry_for(hidden: Import, row_ids: Collection[int]) -> Iterator[RowWatch]:
    """Shares labels between these rows and their other versions. Gives each row that changed."""
    dataset = hidden.dataset
    rows = Row.objects.filter(dataset=dataset)
    if not row_ids or rows.values("rag_version").distinct().count() < 2:
        return
    labels = Label.objects.filter(row__dataset=dataset)
    labelled = set(labels.values_list("row__question_digest", flat=True).distinct())
    if not labelled:
        return
    touched = set(row_ids)
    questions = [
        ids
        for question, ids in rows_by_question(dataset).items()
        if question in labelled and len(ids) > 1 and not touched.isdisjoint(ids)
    ]
    for batch in in_batches_of_questions(questions):
        with one_of_many_transactions():
            changed = carry(hidden.pk, Kind.CARRIED, load(dataset, batch, lock=True))
        yield from changed


def carry(import_id: int, kind: str, ledgers: Sequence[Ledger]) -> list[RowWatch]:
    """The ledgers are locked, and hold whole questions."""
    recording = Recording(import_id, kind, ledgers)
    for versions in by_question(ledgers):
        if len({ledger.row.rag_version for ledger in versions}) > 1:
            share(versions)
    changed = recording.finish()
    write(changed)
    return changed


def rows_by_question(dataset: Dataset) -> dict[str, list[int]]:
    """The hidden rows too."""
    questions = defaultdict(list)
    rows = Row.objects.filter(dataset=dataset).order_by("pk")
    for pk, question in rows.values_list("pk", "question_digest"):
        questions[question].append(pk)
    return questions


def in_batches_of_questions(questions: Iterable[list[int]]) -> Iterator[list[int]]:
    """The ids of rows, with no question split between two batches."""
    batch: list[int] = []
    for row_ids in questions:
        batch += row_ids
        if len(batch) >= _ROWS_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def by_question(ledgers: Iterable[Ledger]) -> list[list[Ledger]]:
    questions = defaultdict(list)
    for ledger in ledgers:
        questions[ledger.row.question_digest].append(ledger)
    return list(questions.values())
