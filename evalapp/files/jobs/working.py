"""The tasks that carry jobs out. Reports have their own, so that no long export holds them up."""

import logging
import tempfile
from datetime import timedelta

from django.utils import timezone

from evalapp.files.job_results import drop_result, store_result
from evalapp.files.jobs.documents import WRITERS
from evalapp.files.jobs.freshness import version_of
from evalapp.files.models import DocumentJob
from evalapp.work import leases
from evalapp.work.leases import LeaseLost
from evalapp.work.outages import OUTAGE
from labeling.errors import InputError
from labeling.text.storable import make_storable

KEPT_FOR = timedelta(hours=1)
_REPORTS = (DocumentJob.Kind.REPORT, DocumentJob.Kind.AGREEMENT)

log = logging.getLogger(__name__)


def a_report_waits() -> bool:
    return leases.free_tasks(DocumentJob, kind__in=_REPORTS).exists()


def an_export_waits() -> bool:
    return leases.free_tasks(DocumentJob, kind=DocumentJob.Kind.EXPORT).exists()


def make_reports() -> None:
    _work_through(*_REPORTS)


def make_exports() -> None:
    _work_through(DocumentJob.Kind.EXPORT)


def _work_through(*kinds: str) -> None:
    while job := leases.take(DocumentJob, kind__in=kinds):
        with leases.holding(job):
            try:
                _make(job)
            except (LeaseLost, *OUTAGE):  # The job is not at fault, so the next worker tries again.
                raise
            except ChildProcessError:
                # The process that writes a large export has died, as it does of a Ctrl-C that is
                # meant for the worker. That counts as a worker's death, and the job is tried again.
                leases.update(job, lease_until=timezone.now())
            except Exception as error:
                _end(job, state=DocumentJob.State.HELD, error=_error_message(error))
                drop_result(job)


def _make(job: DocumentJob) -> None:
    if job.lapses >= leases.MAX_LAPSES:
        raise InputError(
            f"{job.lapses} workers died or went silent on this job, perhaps for lack of memory. "
            "Ask for fewer rows, such as those of one RAG version."
        )
    drop_result(job)  # A worker that died may have stored a part of it.
    # The version is taken first, so that a change during the work outdates the result.
    version = version_of(job.dataset, job.parameters["snapshot"])
    leases.update(job, version=version, read=timezone.now())
    job.dataset.refresh_from_db()
    with tempfile.TemporaryFile() as file:
        written = WRITERS[job.kind](job.dataset, job.parameters, file)
        file.seek(0)
        size = store_result(job, file)
    fields = written._asdict() | {"scored_rows": sorted(written.scored_rows)}
    _end(job, state=DocumentJob.State.DONE, size=size, **fields)


def _end(job: DocumentJob, **fields: object) -> None:
    leases.update(job, expires=timezone.now() + KEPT_FOR, **fields)


def _error_message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(make_storable(str(error)))
    log.exception("A job failed.")
    return f"The job failed with {type(error).__name__}. The worker's log has the details."
