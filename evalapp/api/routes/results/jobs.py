"""The routes that start a report or an export as a job, poll it, and fetch its result."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Literal

from django.http import FileResponse
from ninja import Query, Router, Status

from evalapp.api.access import LEADS_EVEN_ARCHIVED, ApiRequest
from evalapp.api.errors import Errors, Refusal, get_or_404, not_found
from evalapp.api.routes.labelling.labels import AgreementQuery
from evalapp.api.routes.results.exports import CONTENT_TYPES, ExportQuery, Format
from evalapp.api.routes.results.reports import ReportQuery
from evalapp.api.shapes import Body, Choice, Document, Id, Input, inline_enum
from evalapp.files.exports.exporting import check_options
from evalapp.files.job_results import delete_jobs
from evalapp.files.jobs.freshness import is_current
from evalapp.files.jobs.ordering import hand_out, jobs_of, start_job
from evalapp.files.models import DocumentJob
from evalapp.judging.runs.progress import a_worker_is_alive
from evalapp.snapshots.reading import as_of
from labeling.text.storable import Json

# A job only reads its dataset, so an archived one may have jobs too.
dataset_router = Router(tags=["Jobs"], auth=LEADS_EVEN_ARCHIVED)

_NO_WORKER = "No worker is running, so this job waits. Start one with `evalapp worker`."
_OUTDATED = (
    "The dataset has changed since this result was made. Start the job again, or send "
    "allow_outdated=true to take the result as it is."
)


class ReportJob(ReportQuery, Body):
    """The parameters of the route /report."""


class AgreementJob(AgreementQuery, Body):
    """The parameters of the route /agreement."""


class ExportJob(ExportQuery, Body):
    """The parameters of the route /export."""

    format: Choice[Format]


class Job(Document):
    id: int
    kind: Annotated[DocumentJob.Kind, inline_enum(DocumentJob.Kind)]
    parameters: Json
    """With their defaults. Those of an export that choose rows stand under `filters`."""
    state: Literal["queued", "working", "done", "failed"]
    error: str | None
    """Why it has failed."""
    warning: str | None
    """Set while it waits and no worker is running."""
    is_current: bool | None
    """False if rows, labels, scores or settings have changed since `read`. Null unless `done`."""
    read: datetime | None
    """When a worker began to read the dataset."""
    size: int | None
    """Of the result, in bytes."""
    expires: datetime
    """When it is deleted: an hour after it has ended, or a day after its start until then."""


class ResultQuery(Input):
    allow_outdated: bool = False
    """Take the result even if the dataset has changed since it was made."""


@dataset_router.post("/jobs/report", response={202: Job})
def start_report_job(request: ApiRequest, body: ReportJob) -> Status[Job]:
    """Has a worker make what /report gives. Ask for the job until it is `done` or `failed`.

    The same request gives the same job for as long as the dataset stays unchanged.
    """
    with as_of(request.dataset, body.snapshot) as dataset:
        body.scope_in(dataset)  # It refuses an unknown RAG version, which needs no worker.
    return _start(request, DocumentJob.Kind.REPORT, body.model_dump())


@dataset_router.post("/jobs/agreement", response={202: Job})
def start_agreement_job(request: ApiRequest, body: AgreementJob) -> Status[Job]:
    """Has a worker make what /agreement gives."""
    return _start(request, DocumentJob.Kind.AGREEMENT, body.model_dump())


@dataset_router.post("/jobs/export", response={202: Job})
def start_export_job(request: ApiRequest, body: ExportJob) -> Status[Job]:
    """Has a worker write the file that /export gives."""
    options = body.options_for(request)
    check_options(body.format, options)
    return _start(request, DocumentJob.Kind.EXPORT, {"format": body.format} | asdict(options))


@dataset_router.get("/jobs/{int:job_id}", response=Job)
def get_job(request: ApiRequest, job_id: Id) -> Job:
    """Only the person who started a job can see it."""
    return _as_document(_own_job(request, job_id))


@dataset_router.get(
    "/jobs/{int:job_id}/result",
    response={200: None, 409: Errors},
    openapi_extra={"responses": {200: {"content": CONTENT_TYPES}}},
)
def get_job_result(request: ApiRequest, job_id: Id, query: Query[ResultQuery]) -> FileResponse:
    """The report or the file. It is a 409 unless the job is `done` and its result is current.

    The header `Evalapp-Current` says `true` or `false`. If the result shows scores, labels that
    you later give to their rows are marked not blind.
    """
    job = _own_job(request, job_id)
    if job.state != DocumentJob.State.DONE:
        raise Refusal(409, "job_id", job.error or "The job is not done yet. Ask again in a second.")
    is_up_to_date = is_current(job)
    if not (is_up_to_date or query.allow_outdated):
        raise Refusal(409, "allow_outdated", _OUTDATED)
    response = hand_out(job)
    if response is None:
        raise not_found("job_id")
    response["Evalapp-Current"] = "true" if is_up_to_date else "false"
    return response


@dataset_router.delete("/jobs/{int:job_id}", response={204: None})
def delete_job(request: ApiRequest, job_id: Id) -> Status[None]:
    """Cancels the job, and deletes its result before it would expire."""
    job = _own_job(request, job_id)
    delete_jobs(DocumentJob.objects.filter(pk=job.pk))
    return Status(204, None)


def _start(request: ApiRequest, kind: str, parameters: Json) -> Status[Job]:
    return Status(202, _as_document(start_job(request.user, request.dataset, kind, parameters)))


def _own_job(request: ApiRequest, job_id: int) -> DocumentJob:
    return get_or_404(jobs_of(request.user, request.dataset), "job_id", job_id)


def _as_document(job: DocumentJob) -> Job:
    is_done = job.state == DocumentJob.State.DONE
    derived = {
        "state": "failed" if job.state == DocumentJob.State.HELD else job.state,
        "error": job.error or None,
        "warning": _NO_WORKER if job.is_live and not a_worker_is_alive() else None,
        "is_current": is_current(job) if is_done else None,
        "size": job.size if is_done else None,
    }
    return Job.model_validate(vars(job) | derived)
