"""The work that undoing an import would cost, and that importing again would not bring back."""

from collections import Counter

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from evalapp.comparison.models import Review
from evalapp.files.imports.journal.entries import LABELS, REFERENCE, Kind
from evalapp.files.imports.journal.first_entries import first_entry
from evalapp.files.imports.journal.restoring import STEPS_ON_THE_REFERENCE, heir_of
from evalapp.files.imports.journal.taking_back import entries_by_row
from evalapp.files.models import JournalEntry, Receipt
from evalapp.judging.models import Score
from labeling.annotation.exchange.intake import AUTHOR
from labeling.annotation.labels.ledger import Ledger, in_batches, load
from labeling.annotation.models import ClaimSet, Event, Label, Origin
from labeling.datasets.models import Import, Row


def rows_to_remove(imported: Import) -> QuerySet[Row]:
    """Its rows, but for those that a later import also brought."""
    brought = JournalEntry.objects.filter(row=OuterRef("pk"), kind=Kind.BROUGHT)
    return imported.rows.filter(~Exists(brought.exclude(of=imported)))


def losses(imported: Import) -> list[str]:
    rows, receipt = rows_to_remove(imported), Receipt.objects.filter(of=imported).first()
    made = Label.objects.filter(row__in=rows, origin=Origin.LABELLED)
    labelled_rows = made.values("row").distinct().count()
    deleted = {
        f"Labels that people have made since, on {labelled_rows:,} of its rows": made.count(),
        "Labels that later imports gave its rows": _later_labels(imported, receipt),
        "Corrections, notes and reviews that people have made since on its rows": (
            _other_work(imported, rows)
        ),
        "Scores from runs on its rows": Score.objects.filter(row__in=rows, imported=False).count(),
        "Traces, which may be kept nowhere else": rows.filter(traces__isnull=False).count(),
    }
    said = [f"{what}: {n:,}. They would be deleted." for what, n in deleted.items() if n > 0]
    if receipt and (outdated := _labels_on_its_references(receipt)):
        said.append(
            f"Labels that people have made against the references that it gave: {outdated:,}. "
            "They would stay in the history, and count no more."
        )
    return said


def _later_labels(imported: Import, receipt: Receipt | None) -> int:
    sheets = JournalEntry.objects.filter(row__in=rows_to_remove(imported), kind=Kind.SHEET)
    if receipt is None or receipt.has_journal:
        return _labels_added_by(sheets)
    labels = Label.objects.filter(row__imported_by=imported, origin=Origin.IMPORTED)
    given = JournalEntry.objects.filter(
        row__imported_by=imported, kind__in=[Kind.BROUGHT, Kind.SHEET]
    )
    unjournaled = labels.count() - receipt.labels - _labels_added_by(given)
    return _labels_added_by(sheets) + max(unjournaled, 0)


def _labels_added_by(entries: QuerySet[JournalEntry]) -> int:
    return sum(len(added.get(LABELS, [])) for added in entries.values_list("added", flat=True))


def _other_work(imported: Import, rows: QuerySet[Row]) -> int:
    since = Q(row__in=rows, created__gt=imported.created)
    events = Event.objects.filter(since).exclude(author=AUTHOR).exclude(kind=Event.Kind.SKIPPED)
    # The claims that an annotator shaped are counted by their labels.
    revisions = ClaimSet.objects.filter(since, row__labels=None).exclude(author__in=["", AUTHOR])
    return events.count() + revisions.count() + Review.objects.filter(since).count()


def _labels_on_its_references(receipt: Receipt) -> int:
    """On rows that stay, and that would get another reference."""
    imported = receipt.of
    journaled = Q(row__in=imported.journal.values("row")) | Q(row__imported_by=imported)
    labels = Label.objects.filter(
        journaled,
        origin=Origin.LABELLED,
        step__in=STEPS_ON_THE_REFERENCE,
        reference_version=F("row__reference_version"),
    ).exclude(row__in=rows_to_remove(imported))
    per_row = Counter(labels.values_list("row", flat=True))
    outdated = 0
    for batch in in_batches(per_row):
        entries = entries_by_row(batch)
        for ledger in load(imported.dataset, batch):
            if _loses_its_reference(receipt, ledger, entries[ledger.row.pk]):
                outdated += per_row[ledger.row.pk]
    return outdated


def _loses_its_reference(receipt: Receipt, ledger: Ledger, entries: list[JournalEntry]) -> bool:
    brought = [entry for entry in entries if entry.kind == Kind.BROUGHT]
    entry = next((entry for entry in brought if entry.of_id == receipt.pk), None)
    if entry is None and ledger.row.imported_by_id == receipt.pk and receipt.last_ids:
        entry = first_entry(receipt, ledger, entries)
    if entry is None or REFERENCE not in entry.changed:
        return False
    later = [other for other in brought if other.pk > (entry.pk or 0)]
    is_present = entry.changed[REFERENCE]["after"] == ledger.row.reference
    return is_present and not heir_of(REFERENCE, later)
