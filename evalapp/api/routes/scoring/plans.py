"""The body that describes a new run, and the route that estimates what the run would cost."""

from typing import Annotated

from ninja import Router
from pydantic import ConfigDict, Field

from evalapp.api.access import ApiRequest
from evalapp.api.filters import RowFilters
from evalapp.api.shapes import Body, Document
from evalapp.judging.pins.judges import judge_named
from evalapp.judging.runs import starting
from evalapp.judging.runs.estimating import estimate
from evalapp.judging.runs.selecting import select_rows
from labeling.errors import blaming
from labeling.text.storable import FilledName, Json, Name

dataset_router = Router(tags=["Runs"])

MAX_METRICS = 50
Concurrency = Annotated[int, Field(ge=1, le=starting.MAX_CONCURRENCY)]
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
    concurrency: Concurrency = starting.CONCURRENCY
    max_cost: Cap | None = None
    """The run pauses there."""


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


@dataset_router.post("/runs/estimate", response=Estimate)
def estimate_run(request: ApiRequest, body: NewRun) -> Json:
    """What that run would cost. It starts nothing."""
    return estimate(plan_of(request, body)).as_json()


def plan_of(request: ApiRequest, body: NewRun) -> starting.Plan:
    with blaming("judge"):
        judge = judge_named(body.judge)
    row_ids = select_rows(
        request.dataset,
        labelled=body.labelled,
        filters=body.filters,
        sample=body.sample,
        seed=body.seed,
    )
    return starting.plan(
        request.dataset, row_ids, judge, body.metrics, gold=body.gold, fresh=body.fresh
    )
