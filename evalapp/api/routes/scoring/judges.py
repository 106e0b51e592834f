"""Routes that list the judges and the metrics that a run can use, and add a judge."""

from typing import Annotated, Literal

from ninja import Query, Router, Status
from pydantic import Field

from evalapp.api.access import ADMINS, ApiRequest
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.routes.scoring.judge_settings import JudgeFields, JudgeSettings, settings_of
from evalapp.api.shapes import Document, Phrase, inline_enum
from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.models import Judge
from evalapp.judging.pins import judge_form
from evalapp.judging.pins.judges import local_judge
from evalapp.work.locks import exclusively
from labeling.oracle.formulas import Oracle
from labeling.text.storable import FilledName, Json

router = Router(tags=["Judges and metrics"])


class JudgeSummary(Document):
    """Nothing of how it is reached, or of its key."""

    id: int
    name: str
    kind: Annotated[Judge.Kind, inline_enum(Judge.Kind)]
    """`embeddings` and `system_one` models are named in a metric's options, not as a judge."""
    model: str
    price_in: float | None
    """Per million tokens."""
    price_out: float | None
    price_cached: float | None
    retired: bool
    """A retired judge takes no run."""


class NewJudge(JudgeFields):
    name: FilledName
    kind: Literal["endpoint", "embeddings", "system_one"] = "endpoint"
    base_url: Phrase
    """Up to /chat/completions, such as http://localhost:11434/v1"""
    model: FilledName


class Metric(Document):
    spec: str
    class_name: str = Field(alias="class")
    asks: str
    formula: str
    caveat: str
    needs: list[str]
    """The fields of a row that it reads."""
    needs_judge: bool
    """False for a metric that is arithmetic alone."""
    options: Json
    """With their defaults."""
    oracle: Oracle
    gold_run: bool


class Metrics(Document):
    metrics: list[Metric]


@router.get("/judges", response=Page[JudgeSummary])
def list_judges(request: ApiRequest, query: Query[Paging]) -> Page[JudgeSummary]:
    local_judge()  # The local judge is stored on first use, and has to be listed before that.
    judges = Judge.objects.only(*JudgeSummary.model_fields)
    return paginate(judges, query, lambda on_page: map(JudgeSummary.model_validate, on_page))


@router.post("/judges", response={201: JudgeSettings, 200: JudgeSettings}, auth=ADMINS)
@exclusively("adding-judges")  # The second of two equal requests then finds the first one's judge.
def add_judge(request: ApiRequest, body: NewJudge) -> Status[JudgeSettings]:
    """If a judge of that name already has all the settings that you send, it gives 200."""
    namesake = Judge.objects.filter(name=body.name, kind=body.kind).first()
    if namesake and judge_form.has_settings(namesake, body.model_dump(exclude_unset=True)):
        return Status(200, settings_of(namesake))
    return Status(201, settings_of(judge_form.add_judge(**body.model_dump())))


@router.get("/metrics", response=Metrics, by_alias=True)
def list_metrics(request: ApiRequest) -> Json:
    """As `evalapp metrics --json` prints them."""
    return {"metrics": [metric.as_json() for metric in METRICS.values()]}
