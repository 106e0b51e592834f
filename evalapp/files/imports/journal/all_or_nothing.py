"""An import happens whole or not at all, though it is stored in many short transactions."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from evalapp.files.imports.journal.taking_back import take_back, take_back_leftovers
from evalapp.files.imports.locking import has_an_importer, sole_importer
from evalapp.files.models import Receipt
from evalapp.work.outages import OUTAGE
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset, Import

_NOTHING_STORED = "Nothing was stored."
_PARTLY_STORED = (
    "The import is not finished, and may have changed stored rows. "
    "Importing again takes those changes back first."
)


@contextmanager
def hidden_import(dataset: Dataset, file_name: str, receipt: Receipt) -> Iterator[Import]:
    """Yields a hidden import, which the caller fills and then passes to `publish`.

    The caller holds `sole_importer`. If the caller fails, the import is taken back, and the error
    gets a note that says whether taking it back worked.
    """
    take_back_leftovers(dataset)
    with transaction.atomic():
        receipt.of = hidden = dataset.imports.create(file_name=file_name)
        receipt.has_journal = True
        receipt.save()
    try:
        yield hidden
    except BaseException as error:
        _abandon(hidden, error)
        raise


def publish(receipt: Receipt, audit_summary: str = "") -> None:
    """One transaction shows the rows, completes the receipt and writes the audit log."""
    hidden = receipt.of
    with transaction.atomic():
        receipt.save()
        Import.objects.filter(pk=hidden.pk).update(published=True)
        if audit_summary:
            message = f"Import {hidden.pk}, of {hidden.file_name}. {audit_summary}"
            record(Kind.DECISION, message, hidden.dataset, receipt.author)


def take_back_killed_imports() -> None:
    """Takes back each unfinished import whose lock is free, since its process must have died.

    An undo that was cut short is left for its user to finish. If it were finished here, the user's
    second `undo-import` would undo the import before it.
    """
    unfinished = Import.objects.filter(
        published=False, receipt__has_journal=True, receipt__undone__isnull=True
    )
    for dataset in Dataset.objects.filter(imports__in=unfinished):
        if not has_an_importer(dataset):
            with sole_importer(dataset):
                for hidden in unfinished.filter(dataset=dataset):
                    take_back(hidden)


def _abandon(hidden: Import, error: BaseException) -> None:
    """Takes the import back, and notes on the error what remains stored."""
    try:
        if Import.objects.filter(pk=hidden.pk, published=True).exists():
            error.add_note("The import had finished, and is stored.")
            return
        take_back(hidden)
    except KeyboardInterrupt as interruption:
        interruption.add_note(_PARTLY_STORED)
        raise
    except OUTAGE:  # such as a full disk
        error.add_note(_PARTLY_STORED)
    else:
        error.add_note(_NOTHING_STORED)
