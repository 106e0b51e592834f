"""Keeps the result of a job in the database, since its worker may be on another machine.

Each piece is a write of its own, so that a large result keeps no annotator waiting.
"""

from typing import IO

from django.db.models import QuerySet
from django.utils import timezone

from evalapp.comparison.analysis.storage.erasing import erase_analyses
from evalapp.files.models import DocumentJob, ResultPiece
from evalapp.work import leases
from labeling.datasets.models import Dataset
from labeling.pacing import one_of_many_transactions

_PIECE_BYTES = 2**20
_ROWS_ARE_GONE = (
    "An import was taken back or the dataset was deleted, so this result was erased. "
    "Start the job again."
)


def store_result(job: DocumentJob, file: IO[bytes]) -> int:
    """Returns its size. Raises LeaseLost as soon as the job is no longer this worker's."""
    size = 0
    while data := file.read(_PIECE_BYTES):
        size += len(data)
        with one_of_many_transactions():
            leases.update(job, size=size)
            job.pieces.create(data=data)
    return size


def copy_result(job: DocumentJob, out: IO[bytes]) -> bool:
    """Whether all of it was still there."""
    for pk in _piece_ids(job):
        out.writelines(job.pieces.filter(pk=pk).values_list("data", flat=True))
    return out.tell() == job.size


def drop_result(job: DocumentJob) -> None:
    for pk in _piece_ids(job):
        with one_of_many_transactions():
            ResultPiece.objects.filter(pk=pk).delete()


def _piece_ids(job: DocumentJob) -> list[int]:
    return list(job.pieces.order_by("pk").values_list("pk", flat=True))


def erase_results(dataset: Dataset) -> None:
    """Fails the jobs that may have read rows which are being removed, and deletes what they made.

    A job that still waits for a worker has read nothing, so it stays. The cached analyses quote
    the rows too, and go as well.
    """
    erase_analyses(dataset)
    begun = DocumentJob.objects.filter(dataset=dataset).exclude(state=DocumentJob.State.QUEUED)
    with one_of_many_transactions():
        begun.exclude(state=DocumentJob.State.HELD).update(
            state=DocumentJob.State.HELD, error=_ROWS_ARE_GONE, scored_rows=[]
        )
    for job in begun.filter(state=DocumentJob.State.HELD).only("pk"):
        drop_result(job)


def delete_jobs(jobs: QuerySet[DocumentJob]) -> None:
    """A worker that is at work on one of them gives it up at its next write."""
    for job in list(jobs.only("pk")):
        this_job = DocumentJob.objects.filter(pk=job.pk)
        # If this process dies now, the job has expired, and so the next sweep deletes the rest.
        this_job.update(state=DocumentJob.State.HELD, expires=timezone.now())
        drop_result(job)
        this_job.delete()
