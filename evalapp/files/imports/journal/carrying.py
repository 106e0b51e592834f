"""Carrying labels between RAG versions, with a journal entry for each row that takes any."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from evalapp.files.imports.journal.recording import BatchRecording, RowRecording, write_entries
from evalapp.files.models import JournalEntry
from labeling.annotation.labels.carrying import share
from labeling.annotation.labels.ledger import Ledger, load
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset, Import, Row
from labeling.pacing import one_of_many_transactions

# Work on whole questions takes several queries a row, so its batches are smaller than an import's.
_ROWS_AT_ONCE = 50


def carry_labels_for(hidden: Import, row_ids: Collection[int]) -> Iterator[RowRecording]:
    """Shares labels between these rows and their other RAG versions. Yields each changed row."""
    dataset = hidden.dataset
    rows = Row.objects.filter(dataset=dataset)
    if not row_ids or rows.values("rag_version").distinct().count() < 2:
        return
    labels = Label.objects.filter(row__dataset=dataset)
    labelled_questions = set(labels.values_list("row__question_digest", flat=True).distinct())
    if not labelled_questions:
        return
    touched_ids = set(row_ids)
    questions = []
    for question, version_ids in row_ids_by_question(dataset).items():
        can_share = question in labelled_questions and len(version_ids) > 1
        if can_share and not touched_ids.isdisjoint(version_ids):
            questions.append(version_ids)
    for batch in in_batches_of_questions(questions):
        with one_of_many_transactions():
            changed = carry_labels(
                hidden.pk, JournalEntry.Kind.CARRIED, load(dataset, batch, lock=True)
            )
        yield from changed


def carry_labels(import_id: int, kind: str, ledgers: Sequence[Ledger]) -> list[RowRecording]:
    """The caller passes the locked ledgers of all the rows of each question."""
    recording = BatchRecording(import_id, kind, ledgers)
    for versions in ledgers_by_question(ledgers):
        if len({ledger.row.rag_version for ledger in versions}) > 1:
            share(versions)
    changed = recording.finish()
    write_entries(changed)
    return changed


def row_ids_by_question(dataset: Dataset) -> dict[str, list[int]]:
    """The rows of hidden imports are included."""
    questions = defaultdict(list)
    rows = Row.objects.filter(dataset=dataset).order_by("pk")
    for pk, question in rows.values_list("pk", "question_digest"):
        questions[question].append(pk)
    return questions


def in_batches_of_questions(questions: Iterable[list[int]]) -> Iterator[list[int]]:
    """Takes the row ids of each question, and never splits a question between two batches."""
    batch: list[int] = []
    for row_ids in questions:
        batch += row_ids
        if len(batch) >= _ROWS_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch


def ledgers_by_question(ledgers: Iterable[Ledger]) -> list[list[Ledger]]:
    questions = defaultdict(list)
    for ledger in ledgers:
        questions[ledger.row.question_digest].append(ledger)
    return list(questions.values())
