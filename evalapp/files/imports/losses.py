"""The work that undoing an import would cost, and that importing again would not bring back."""

from collections import Counter
from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from evalapp.comparison.models import Review
from evalapp.files.imports.journal.entries import LABELS, RECORD_MODELS, REFERENCE, last_ids
from evalapp.files.imports.journal.first_entries import first_entry
from evalapp.files.imports.journal.restoring import STEPS_ON_THE_REFERENCE, heir_of
from evalapp.files.imports.journal.taking_back import entries_by_row
from evalapp.files.models import JournalEntry, Receipt
from evalapp.judging.models import Score
from labeling.annotation.exchange.from_records import AUTHOR
from labeling.annotation.labels.ledger import Ledger, in_batches, load
from labeling.annotation.models import ClaimSet, Event, Label, Origin
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Import, Row
from labeling.errors import InputError


class WouldLoseWork(InputError):
    """An undo that is not forced was refused."""


class LossCheck:
    """Refuses an undo that would lose work. The caller holds `sole_importer` throughout.

    Counting takes long for a large import, so annotators go on working during `check_all`. Under
    the dataset's lock, `check_since` then has only the rows to look at that they have worked on.
    """

    def __init__(self, imported: Import) -> None:
        self._imported = imported
        with transaction.atomic():
            lock_dataset(imported.dataset_id)  # This waits for labels that already have their ids.
            self._last_ids = last_ids()

    def check_all(self) -> None:
        self._check(among=None)

    def check_since(self) -> None:
        in_dataset = Row.objects.filter(pk=OuterRef("row"), dataset=self._imported.dataset_id)
        row_ids: set[int] = set()
        for kind, model in RECORD_MODELS.items():
            newer = model._default_manager.filter(Exists(in_dataset), pk__gt=self._last_ids[kind])
            row_ids.update(newer.order_by().values_list("row", flat=True))
        for batch in in_batches(row_ids):
            self._check(among=batch)

    def _check(self, among: Collection[int] | None) -> None:
        if warnings := describe_losses(self._imported, among):
            raise WouldLoseWork(" ".join(warnings))


def rows_to_remove(imported: Import) -> QuerySet[Row]:
    """The rows that the import added, except those that a later import also brought."""
    brought = JournalEntry.objects.filter(row=OuterRef("pk"), kind=JournalEntry.Kind.BROUGHT)
    return imported.rows.filter(~Exists(brought.exclude(of=imported)))


def describe_losses(imported: Import, among: Collection[int] | None = None) -> list[str]:
    """A warning for each kind of work that the undo would lose, on all rows or on those given."""
    rows = rows_to_remove(imported)
    if among is not None:
        rows = rows.filter(pk__in=among)
    receipt = Receipt.objects.filter(of=imported).first()
    labels = Label.objects.filter(row__in=rows, origin=Origin.LABELLED)
    labelled_rows = labels.values("row").distinct().count()
    deleted_counts = {
        f"Labels that people have made since, on {labelled_rows:,} of its rows": labels.count(),
        "Labels that later imports gave its rows": _count_later_labels(imported, receipt, rows),
        "Corrections, notes and reviews that people have made since on its rows": (
            _count_other_work(imported, rows)
        ),
        "Scores from runs on its rows": Score.objects.filter(row__in=rows, imported=False).count(),
        "Traces, which may be kept nowhere else": rows.filter(traces__isnull=False).count(),
    }
    warnings = [
        f"{work}: {count:,}. They would be deleted."
        for work, count in deleted_counts.items()
        if count > 0
    ]
    outdated = _count_outdated_labels(receipt, rows, among) if receipt else 0
    if outdated:
        warnings.append(
            f"Labels that people have made against the references that it gave: {outdated:,}. "
            "They would stay in the history, and count no more."
        )
    return warnings


def _count_later_labels(imported: Import, receipt: Receipt | None, rows: QuerySet[Row]) -> int:
    sheet_entries = JournalEntry.objects.filter(row__in=rows, kind=JournalEntry.Kind.SHEET)
    if receipt is None or receipt.has_journal:
        return _count_added_labels(sheet_entries)
    # This import is older than the journal, so the next ones may have left no entry either.
    labels = Label.objects.filter(row__imported_by=imported, origin=Origin.IMPORTED)
    later_entries = JournalEntry.objects.filter(
        row__imported_by=imported, kind__in=[JournalEntry.Kind.BROUGHT, JournalEntry.Kind.SHEET]
    )
    unjournaled = labels.count() - receipt.labels - _count_added_labels(later_entries)
    return _count_added_labels(sheet_entries) + max(unjournaled, 0)


def _count_added_labels(entries: QuerySet[JournalEntry]) -> int:
    return sum(len(added.get(LABELS, [])) for added in entries.values_list("added", flat=True))


def _count_other_work(imported: Import, rows: QuerySet[Row]) -> int:
    since = Q(row__in=rows, created__gt=imported.created)
    events = Event.objects.filter(since).exclude(author=AUTHOR).exclude(kind=Event.Kind.SKIPPED)
    # The claims that an annotator shaped are counted by their labels.
    revisions = ClaimSet.objects.filter(since, row__labels=None).exclude(author__in=["", AUTHOR])
    return events.count() + revisions.count() + Review.objects.filter(since).count()


def _count_outdated_labels(
    receipt: Receipt, removed: QuerySet[Row], among: Collection[int] | None
) -> int:
    """People's labels against a reference that the undo would replace, on rows that stay."""
    imported = receipt.of
    on_its_rows = Q(row__in=imported.journal.values("row")) | Q(row__imported_by=imported)
    labels = Label.objects.filter(
        on_its_rows if among is None else Q(row__in=among),
        origin=Origin.LABELLED,
        step__in=STEPS_ON_THE_REFERENCE,
        reference_version=F("row__reference_version"),
    ).exclude(row__in=removed)
    label_counts = Counter(labels.values_list("row", flat=True))
    outdated = 0
    for batch in in_batches(label_counts):
        entries = entries_by_row(batch)
        for ledger in load(imported.dataset, batch):
            if _loses_its_reference(receipt, ledger, entries[ledger.row.pk]):
                outdated += label_counts[ledger.row.pk]
    return outdated


def _loses_its_reference(receipt: Receipt, ledger: Ledger, entries: list[JournalEntry]) -> bool:
    brought = [entry for entry in entries if entry.kind == JournalEntry.Kind.BROUGHT]
    entry = next((entry for entry in brought if entry.of_id == receipt.pk), None)
    if entry is None and ledger.row.imported_by_id == receipt.pk and receipt.last_ids:
        entry = first_entry(receipt, ledger, entries)
    if entry is None or REFERENCE not in entry.changed:
        return False
    later_entries = [later for later in brought if later.pk > (entry.pk or 0)]
    is_still_its_reference = entry.changed[REFERENCE]["after"] == ledger.row.reference
    return is_still_its_reference and not heir_of(REFERENCE, later_entries)
