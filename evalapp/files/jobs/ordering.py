"""Starts a job, finds it again, and hands its result to the lead who started it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone

from evalapp.files.exports.downloading import file_to_send
from evalapp.files.job_results import copy_result, delete_jobs
from evalapp.files.jobs.freshness import version_of
from evalapp.files.models import DocumentJob
from evalapp.snapshots.reading import snapshot_named
from evalapp.work.tasks import TaskName, wake_for
from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.labels.exposure import saw_scores
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import Json, digest

MAX_JOBS = 20  # of one person in one dataset
_WAITS_FOR_A_WORKER = timedelta(days=1)
_LIVE = (DocumentJob.State.QUEUED, DocumentJob.State.WORKING)


def jobs_of(owner: User, dataset: Dataset) -> QuerySet[DocumentJob]:
    unexpired = DocumentJob.objects.filter(owner=owner, dataset=dataset, expires__gt=timezone.now())
    return unexpired.defer("scored_rows")


def start_job(owner: User, dataset: Dataset, kind: str, parameters: Json) -> DocumentJob:
    """Returns an earlier job in place of a new one, if its result lacks nothing up to now."""
    if parameters["snapshot"]:
        snapshot_named(dataset, parameters["snapshot"])
    delete_expired_jobs()
    request = digest(kind, parameters)
    present_version = version_of(dataset, parameters["snapshot"])
    jobs = jobs_of(owner, dataset)
    with transaction.atomic():
        # The lock on the owner makes the second of two equal requests wait for the first.
        sql.select(User, "id = %s", owner.pk, lock=True)
        twins = jobs.filter(request=request).exclude(state=DocumentJob.State.HELD)
        # A job without a version has not yet begun to read.
        if twin := twins.filter(version__in=("", present_version)).order_by("pk").last():
            return twin
        if jobs.filter(state__in=_LIVE).count() >= MAX_JOBS:
            raise InputError(
                f"You have {MAX_JOBS} unfinished jobs here. Wait for one to end, or delete one."
            )
        job = DocumentJob.objects.create(
            owner=owner,
            dataset=dataset,
            kind=kind,
            parameters=parameters,
            request=request,
            state=DocumentJob.State.QUEUED,
            expires=timezone.now() + _WAITS_FOR_A_WORKER,
        )
        wake_for(TaskName.EXPORTS if kind == DocumentJob.Kind.EXPORT else TaskName.REPORTS)
    if (surplus := jobs.count() - MAX_JOBS) > 0:
        delete_jobs(jobs.exclude(state__in=_LIVE).order_by("pk")[:surplus])
    return job


def delete_expired_jobs() -> None:
    delete_jobs(DocumentJob.objects.filter(expires__lte=timezone.now()))


def hand_out(job: DocumentJob) -> FileResponse | None:
    """None if the result has just been erased. Only now has its owner seen the scores in it.

    The result is first copied to a file, which the server sends without a thread of its own.
    """
    out = file_to_send()
    is_whole = copy_result(job, out)
    still_done = DocumentJob.objects.filter(pk=job.pk, state=DocumentJob.State.DONE)
    scored_rows = still_done.values_list("scored_rows", flat=True).first()
    if not is_whole or scored_rows is None:
        out.close()
        return None
    saw_scores(job.owner, scored_rows)
    if job.audit_text:
        record(Kind.EXPORT, job.audit_text, job.dataset)
    out.seek(0)
    return FileResponse(
        out,
        as_attachment=bool(job.file_name),
        filename=job.file_name,
        content_type=job.content_type,
    )
