"""Routes that improve a judge. The routes of its run stop and resume an alignment."""

from typing import Annotated, Literal

from django.db.models import QuerySet
from ninja import Query, Router
from pydantic import AfterValidator, ConfigDict, Field

from evalapp.aligning import starting
from evalapp.aligning.estimating import estimate
from evalapp.aligning.models import Alignment
from evalapp.aligning.report import Report
from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.scoring.plans import Amount, Cap, Concurrency
from evalapp.api.routes.scoring.runs import RunDetail, get_run
from evalapp.api.shapes import Body, Document, Id
from evalapp.judging.metrics.specs import MAX_SPEC
from evalapp.judging.scores.used_pins import pin_in
from labeling.errors import blaming
from labeling.text.storable import Json, require_storable

dataset_router = Router(tags=["Improving a judge"])

Rows = Annotated[int, Field(ge=1, le=starting.MAX_ROWS)]
Storable = Annotated[str, AfterValidator(require_storable)]


class NewAlignment(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"pin": "7a3ef87d", "max_cost": 5}]})

    pin: Storable = Field(max_length=MAX_SPEC)
    """Its id or its spec."""
    wording: Storable = Field(default="", max_length=starting.MAX_WORDING)
    """Your own addition to the judge's instructions, to be tried beside the other changes."""
    rows: Rows | None = None
    """The most rows that teach, and the most that compare candidates."""
    test_rows: Rows | None = None
    candidates: Annotated[int, Field(ge=1, le=starting.MAX_CANDIDATES)] | None = None
    """The most changes to pay for."""
    concurrency: Concurrency | None = None
    max_cost: Cap | None = None
    """The run pauses there."""


class AlignmentEstimate(Amount):
    """The most that it would take."""

    rows: dict[str, int]
    """Those that `teach`, that `compare`, and that `test`."""
    judgements: int
    """Each is one row under one pin."""
    look: int
    repeats: int | None
    """The run of the alignment that this one would only repeat."""


class AlignmentTest(Document):
    """On the half that measures. Without a test, the counts are 0 and the figures are null."""

    rows: int
    claims: int
    before: float | None
    """The original's balanced accuracy."""
    after: float | None
    change: float | None
    interval: tuple[float, float] | None
    fixed: int
    broken: int
    failed_rows: dict[str, int]
    """The rows without a usable verdict, `before` and `after`."""
    failures_left_out: bool
    """If false, they count as wrong."""


class TriedChange(Document):
    """On the rows that compare candidates. The first is the original."""

    title: str
    accuracy: float | None
    gain: float | None
    failed_rows: int
    cut: float | None
    """For GEval, the score that just passes."""
    won: bool


class AlignmentDetail(Document):
    """The same as `evalapp align --json`."""

    verdict: Literal["better", "not_shown", "worse"] | None
    """Null until it has ended."""
    pin: str | None
    """The tested pin or, if nothing was tested, the original."""
    spec: str | None
    test: AlignmentTest
    sentence: str | None
    look: int | None
    confidence: float | None
    """Of the interval. It grows with each look."""
    original: str
    judge: str
    added: dict[str, list[str]]
    tried: list[TriedChange]
    cost_of_1000: dict[str, float] | None
    """Of 1,000 answers, `before` and `after`."""
    run: int
    state: Literal["running", "paused", "stopped", "finished", "failed"]
    stage: Literal["original", "candidates", "test"]
    reason: str | None
    jobs: int
    """Those planned so far."""
    done: int
    reused: int
    failures: dict[str, int]
    """The jobs without a usable verdict, by outcome."""
    spent: float | None
    max_cost: float | None
    warnings: list[str]


@dataset_router.get("/alignments", response=Page[AlignmentDetail])
def list_alignments(request: ApiRequest, query: Query[Paging]) -> Page[Json]:
    return paginate(_alignments(request), query, lambda on_page: map(_detail, on_page))


@dataset_router.post("/alignments", response={201: AlignmentDetail})
def start_alignment(request: ApiRequest, body: NewAlignment) -> Json:
    """Answers at once. Ask for the alignment until its state is no longer `running`.

    If nothing has changed, it gives the earlier alignment, and resumes that if it has halted.
    """
    alignment = starting.start(
        _plan(request, body), max_cost=body.max_cost, concurrency=body.concurrency, by=request.user
    )
    return _detail(alignment)


@dataset_router.post("/alignments/estimate", response=AlignmentEstimate)
def estimate_alignment(request: ApiRequest, body: NewAlignment) -> Json:
    """It starts nothing."""
    return estimate(_plan(request, body)).as_json()


@dataset_router.get("/alignments/{int:run_id}", response=AlignmentDetail)
def get_alignment(request: ApiRequest, run_id: Id) -> Json:
    """An alignment goes by the id of its run."""
    return _detail(_get_alignment(request, run_id))


@dataset_router.post("/alignments/{int:run_id}/use", response={201: RunDetail})
def use_alignment(request: ApiRequest, run_id: Id) -> Json:
    """Starts a run that scores the labelled rows with the tested judge."""
    run = starting.use(_get_alignment(request, run_id), by=request.user)
    return get_run(request, run.pk)


def _plan(request: ApiRequest, body: NewAlignment) -> starting.Plan:
    with blaming("pin"):
        pin = pin_in(request.dataset, body.pin, with_winners=True)
    wishes = starting.Wishes(body.wording, body.rows, body.test_rows, body.candidates)
    return starting.plan(request.dataset, pin, wishes)


def _alignments(request: ApiRequest) -> QuerySet[Alignment]:
    return Alignment.objects.filter(dataset=request.dataset).select_related("run", "original")


def _get_alignment(request: ApiRequest, run_id: Id) -> Alignment:
    if (alignment := _alignments(request).filter(run=run_id).first()) is None:
        raise not_found("run_id")
    return alignment


def _detail(alignment: Alignment) -> Json:
    return Report(alignment).as_json()
