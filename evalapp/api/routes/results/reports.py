"""The route that gives the report of `evalapp report --json`.

`comparison.report.as_json` writes the report. The classes here only describe it for OpenAPI.
"""

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.filters import ScopeFields
from evalapp.api.routes.scoring.pins import PinDetail
from evalapp.api.shapes import Document, Tokens, unvalidated_response
from evalapp.comparison.analysis import caching
from evalapp.comparison.loading.gaps.parts import Gap
from evalapp.comparison.report.finding import Finding
from evalapp.files.jobs.documents import make_report
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.judging.scores.search_costs import SearchCosts
from evalapp.judging.scores.usage import Usage
from evalapp.stats.accuracy import Versus
from evalapp.stats.aims import Aims
from evalapp.stats.decision import State
from evalapp.stats.direction import Direction
from evalapp.stats.figure import Figure
from labeling.annotation.labels.exposure import saw_scores
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Reports"])


class GoldScore(Document):
    value: float | None
    outcome: Outcome
    stale: bool
    """The claims have been revised since."""


class ReportedRow(Document):
    id: str
    rag_version: str | None
    returned: Returned
    value: float | None
    outcome: Outcome
    oracle: float | None
    in_sample: bool
    """Rows labelled out of turn stay out of the headline figures."""
    in_prompts: bool
    """The pin's own prompts quote this row, so it is in none of the pin's figures."""
    gap: Gap
    """The value less the oracle, in three parts. One that cannot be known is null."""
    causes: list[str]
    gold: GoldScore | None
    tokens: Tokens


class AtThreshold(Document):
    threshold: float
    status: str
    bad_passed: Figure
    good_blocked: Figure
    contradictions_passed: Figure


class ReportedPin(PinDetail):
    outcomes: dict[Outcome, int]
    mean: float | None
    """Of the rows whose outcome is `scored`. Sampled traces are weighted."""
    tokens: Tokens
    cost: float | None
    usage: Usage
    compared_with: str
    """The name of an oracle. It begins with `unpaired:` if no labels ask what the pin asks."""
    better: Direction
    in_prompts: int
    """How many rows its own prompts quote."""
    on_other_sources: int
    """How many rows people labelled against other sources than its judge read."""
    vs_oracle: Versus
    at_threshold: AtThreshold
    calibration: Json | None
    reviews: dict[str, int]
    figures: Json
    """The rest of what the comparison page shows, with intervals."""
    rows: list[ReportedRow] = []


class ReportedDecision(Document):
    """Which pin can gate a release. Half of the questions choose it, and the rest measure it."""

    state: State
    pin: str | None
    spec: str | None
    threshold: float | None
    bad_caught: Figure
    good_blocked: Figure
    labels_needed: int | None
    """About how many more rows to label, in the state `more_labels`."""
    gate: str | None
    """The command, in the state `use`. Signing gives one in any state."""
    headline: str
    next_step: str
    cautions: list[str]
    aims: Aims
    fingerprint: str
    """Send it when you sign, so that you sign just what you have read."""


class ReportedOracle(Document):
    """Also holds the ranking of its pins, its slices, and the change between RAG versions."""

    oracle: str
    name: str
    decision: ReportedDecision
    finding: Finding
    mean: Figure
    pins: list[str]


class HiddenPin(Document):
    pin: str
    spec: str


class Report(Document):
    dataset: str
    oracle: str
    """`human oracle` or `model-labelled oracle`."""
    rows: int
    excluded: int
    disputed: int
    faithfulness_range: tuple[float, float] | None
    """Where the oracle's mean may end once the disputes are settled."""
    warnings: list[str]
    frameworks: dict[str, Usage]
    aligning: SearchCosts | None
    """What improving judges has cost on top of that. Null if none was, and in a snapshot."""
    oracles: list[ReportedOracle]
    pipeline: list[Json]
    controls: list[Json]
    hidden_pins: list[HiddenPin]
    """A lead has hidden these, so they are in no figure."""
    pins: list[ReportedPin]


class ReportQuery(ScopeFields):
    before: Name = ""
    """With `after`, the RAG versions to compare. By default, the two imported last."""
    after: Name = ""
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """In place of each pin's saved one."""
    rows: bool = True
    """False leaves out each pin's `rows`, so that you stay blind to them."""


@dataset_router.get("/report", response=Report)
def get_report(request: ApiRequest, query: Query[ReportQuery]) -> HttpResponse:
    """Each pin's latest scores against the oracle, as `evalapp report --json` prints them.

    Labels that you later give to the listed rows are marked not blind. For a large dataset, start
    a job at /jobs/report.
    """
    with caching.left_to_workers():
        document, scored_rows = make_report(request.dataset, query.model_dump())
    saw_scores(request.user, scored_rows)
    return unvalidated_response(document)
