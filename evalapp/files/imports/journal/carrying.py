"""Carrying labels between RAG versions, with a journal entry for each row that takes any."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import LiteralString, NamedTuple

from evalapp.files.imports.journal.recording import BatchRecording, RowRecording, write_entries
from evalapp.files.models import JournalEntry
from labeling import sql
from labeling.annotation.labels.carrying import has_anything_to_share, share
from labeling.annotation.labels.ledger import BATCH, Ledger, load, writing_together
from labeling.annotation.models import Label
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import, Row
from labeling.pacing import Pacer
from labeling.sql.scratch import DiskCounter

# The index alone shows that a question has one row, as most have. The `+ 0` keeps the planner
# away from the dataset's far wider index.
_ROWS_OF_REPEATED_QUESTIONS: LiteralString = """
    SELECT question_digest, id, rag_version,
        EXISTS (SELECT 1 FROM annotation_label WHERE row_id = datasets_row.id)
    FROM datasets_row WHERE dataset_id + 0 = %s AND question_digest IN (
        SELECT question_digest FROM datasets_row WHERE question_digest IN {}
        GROUP BY question_digest HAVING COUNT(*) > 1
    ) ORDER BY id
"""
_QUESTIONS_READ_AT_ONCE = 50


class _Version(NamedTuple):
    row_id: int
    name: str
    has_labels: bool


def carry_labels_for(hidden: Import, questions: DiskCounter) -> Iterator[RowRecording]:
    """Shares labels between the RAG versions of the questions with these digests.

    Yields each changed row. The rows of hidden imports take part.
    """
    dataset, pacer = hidden.dataset, Pacer()
    with pacer.transaction():
        lock_dataset(dataset.pk)  # This waits for each submit that began without the new rows.
    if not _has_versions_and_labels(dataset):
        return
    for portion in pacer.portions(_questions_with_news(dataset, questions)):
        with pacer.transaction():
            ledgers = load(dataset, chain.from_iterable(portion), lock=True)
            changed = carry_labels(hidden.pk, JournalEntry.Kind.CARRIED, ledgers)
        yield from changed


def carry_labels(import_id: int, kind: str, ledgers: Sequence[Ledger]) -> list[RowRecording]:
    """The caller passes the locked ledgers of all the rows of each question."""
    recording = BatchRecording(import_id, kind, ledgers)
    with writing_together(ledgers):
        for versions in ledgers_by_question(ledgers):
            if len({ledger.row.rag_version for ledger in versions}) > 1:
                share(versions)
    changed = recording.finish()
    write_entries(changed)
    return changed


def ledgers_by_question(ledgers: Iterable[Ledger]) -> list[list[Ledger]]:
    questions = defaultdict(list)
    for ledger in ledgers:
        questions[ledger.row.question_digest].append(ledger)
    return list(questions.values())


def _has_versions_and_labels(dataset: Dataset) -> bool:
    rows = Row.objects.filter(dataset=dataset).order_by("rag_version")
    versions = rows.values_list("rag_version", flat=True)
    return (
        versions.first() != versions.last() and Label.objects.filter(row__dataset=dataset).exists()
    )


def _questions_with_news(dataset: Dataset, questions: DiskCounter) -> Iterator[list[int]]:
    """The row ids of each question on which sharing would change something.

    Different answers seldom share a claim, so this looks before any lock is taken. A label that
    comes after the look is carried by whoever gives it.
    """
    for digests in questions.in_batches(BATCH):
        candidates = _labelled_in_several_versions(dataset, digests)
        for first in range(0, len(candidates), _QUESTIONS_READ_AT_ONCE):
            some = candidates[first : first + _QUESTIONS_READ_AT_ONCE]
            ledgers = load(dataset, chain.from_iterable(some))
            for versions in ledgers_by_question(ledgers):
                if has_anything_to_share(versions):
                    yield [ledger.row.pk for ledger in versions]


def _labelled_in_several_versions(dataset: Dataset, digests: list[str]) -> list[list[int]]:
    """The row ids of each of these questions that has a label, and more than one RAG version."""
    statement = _ROWS_OF_REPEATED_QUESTIONS.format(sql.slots(digests))
    questions = defaultdict(list)
    for question, *version in sql.run(statement, dataset.pk, *digests):
        questions[question].append(_Version(*version))
    return [
        [version.row_id for version in versions]
        for versions in questions.values()
        if len({version.name for version in versions}) > 1
        and any(version.has_labels for version in versions)
    ]
