"""Import: check the whole file, store it in short hidden batches, then publish it."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import count, islice

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.records import ScoredRow
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.checking import Checked, Progress, RowFile, check
from evalapp.files.imports.decisions import add_decisions, add_reviews
from evalapp.files.imports.journal.carrying import carry_for
from evalapp.files.imports.journal.entries import Kind, changes_its_row, last_ids
from evalapp.files.imports.journal.recording import Recording, write
from evalapp.files.imports.journal.whole import publish, whole_import
from evalapp.files.imports.locking import sole_importer
from evalapp.files.imports.merging import merge
from evalapp.files.imports.scores import ScoreIntake
from evalapp.files.imports.spool import Spool
from evalapp.files.imports.undoing import repeats_the_last_import
from evalapp.files.models import Receipt
from evalapp.work.outages import OUTAGE
from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.exchange.records import SettingsRecord
from labeling.annotation.labels.ledger import BATCH, in_batches, load
from labeling.annotation.leading.actions import accept_imported, save_all
from labeling.annotation.models import Label, Source
from labeling.datasets.models import Dataset, Row
from labeling.datasets.rows import Identities, add_rows
from labeling.errors import InputError, explain
from labeling.pacing import give_way, one_of_many_transactions
from labeling.text.storable import FilledName, digest


@dataclass
class Imported:
    dataset: Dataset
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    changes: Changes = field(default_factory=Changes)
    notes: Notes = field(default_factory=Notes)
    rejected: int = 0
    number: int | None = None  # by which it can be undone
    shown: Callable[[str], str] = str  # a warning may quote a file that is being masked

    @property
    def warnings(self) -> list[str]:
        rows = self.added + self.updated + self.unchanged + self.rejected
        return [self.shown(sentence) for sentence in self.notes.sentences(rows)]

    def __str__(self) -> str:
        rows = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        rejected = f", {self.rejected:,} rejected" if self.rejected else ""
        changes = f" Stored rows got {self.changes}." if self.changes else ""
        return f"{rows}{rejected}.{changes}"


def import_file(
    file: RowFile,
    dataset_name: str,
    *,
    picked: bool = False,
    model_labelled: bool = False,
    by: User | None = None,
    keep_rejects: Callable[[list[Entry]], None] | None = None,
    progress: Progress | None = None,
    content_digest: str = "",
) -> Imported:
    """All or nothing, unless `keep_rejects` takes the bad rows before the good ones are stored.

    `content_digest` is for rows that come from no file on the disk.
    """
    name = dataset_name_for(by, dataset_name)
    with Spool() as spool:
        checked = check(file, skip_bad=keep_rejects is not None, progress=progress, keep=spool.add)
        if keep_rejects:
            keep_rejects(checked.rejected)
        receipt = Receipt(
            author=by.username if by else "", fingerprint=_fingerprint(file, content_digest)
        )
        with (
            _locked_dataset(name, checked, by) as dataset,
            whole_import(dataset, file.shown_name, receipt) as hidden,
        ):
            is_first = not Row.objects.of(dataset).exists()
            with sql.synced_later():
                if model_labelled:
                    _mark_model_labelled(receipt)
                imported = _begin(dataset, file, checked)
                batches = _batches(_records(file, checked, spool), checked.rows, progress)
                _store(batches, receipt, picked, imported)
            if progress:  # Carrying labels takes long, and a cancel may have come meanwhile.
                progress(checked.rows, checked.rows)
            with transaction.atomic():
                if checked.decisions:
                    receipt.decisions = (
                        add_decisions(dataset, checked.decisions) if is_first else {}
                    )
                receipt.updated, receipt.warnings = imported.updated, imported.warnings
                receipt.changes = asdict(imported.changes)
                publish(receipt, f"Rows: {imported}" if imported.changes else "")
    imported.number = hidden.pk
    return imported


def _fingerprint(file: RowFile, content_digest: str) -> str:
    """The same for the same file, under the same name, read in the same way."""
    if not content_digest:
        with file.path.open("rb") as opened:
            content_digest = hashlib.file_digest(opened, "sha256").hexdigest()
    reading = [file.mapping, file.roles, file.rag_version, file.sheet, file.chunk_separator]
    return digest(content_digest, file.shown_name, reading)


def _begin(dataset: Dataset, file: RowFile, checked: Checked) -> Imported:
    checked.warn_of_respellings(dataset.rag_versions())
    notes = checked.warnings
    if checked.has_model_labels and not dataset.model_labelled:
        notes["Labels by a model count only once the dataset is marked model-labelled"] = (
            checked.rows
        )
    return Imported(dataset, notes=notes, rejected=len(checked.rejected), shown=file.shown)


def dataset_name_for(user: User | None, name: str) -> str:
    """A command has no user, and may import into any dataset."""
    try:
        name = TypeAdapter(FilledName).validate_python(name)
    except ValidationError as error:
        raise InputError(f"The dataset's name will not do: {explain(error)}.") from error
    named = Dataset.objects.filter(name=name)
    if user and named.exclude(pk__in=Dataset.objects.open_to(user)).exists():
        raise InputError(
            "Another team has a dataset of that name. Its lead or an admin can add you to it."
        )
    for dataset in named:
        dataset.require_open()
    return name


@contextmanager
def _locked_dataset(name: str, checked: Checked, by: User | None) -> Iterator[Dataset]:
    """The dataset, for its sole importer. One that was made for an import that fails is deleted."""
    settings = (checked.settings or SettingsRecord()).model_dump(
        mode="json", include=set(SettingsRecord.model_fields)
    )
    while True:
        with transaction.atomic():
            dataset, is_new = Dataset.objects.get_or_create(
                name=dataset_name_for(by, name), defaults=settings
            )
            if by:
                dataset.members.add(by)
        with sole_importer(dataset):
            if not (stored := Dataset.objects.filter(pk=dataset.pk).first()):
                continue  # The import that held the lock had made it, and has failed.
            stored.require_open()
            try:
                yield stored
            except BaseException:
                if is_new:
                    with suppress(*OUTAGE):
                        Dataset.objects.filter(pk=stored.pk, imports=None).delete()
                raise
            return


def _mark_model_labelled(receipt: Receipt) -> None:
    """The labels that models gave to stored rows begin to count too."""
    dataset = receipt.of.dataset
    receipt.marked_model_labelled = not dataset.model_labelled
    if dataset.model_labelled:
        return
    with transaction.atomic():
        receipt.save()
        dataset.model_labelled = True
        dataset.save(update_fields=["model_labelled"])
    by_models = Label.objects.filter(row__dataset=dataset, source=Source.MODEL)
    for batch in in_batches(by_models.values_list("row", flat=True).distinct()):
        with one_of_many_transactions():
            ledgers = load(dataset, batch, lock=True)
            recording = Recording(receipt.pk, Kind.COUNTED, ledgers)
            for ledger in ledgers:
                if not ledger.state.fixed_parts:
                    accept_imported(ledger)
            write(recording.finish())
            save_all(ledgers)


def _store(
    batches: Iterator[list[ScoredRow]], receipt: Receipt, picked: bool, imported: Imported
) -> None:
    hidden = receipt.of
    published = Row.objects.of(hidden.dataset)
    identities, scores = Identities(), ScoreIntake()
    earlier = published.count()
    intake = Intake(hidden, picked, position=earlier)
    is_repeat = repeats_the_last_import(receipt)
    may_share: list[int] = []  # the rows that may have labels to give or to take
    for records in batches:
        began = time.monotonic()
        with transaction.atomic():
            stored = list(zip(add_rows(hidden, records, identities), records, strict=True))
            new = [(row, record) for (row, is_new), record in stored if is_new]
            old = [(row, record) for (row, is_new), record in stored if not is_new]
            intake.add(new)
            scores.add(new)
            add_reviews(new)
            merged = merge(intake, scores, old)
            changed = [watch for watch in merged if changes_its_row(watch.entry)]
            # Importing a file twice is the same as once, so the second time holds on to no row.
            write(changed if is_repeat else merged)
        if changed:  # Other batches are quick, and reading the next one leaves a gap.
            give_way(began)
        ids = {(row.key, row.rag_version) for row, _ in new if earlier}
        namesakes = published.filter(key__in={key for key, _ in ids})
        imported.notes["The id is already stored with other text, so the row is a new one"] += len(
            ids & set(namesakes.values_list("key", "rag_version"))
        )
        imported.added += len(new)
        imported.updated += len(changed)
        imported.unchanged += len(old) - len(changed)
        for watch in changed:
            imported.changes.count(watch.entry)
        may_share += [row.pk for row, _ in new]
        may_share += [
            watch.entry.row_id
            for watch in merged
            if changes_its_row(watch.entry) or watch.ledger.state.is_blank
        ]
    imported.notes[
        "The file's claims differ from the fixed ones, so labels on them are only in the history"
    ] = len(set(intake.set_aside))
    imported.notes["A lead has corrected the file's reference, and the correction stays"] = len(
        intake.corrected
    )
    receipt.last_ids = last_ids()
    for watch in carry_for(hidden, may_share):
        if watch.ledger.row.imported_by_id != hidden.pk:
            imported.changes.count(watch.entry)


def _records(file: RowFile, checked: Checked, spool: Spool) -> Iterator[ScoredRow]:
    if not checked.columns.extras.scores:
        return iter(spool)
    # Only the end of the file showed that a column holds scores, so it is read again.
    checked.columns.warnings = Notes()  # the first pass has counted them
    return (record for _, record in file.read(checked.columns) if record)


def _batches(
    records: Iterator[ScoredRow], total: int, progress: Progress | None
) -> Iterator[list[ScoredRow]]:
    for done in count(0, BATCH):
        if progress:
            progress(min(done, total), total)
        if not (batch := list(islice(records, BATCH))):
            return
        yield batch
