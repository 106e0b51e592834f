import math
from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from ninja import Query, Router
from pydantic import ConfigDict, Field

from evalapp.api.access import Call
from evalapp.api.errors import one_of
from evalapp.api.filters import RowFilters
from evalapp.api.paging import Page, Paging, page
from evalapp.api.routes.pins import PinSummary, pin_summary
from evalapp.api.shapes import Body, Document, Id, Json, inline
from evalapp.judging import jobs, runs
from evalapp.judging.estimating import estimate
from evalapp.judging.judges import judge_named
from evalapp.judging.models import Run
from evalapp.judging.outcomes import Outcome
from evalapp.judging.progress import summary, waits
from evalapp.judging.selecting import select_rows
from labeling.errors import blaming
from labeling.text.storable import FilledName, Name

of_a_dataset = Router(tags=["Runs"])

MAX_METRICS = 50
Concurrency = Annotated[int, Field(ge=1, le=runs.MAX_CONCURRENCY)]
RunState = Annotated[Run.State, inline(Run.State)]
Cap = Annotated[float, Field(gt=0)]
_EXAMPLE: Json = {"judge": "local", "metrics": ["ragas.faithfulness", "deepeval.faithfulness"]}


class NewRun(RowFilters, Body):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    judge: FilledName
    metrics: list[str] = Field(min_length=1, max_length=MAX_METRICS)
    """Each as `family.metric[:option=value,...]`."""
    gold: bool = False
    """Also run the verdict step on the labelled claims."""
    fresh: bool = False
    """Ask the judge again where a stored score would be reused."""
    labelled: bool = False
    """Only the rows that have an oracle."""
    sample: Name = ""
    """A number of rows, or a share such as `10%`."""
    seed: int = 0
    concurrency: Concurrency = runs.CONCURRENCY
    max_cost: Cap | None = None
    """The run pauses there."""


class Limits(Body):
    """What you leave out stays as it was."""

    concurrency: Concurrency | None = None
    max_cost: Cap | None = None
    """Null lifts the cap."""

    @property
    def cap(self) -> float | None:
        return (self.max_cost or math.inf) if "max_cost" in self.model_fields_set else None


class RunSummary(Document):
    run: int
    state: RunState
    reason: str | None
    """Why it is paused or stopped."""
    judge: str
    pins: list[PinSummary]
    """None, for a run that drafts claims."""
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
    spent: float | None
    """Null if a price or a count of tokens is missing."""
    seconds: float | None
    warnings: list[str]
    waits: list[str]
    """What it waits for, such as a worker."""


class RunQuery(Paging):
    state: RunState | None = None


class Amount(Document):
    """Tokens and their cost. Null where nothing has been measured, or a price is missing."""

    input: float | None
    output: float | None
    cost: float | None


class Total(Amount):
    rows: int


class PinEstimate(Document):
    spec: str
    gold: bool
    per_row: Amount
    basis: str


class Estimate(Document):
    run: Total
    """This run, less what it reuses."""
    all: Total
    """All rows, afresh."""
    sample: Total
    """A tenth of them, afresh."""
    pins: list[PinEstimate]


@of_a_dataset.get("/runs", response=Page[RunSummary])
def list_runs(request: Call, query: Query[RunQuery]) -> Page[Json]:
    listed = _runs(request).filter(state=query.state) if query.state else _runs(request)
    return page(listed, query, lambda found: map(_summary, found))


@of_a_dataset.post("/runs", response={201: RunDetail})
def start_run(request: Call, body: NewRun) -> Json:
    """Answers at once. Ask for the run until its state is no longer `running`."""
    planned = _plan(request, body)
    return _detail(
        runs.start_run(
            planned, concurrency=body.concurrency, max_cost=body.max_cost, by=request.user
        )
    )


@of_a_dataset.post("/runs/estimate", response=Estimate)
def estimate_run(request: Call, body: NewRun) -> Json:
    """What that run would cost. It starts nothing."""
    return estimate(_plan(request, body)).as_json()


@of_a_dataset.get("/runs/{int:run_id}", response=RunDetail)
def get_run(request: Call, run_id: Id) -> Json:
    return _detail(_run(request, run_id))


@of_a_dataset.post("/runs/{int:run_id}/stop", response=RunDetail)
def stop_run(request: Call, run_id: Id) -> Json:
    """Rows in flight still finish. A run that is not running stays as it is."""
    jobs.halt(_run(request, run_id), Run.State.STOPPED, f"Stopped by {request.user}.")
    return _detail(_run(request, run_id))


@of_a_dataset.post("/runs/{int:run_id}/resume", response=RunDetail)
def resume_run(request: Call, run_id: Id, body: Limits | None = None) -> Json:
    """Goes on with a stopped or paused run."""
    run, limits = _run(request, run_id), body or Limits()
    runs.resume(run, limits.cap, limits.concurrency)
    return _detail(run)


@of_a_dataset.post("/runs/{int:run_id}/retry", response={201: RunDetail})
def retry_run(request: Call, run_id: Id, body: Limits | None = None) -> Json:
    """Starts a fresh run of this one's failed rows."""
    run, limits = _run(request, run_id), body or Limits()
    return _detail(
        runs.retry_failed(run, max_cost=limits.cap, concurrency=limits.concurrency, by=request.user)
    )


def _plan(request: Call, body: NewRun) -> runs.Plan:
    with blaming("judge"):
        judge = judge_named(body.judge)
    row_ids = select_rows(
        request.dataset,
        labelled=body.labelled,
        filters=body.filters,
        sample=body.sample,
        seed=body.seed,
    )
    return runs.plan(
        request.dataset, row_ids, judge, body.metrics, gold=body.gold, fresh=body.fresh
    )


def _runs(request: Call) -> QuerySet[Run]:
    return request.dataset.runs.select_related("started_by").prefetch_related("judge", "pins")


def _run(request: Call, run_id: Id) -> Run:
    return one_of(_runs(request), "run_id", run_id)


def _summary(run: Run) -> Json:
    return vars(run) | {
        "run": run.pk,
        "reason": run.reason or None,
        "judge": run.judge.name,
        "pins": [pin_summary(pin) for pin in sorted(run.pins.all(), key=lambda pin: pin.pk)],
        "started_by": run.started_by and run.started_by.username,
    }


def _detail(run: Run) -> Json:
    return _summary(run) | summary(run) | {"waits": waits(run)}
