"""Merging a file's rows into the same rows that are already stored, or previewing that merge."""

from collections.abc import Sequence
from itertools import islice

from django.db import transaction

from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.decisions import add_reviews
from evalapp.files.imports.journal.entries import (
    CLAIMS_OF,
    EXPECTED_TOOLS,
    REFERENCE,
    REVIEWS,
    SCORES,
    TAG,
)
from evalapp.files.imports.journal.recording import BatchRecording, RowRecording
from evalapp.files.imports.scores import ScoreIntake
from evalapp.files.imports.storing.known_answers import KnownAnswers
from evalapp.files.models import JournalEntry
from evalapp.own_questions.importing import add_questions
from evalapp.own_questions.in_files import FileQuestions
from labeling.accounts.models import User
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.labels.ledger import BATCH, load
from labeling.annotation.leading.actions import save_all
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import, Row
from labeling.datasets.rows import Identities


def merge(
    intake: Intake, scores: ScoreIntake, rows: Sequence[tuple[Row, ScoredRow]]
) -> list[RowRecording]:
    """Merges one batch in the caller's transaction. The caller writes the rows' journal entries."""
    if not rows:
        return []
    records = {row.pk: record for row, record in rows}
    ledgers = load(intake.imported_by.dataset, records, lock=True)
    batch_recording = BatchRecording(intake.imported_by.pk, JournalEntry.Kind.BROUGHT, ledgers)
    in_file = [records[ledger.row.pk] for ledger in ledgers]
    repeats = intake.merge(list(zip(ledgers, in_file, strict=True)))
    recordings = list(batch_recording.rows.values())
    for recording, record, repeated in zip(recordings, in_file, repeats, strict=True):
        recording.note_repeated(repeated.labels, repeated.ratings)
        recording.confirm(TAG + name for name in record.tags)
        recording.confirm(CLAIMS_OF[part] for part in repeated.claims)
        if repeated.reference:
            recording.confirm([REFERENCE])
        if repeated.expected_tools:
            recording.confirm([EXPECTED_TOOLS])
    # The scores come last, since they belong to the reference that the file has just given.
    merged_rows = [(ledger.row, records[ledger.row.pk]) for ledger in ledgers]
    batch_recording.note_records(SCORES, scores.add(merged_rows))
    batch_recording.note_records(REVIEWS, add_reviews(merged_rows))
    save_all([recording.ledger for recording in batch_recording.finish()])
    return recordings


def would_change(records: Sequence[ScoredRow], dataset_name: str, user: User) -> Changes:
    """What importing these records would give to stored rows. Stores nothing.

    Each batch is merged as an import merges it and is then rolled back, so the counts are those of
    the import. Labels that would be carried from one RAG version to another are not counted.
    """
    changes = Changes()
    dataset = Dataset.objects.open_to(user).filter(name=dataset_name.strip()).first()
    if dataset is None:
        return changes
    # This import is a stand-in, and is never saved.
    intake = Intake(Import(pk=0, dataset=dataset), picked=False, row_count=0)
    in_file = next((record.dataset_questions for record in records if record.dataset_questions), [])
    questions = FileQuestions(dataset.own_questions, in_file)
    identities, remaining = Identities(), map(questions.bound, records)
    known_answers = KnownAnswers(dataset)
    while batch := list(islice(remaining, BATCH)):
        fitted = known_answers.as_stored(batch)
        digests = [digest for _, digest in identities.of(fitted)]
        records_by_digest = dict(zip(digests, fitted, strict=True))
        with transaction.atomic():
            if in_file:
                lock_dataset(dataset.pk)
                add_questions(dataset, questions)
            stored = Row.objects.of(dataset).filter(digest__in=records_by_digest).only("digest")
            rows = [(row, records_by_digest[row.digest]) for row in stored]
            # Each batch needs a new `ScoreIntake`, since the pins that it stored are rolled back.
            for recording in merge(intake, ScoreIntake(intake.imported_by), rows):
                changes.add_entry(recording.entry)
            transaction.set_rollback(True)
    return changes
