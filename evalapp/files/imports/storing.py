"""The second pass of an import: storing the checked rows, a batch to a transaction."""

import time
from collections.abc import Iterator
from itertools import count, islice

from django.db import transaction

from evalapp.files.formats.entries import Notes
from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.checking import Progress
from evalapp.files.imports.decisions import add_reviews
from evalapp.files.imports.journal.carrying import carry_labels_for
from evalapp.files.imports.journal.entries import changes_its_row, last_ids
from evalapp.files.imports.journal.recording import BatchRecording, write_entries
from evalapp.files.imports.known_answers import KnownAnswers
from evalapp.files.imports.merging import merge
from evalapp.files.imports.scores import ScoreIntake
from evalapp.files.imports.undoing import repeats_the_last_import
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.labels.ledger import BATCH, in_batches, load
from labeling.annotation.leading.actions import accept_imported, save_all
from labeling.annotation.models import Label, Source
from labeling.datasets.models import Row
from labeling.datasets.rows import Identities, add_rows
from labeling.pacing import give_way, one_of_many_transactions

_REUSED_ID = "The id is already stored with other text, so the row is a new one"
_OTHER_CLAIMS = (
    "The file's claims differ from the fixed ones, so labels on them are only in the history"
)
_CORRECTED_REFERENCE = "A lead has corrected the file's reference, and the correction stays"
_UNGROUPED = (
    "The same question is stored without a conversation, so the row keeps to that one's half. To "
    "keep the turns together, import the file into a new dataset"
)
_MESSAGES_LEFT_OUT = (
    "The row is stored without its earlier turns, tool calls and expected tools, and stays so. To "
    "have them, import the file into a new dataset"
)
_OTHER_SOURCES = (
    "The file's labels and the stored ones differ in whether tools' results were sources, so the "
    "file's do not count. To keep them, import the file into a new dataset"
)
_OTHER_TOOLS = (
    "Other expected tools are stored, and stay. To change them, undo the import that gave them"
)


class RowStore:
    """Stores a file's rows under the receipt's hidden import, and counts what became of them."""

    def __init__(
        self, receipt: Receipt, warnings: Notes, earlier_copies: dict[str, int], *, picked: bool
    ) -> None:
        self.added = self.updated = self.unchanged = 0
        self.changes = Changes()
        self._receipt, self._hidden = receipt, receipt.of
        self._warnings = warnings
        self._earlier_rows = Row.objects.of(self._hidden.dataset)
        self._earlier_count = self._earlier_rows.count()
        self._known_answers = KnownAnswers(self._hidden.dataset)
        self._identities = Identities(earlier_copies)
        self._intake = Intake(self._hidden, picked, row_count=self._earlier_count)
        self._scores = ScoreIntake()
        self._is_repeat = repeats_the_last_import(receipt)
        self._sharing_ids: list[int] = []  # the rows that may have labels to give or to take

    def store(self, records: Iterator[ScoredRow], total: int, progress: Progress | None) -> None:
        for batch in _batches_with_progress(records, total, progress):
            self._store_batch(self._known_answers.as_stored(batch))
        self._warnings[_MESSAGES_LEFT_OUT] = self._known_answers.messages_left_out
        self._warnings[_OTHER_CLAIMS] = len(set(self._intake.other_claims_keys))
        self._warnings[_CORRECTED_REFERENCE] = len(self._intake.corrected_keys)
        self._warnings[_OTHER_TOOLS] = len(self._intake.other_tools_keys)
        self._warnings[_OTHER_SOURCES] = len(self._intake.other_sources_keys)
        self._receipt.last_ids = last_ids()
        for recording in carry_labels_for(self._hidden, self._sharing_ids):
            if recording.ledger.row.imported_by_id != self._hidden.pk:
                self.changes.add_entry(recording.entry)

    def _store_batch(self, records: list[ScoredRow]) -> None:
        began = time.monotonic()
        with transaction.atomic():
            rows = add_rows(self._hidden, records, self._identities)
            pairs = list(zip(rows, records, strict=True))
            new_rows = [(row, record) for (row, is_new), record in pairs if is_new]
            known_rows = [(row, record) for (row, is_new), record in pairs if not is_new]
            self._intake.add(new_rows)
            self._scores.add(new_rows)
            add_reviews(new_rows)
            merged = merge(self._intake, self._scores, known_rows)
            changed = [recording for recording in merged if changes_its_row(recording.entry)]
            # A row with an entry outlives the undo of the import that added it. Importing a file
            # twice must be the same as once, so a repeat writes no entry for an unchanged row.
            write_entries(changed if self._is_repeat else merged)
        if changed:  # Other batches are quick, and annotators can write while the next is read.
            give_way(began)
        self._warn_of_reused_ids([row for row, _ in new_rows])
        turns = [row for row, _ in new_rows if row.conversation]
        self._warnings[_UNGROUPED] += sum(not row.opening_digest for row in turns)
        self.added += len(new_rows)
        self.updated += len(changed)
        self.unchanged += len(known_rows) - len(changed)
        for recording in changed:
            self.changes.add_entry(recording.entry)
        self._sharing_ids += [row.pk for row, _ in new_rows]
        for recording in merged:
            if changes_its_row(recording.entry) or recording.ledger.state.is_blank:
                self._sharing_ids.append(recording.entry.row_id)

    def _warn_of_reused_ids(self, new_rows: list[Row]) -> None:
        if not self._earlier_count:
            return
        new_ids = {(row.key, row.rag_version) for row in new_rows}
        namesakes = self._earlier_rows.filter(key__in={key for key, _ in new_ids})
        earlier_ids = set(namesakes.values_list("key", "rag_version"))
        self._warnings[_REUSED_ID] += len(new_ids & earlier_ids)


def _batches_with_progress(
    records: Iterator[ScoredRow], total: int, progress: Progress | None
) -> Iterator[list[ScoredRow]]:
    for done in count(0, BATCH):
        if progress:
            progress(min(done, total), total)
        batch = list(islice(records, BATCH))
        if not batch:
            return
        yield batch


def mark_model_labelled(receipt: Receipt) -> None:
    """Lets labels by models count in the dataset, also those that its stored rows already have."""
    dataset = receipt.of.dataset
    receipt.marked_model_labelled = not dataset.model_labelled
    if dataset.model_labelled:
        return
    with transaction.atomic():
        receipt.save()
        dataset.model_labelled = True
        dataset.save(update_fields=["model_labelled"])
    model_labels = Label.objects.filter(row__dataset=dataset, source=Source.MODEL)
    for batch in in_batches(model_labels.values_list("row", flat=True).distinct()):
        with one_of_many_transactions():
            ledgers = load(dataset, batch, lock=True)
            recording = BatchRecording(receipt.pk, JournalEntry.Kind.COUNTED, ledgers)
            for ledger in ledgers:
                if not ledger.state.fixed_parts:
                    accept_imported(ledger)
            write_entries(recording.finish())
            save_all(ledgers)
