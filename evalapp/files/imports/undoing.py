"""Listing a dataset's imports, and undoing one. `journal/` does the taking back."""

from dataclasses import asdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q

from evalapp.files.imports.changes import Changes
from evalapp.files.imports.journal.entries import REFERENCE, Kind
from evalapp.files.imports.journal.questions import Undone
from evalapp.files.imports.journal.taking_back import take_back, take_back_leftovers
from evalapp.files.imports.locking import sole_importer
from evalapp.files.imports.losses import losses, rows_to_remove
from evalapp.files.models import JournalEntry, Receipt
from evalapp.judging.models import Job, Run
from labeling.annotation.models import Turn
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import
from labeling.errors import InputError

_UNFINISHED = "The undo is not finished. Undo the import again to finish it."
UNDONE_ALREADY = "That import is undone already."


class UndoneAlready(InputError):
    """Someone else undid the import while this undo waited for its turn."""


class Listed(NamedTuple):
    of: Import
    added: int  # with the rows that it has taken over from an import that was undone
    receipt: Receipt

    @property
    def updated(self) -> int:
        return self.receipt.updated

    @property
    def changes(self) -> Changes:
        return Changes(**self.receipt.changes)

    @property
    def is_partly_undone(self) -> bool:
        return not self.of.published

    @property
    def caveat(self) -> str:
        """What an undo cannot do for an import that is older than the journal."""
        if self.receipt.has_journal:
            return ""
        said = "An earlier version of evalapp stored this import, and kept no record of what it "
        if self.updated:
            return said + (
                f"overwrote. The stored rows that it updated ({self.updated:,}) lose the scores "
                "that it gave them, but keep its references, tags and labels."
            )
        return said + (
            "shared with other imports of that time. Its rows go even if one of those had them too."
        )


def imports_of(dataset: Dataset) -> list[Listed]:
    """The last one first, but for one whose undo was cut short, which comes before all.

    An import that only repeated the one before it is left out.
    """
    brought = JournalEntry.objects.filter(of=OuterRef("pk"), kind__in=[Kind.BROUGHT, Kind.SHEET])
    shown = dataset.imports.filter(Q(published=True) | Q(receipt__undone__isnull=False))
    counted = shown.annotate(added=Count("rows"), has_entries=Exists(brought))
    receipts = {receipt.pk: receipt for receipt in Receipt.objects.filter(of__dataset=dataset)}
    listed = []
    for imported in counted.order_by("published", "-pk"):
        # The import of traces has no receipt. It changes no stored row, so its journal is whole.
        receipt = receipts.get(imported.pk, Receipt(has_journal=True))
        has_done_anything = imported.added or receipt.updated or receipt.marked_model_labelled
        if has_done_anything or imported.has_entries or not imported.published:
            listed.append(Listed(imported, imported.added, receipt))
    return listed


def repeats_the_last_import(receipt: Receipt) -> bool:
    listed = imports_of(receipt.of.dataset)
    last = listed[0].receipt if listed else Receipt()
    return (last.fingerprint, last.annotator) == (receipt.fingerprint, receipt.annotator)


def undo(imported: Import, *, force: bool = False, by: str = "") -> Undone:
    """One transaction hides its rows. If the rest is cut short, calling this again finishes it."""
    dataset = imported.dataset
    with sole_importer(dataset):
        if not (stored := dataset.imports.filter(pk=imported.pk).first()):
            raise UndoneAlready(UNDONE_ALREADY)
        dataset.refresh_from_db()
        dataset.require_open()
        if stored.published:
            take_back_leftovers(dataset)
            _require_no_run(stored)
            _hide(stored, force, by)
        try:
            return take_back(stored)
        except BaseException as error:
            error.add_note(_UNFINISHED)
            raise


def _require_no_run(imported: Import) -> None:
    """A score that is on its way would land on a row that is gone, or has another reference."""
    new_references = imported.journal.filter(changed__has_key=REFERENCE).values("row")
    jobs = Job.objects.filter(Q(row__imported_by=imported) | Q(row__in=new_references))
    waiting = Q(run__state__in=[Run.State.PREPARING, Run.State.RUNNING]) & ~Q(state=Job.State.DONE)
    if busy := jobs.filter(waiting | Q(state=Job.State.WORKING)).first():
        raise InputError(f"Run {busy.run_id} is at work on these rows. Cancel it first.")


@transaction.atomic
def _hide(imported: Import, force: bool, by: str) -> None:
    """A label either comes first and is counted as a loss, or finds no turn and is refused."""
    lock_dataset(imported.dataset_id)
    if not force and (lost := losses(imported)):
        raise InputError(" ".join(lost))
    Import.objects.filter(pk=imported.pk).update(published=False)
    begun = {"undone": asdict(Undone()), "undone_by": by}
    Receipt.objects.update_or_create(
        of=imported, defaults=begun, create_defaults=begun | {"has_journal": True}
    )
    Turn.objects.filter(dataset=imported.dataset_id, row__in=rows_to_remove(imported)).delete()
