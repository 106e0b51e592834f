"""What a file gives to rows that are already stored: in earnest, or only to say what it would."""

from collections.abc import Iterable, Sequence
from itertools import islice

from django.db import transaction

from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.decisions import add_reviews
from evalapp.files.imports.journal.entries import CLAIMS_OF, REFERENCE, REVIEWS, SCORES, TAG, Kind
from evalapp.files.imports.journal.recording import Recording, RowWatch
from evalapp.files.imports.scores import ScoreIntake
from labeling.accounts.models import User
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.labels.ledger import BATCH, load
from labeling.annotation.leading.actions import save_all
from labeling.datasets.models import Dataset, Import, Row
from labeling.datasets.rows import Identities


def merge(
    intake: Intake, scores: ScoreIntake, rows: Sequence[tuple[Row, ScoredRow]]
) -> list[RowWatch]:
    """One batch, in the caller's transaction. Gives each row with its unwritten journal entry."""
    if not rows:
        return []
    records = {row.pk: record for row, record in rows}
    ledgers = load(intake.hidden.dataset, records, lock=True)
    recording = Recording(intake.hidden.pk, Kind.BROUGHT, ledgers)
    for row_id, watch in recording.rows.items():
        record = records[row_id]
        merged = intake.merge(watch.ledger, record)
        watch.repeat(merged.labels, merged.ratings)
        watch.confirm(TAG + name for name in record.tags)
        watch.confirm(CLAIMS_OF[part] for part in merged.claims)
        if merged.reference:
            watch.confirm([REFERENCE])
    # A score is of the row's reference as the file has left it.
    merged_rows = [(ledger.row, records[ledger.row.pk]) for ledger in ledgers]
    recording.note(SCORES, scores.add(merged_rows))
    recording.note(REVIEWS, add_reviews(merged_rows))
    save_all([watch.ledger for watch in recording.finish()])
    return list(recording.rows.values())


def would_change(records: Iterable[ScoredRow], dataset_name: str, user: User) -> Changes:
    """What importing a file's first records, or all, would give to stored rows. Stores nothing.

    Each batch is merged as an import merges it and is then rolled back, so the counts are those of
    the import. Labels that would be carried from one RAG version to another are not counted.
    """
    changes = Changes()
    dataset = Dataset.objects.open_to(user).filter(name=dataset_name.strip()).first()
    if dataset is None:
        return changes
    intake = Intake(Import(pk=0, dataset=dataset), picked=False, position=0)
    identities, remaining = Identities(), iter(records)
    while batch := {identities.of(record)[1]: record for record in islice(remaining, BATCH)}:
        with transaction.atomic():
            stored = Row.objects.of(dataset).filter(digest__in=batch).only("digest")
            # The pins that a `ScoreIntake` remembers are rolled back with their batch.
            for watch in merge(intake, ScoreIntake(), [(row, batch[row.digest]) for row in stored]):
                changes.count(watch.entry)
            transaction.set_rollback(True)
    return changes
