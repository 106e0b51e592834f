"""Routes that start, watch, stop, resume and retry runs."""

import math
from datetime import datetime
from functools import partial
from typing import Annotated

from django.db.models import QuerySet
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import get_or_404
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.scoring.pins import PinSummary, pin_summary
from evalapp.api.routes.scoring.plans import Cap, Concurrency, NewRun, plan_of
from evalapp.api.shapes import Body, Document, Id, inline_enum
from evalapp.judging.models import Run, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.runs import jobs, restarting, starting
from evalapp.judging.runs.progress import summary, waits
from labeling.text.storable import Json

dataset_router = Router(tags=["Runs"])

RunState = Annotated[Run.State, inline_enum(Run.State)]


class Limits(Body):
    """What you leave out stays as it was."""

    concurrency: Concurrency | None = None
    max_cost: Cap | None = None
    """Null lifts the cap."""

    @property
    def cap(self) -> float | None:
        """The cap as `starting` takes it: None keeps the old cap, and infinity lifts it."""
        if "max_cost" not in self.model_fields_set:
            return None
        return math.inf if self.max_cost is None else self.max_cost


class RunSummary(Document):
    run: int
    state: RunState
    reason: str | None
    """Why it is paused or stopped."""
    judge: str
    pins: list[PinSummary]
    """Empty for a run that drafts claims."""
    gold: bool
    fresh: bool
    concurrency: int
    max_cost: float | None
    started_by: str | None
    created: datetime
    finished: datetime | None


class RunDetail(RunSummary):
    """Holds all of `evalapp run --json`."""

    jobs: int
    done: int
    reused: int
    outcomes: dict[Outcome, int]
    gold_outcomes: dict[Outcome, int]
    missing_fields: list[str]
    """What the rows with the outcome `missing_field` lacked, such as `reference`."""
    spent: float | None
    """Null if a price or a count of tokens is missing."""
    seconds: float | None
    warnings: list[str]
    waits: list[str]
    """What it waits for, such as a worker."""


class RunQuery(Paging):
    state: RunState | None = None


@dataset_router.get("/runs", response=Page[RunSummary])
def list_runs(request: ApiRequest, query: Query[RunQuery]) -> Page[Json]:
    runs = _runs(request)
    if query.state:
        runs = runs.filter(state=query.state)
    summary_of = partial(_summary, has_tool_results=request.dataset.has_tool_results())
    return paginate(runs, query, lambda on_page: map(summary_of, on_page))


@dataset_router.post("/runs", response={201: RunDetail})
def start_run(request: ApiRequest, body: NewRun) -> Json:
    """Answers at once. Ask for the run until its state is no longer `running`.

    Sent again within a minute, while that run is running, it gives the same run.
    """
    plan = plan_of(request, body)
    run = starting.start_run(
        plan, concurrency=body.concurrency, max_cost=body.max_cost, by=request.user
    )
    return run_detail(run)


@dataset_router.get("/runs/{int:run_id}", response=RunDetail)
def get_run(request: ApiRequest, run_id: Id) -> Json:
    return run_detail(_get_run(request, run_id))


@dataset_router.post("/runs/{int:run_id}/stop", response=RunDetail)
def stop_run(request: ApiRequest, run_id: Id) -> Json:
    """Stops a running or a paused run. Rows in flight still finish."""
    jobs.cancel(_get_run(request, run_id), f"Stopped by {request.user}.")
    return run_detail(_get_run(request, run_id))


@dataset_router.post("/runs/{int:run_id}/resume", response=RunDetail)
def resume_run(request: ApiRequest, run_id: Id, body: Limits | None = None) -> Json:
    """Goes on with a stopped or paused run."""
    run = _get_run(request, run_id)
    limits = body or Limits()
    restarting.resume(run, limits.cap, limits.concurrency)
    return run_detail(run)


@dataset_router.post("/runs/{int:run_id}/retry", response={201: RunDetail})
def retry_run(request: ApiRequest, run_id: Id, body: Limits | None = None) -> Json:
    """Starts a fresh run of this one's failed rows, or gives the one that is under way."""
    run = _get_run(request, run_id)
    limits = body or Limits()
    retry = restarting.retry_failed(
        run, max_cost=limits.cap, concurrency=limits.concurrency, by=request.user
    )
    return run_detail(retry)


@dataset_router.post("/scores/{int:score_id}/retry", response={201: RunDetail})
def retry_score(request: ApiRequest, score_id: Id) -> Json:
    """Asks the judge again for this one score, or gives the run that is doing so."""
    score = get_or_404(Score.objects.filter(dataset=request.dataset), "score_id", score_id)
    return run_detail(restarting.ask_again(score, by=request.user))


def _runs(request: ApiRequest) -> QuerySet[Run]:
    return request.dataset.runs.select_related("started_by").prefetch_related("judge", "pins")


def _get_run(request: ApiRequest, run_id: Id) -> Run:
    return get_or_404(_runs(request), "run_id", run_id)


def _summary(run: Run, has_tool_results: bool | None = None) -> Json:
    pins = [pin for pin in run.pins.all() if pin.spec]  # An alignment's candidates have no spec.
    pins.sort(key=lambda pin: pin.pk)
    return vars(run) | {
        "run": run.pk,
        "reason": run.reason or None,
        "judge": run.judge.name,
        "pins": [pin_summary(run.dataset, pin, has_tool_results) for pin in pins],
        "started_by": run.started_by.username if run.started_by else None,
    }


def run_detail(run: Run) -> Json:
    return _summary(run) | summary(run) | {"waits": waits(run)}
