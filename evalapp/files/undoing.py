"""Taking an import back."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q

from evalapp.files.locking import sole_importer
from evalapp.files.models import Receipt
from evalapp.judging import jobs
from evalapp.judging.models import Job, Run, Score, Transcript
from labeling.annotation.ledger import in_batches
from labeling.annotation.models import Label, Origin, Turn
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import
from labeling.datasets.rows import discard
from labeling.errors import InputError


class Listed(NamedTuple):
    of: Import
    added: int
    receipt: Receipt

    @property
    def updated(self) -> int:
        return self.receipt.updated


def imports_of(dataset: Dataset) -> list[Listed]:
    """Those that changed anything, the last one first."""
    counted = dataset.imports.filter(published=True).annotate(added=Count("rows")).order_by("-pk")
    receipts = {one.pk: one for one in Receipt.objects.filter(of__dataset=dataset)}
    found = (Listed(one, one.added, receipts.get(one.pk, Receipt())) for one in counted)
    return [one for one in found if one.added or one.updated]


def losses(imported: Import) -> list[str]:
    """The work on its rows that importing the file again would not bring back."""
    labels = Label.objects.filter(row__imported_by=imported)
    made = labels.filter(origin=Origin.LABELLED)
    receipt = Receipt.objects.filter(of=imported).first()
    later = labels.filter(origin=Origin.IMPORTED).count() - receipt.labels if receipt else 0
    scores = Score.objects.filter(row__imported_by=imported, imported=False)
    rows = made.values("row").distinct().count()
    counts = {
        f"Labels that people have made since, on {rows:,} of its rows": made.count(),
        "Labels that later imports gave its rows": later,
        "Scores from runs on its rows": scores.count(),
        "Traces, which may be kept nowhere else": imported.rows.filter(
            traces__isnull=False
        ).count(),
    }
    return [f"{what}: {n:,}. They would be deleted." for what, n in counts.items() if n > 0]


def undo(imported: Import, *, force: bool = False) -> None:
    """One update hides the rows. If the rest is cut short, the next import clears them away."""
    imported.dataset.require_open()
    with sole_importer(imported.dataset):
        its_jobs = Job.objects.filter(row__imported_by=imported)
        waiting = Q(run__state__in=[Run.State.PREPARING, Run.State.RUNNING]) & ~Q(state="done")
        if busy := its_jobs.filter(waiting | Q(state=Job.State.WORKING)).first():
            raise InputError(f"Run {busy.run_id} is at work on these rows. Cancel it first.")
        _hide(imported, force)
        said = f"Undid import {imported.pk}, of {imported.rows.count():,} rows."
        record(Kind.DELETION, said, imported.dataset)
        erase(imported)


def erase(imported: Import) -> None:
    """With its rows and all that quotes them. The caller is the dataset's sole importer."""
    Import.objects.filter(pk=imported.pk).update(published=False)
    its_jobs = Job.objects.filter(row__imported_by=imported)
    runs = set(its_jobs.values_list("run", flat=True))
    scores = Score.objects.filter(row__imported_by=imported)
    transcripts = {*scores.values_list("transcript"), *its_jobs.values_list("transcript")}
    for receipt in Receipt.objects.filter(of=imported):
        for batch in in_batches(receipt.scores):
            given = Score.objects.filter(pk__in=batch)
            transcripts.update(given.values_list("transcript"))
            given.delete()
    discard(imported)
    _delete_unused([pk for (pk,) in transcripts if pk])
    for run_id in runs:
        jobs.finish_if_done(run_id)


@transaction.atomic
def _hide(imported: Import, force: bool) -> None:
    """A label either comes first and is counted as a loss, or finds no turn and is refused."""
    lock_dataset(imported.dataset_id)
    if not force and (lost := losses(imported)):
        raise InputError(" ".join(lost))
    Import.objects.filter(pk=imported.pk).update(published=False)
    Turn.objects.filter(dataset=imported.dataset_id, row__imported_by=imported).delete()


def _delete_unused(transcript_ids: list[int]) -> None:
    """They quote the rows. Scores of the same text elsewhere may share one."""
    users = (model.objects.filter(transcript=OuterRef("pk")) for model in (Score, Job))
    unused = Transcript.objects.filter(*(~Exists(one) for one in users))
    for batch in in_batches(transcript_ids):
        unused.filter(pk__in=batch).only("pk").delete()
