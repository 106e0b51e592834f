"""The routes for a lead's own prompts: those of a metric, and the one that drafts claims."""

from datetime import datetime
from typing import Annotated

from ninja import Router
from pydantic import Field, StringConstraints

from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.routes.scoring.runs import RunDetail, run_detail
from evalapp.api.shapes import Body, Document, Id
from evalapp.judging.metrics.declaration import Metric
from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.metrics.templates import default_prompts
from evalapp.judging.models import DraftPrompt, MetricPrompts
from evalapp.judging.pins import prompts
from evalapp.judging.pins.judges import chat_judge_named
from evalapp.judging.runs import drafting
from evalapp.portable.copying import copy_prompts, versions_elsewhere
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.text.storable import FilledName, Json, Text

dataset_router = Router(tags=["Prompts"])


class PromptVersion(Document):
    version: int
    """Run it with the metric's option `prompts=VERSION`."""
    texts: dict[str, str]
    """By step, those that differ from the framework's."""
    author: str
    created: datetime


class PromptsOfMetric(Document):
    defaults: dict[str, str]
    """The framework's own, by step."""
    versions: list[PromptVersion]


class NewPrompts(Body):
    texts: dict[str, Text]
    """By step. A step that you leave out keeps the framework's prompt."""


class PromptsElsewhere(Body):
    dataset_id: Id
    """Another dataset of yours."""
    version: Id
    mask: bool = True
    """Prompts may quote rows, so personal data in them is masked unless you say otherwise."""


class CopiedPrompts(PromptVersion):
    is_masked: bool
    """Masking found something, so the texts differ from the original's."""


class DraftingPrompt(Body):
    prompt: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=drafting.MAX_PROMPT)
    ]


class ClaimDrafting(Document):
    prompt: str
    version: int | None
    """Null until one is saved."""
    undrafted: int
    """The rows whose claims a judge could still draft."""


class NewDraftingRun(Body):
    judge: FilledName
    limit: int | None = Field(default=None, ge=1, le=10**9)
    """At most this many rows, the next ones in the queue."""
    with_verdicts: bool = False
    """Also draft verdicts and evidence, which assisted labelling shows."""


@dataset_router.get("/metrics/{spec}/prompts", response=PromptsOfMetric)
def list_prompts(request: ApiRequest, spec: str) -> Json:
    metric = _metric_with_prompts(spec)
    versions = list(prompts.versions(request.dataset, metric))
    return {"defaults": default_prompts(metric), "versions": versions}


@dataset_router.post("/metrics/{spec}/prompts", response=PromptVersion)
def save_prompts(request: ApiRequest, spec: str, body: NewPrompts) -> MetricPrompts:
    """Gives the version with these texts, which is a new one unless they were saved before."""
    metric = _metric_with_prompts(spec)
    with blaming("texts"):
        return prompts.save_prompts(request.dataset, metric, body.texts, request.user.username)


@dataset_router.post("/metrics/{spec}/prompts/copy", response=CopiedPrompts)
def take_prompts(request: ApiRequest, spec: str, body: PromptsElsewhere) -> Json:
    """Copies a version from another dataset into this one."""
    offered = versions_elsewhere(request.user, request.dataset, _metric_with_prompts(spec))
    original = offered.filter(dataset=body.dataset_id, version=body.version).first()
    if original is None:
        raise InputError("No other dataset of yours has that id and that version.").at("version")
    copied = copy_prompts(original, request.dataset, masks=body.mask, author=request.user.username)
    return vars(copied.saved) | {"is_masked": copied.is_masked}


@dataset_router.get("/drafting", response=ClaimDrafting)
def get_drafting(request: ApiRequest) -> ClaimDrafting:
    """The prompt with which a judge drafts the claims that annotators start from."""
    return _drafting(request.dataset)


@dataset_router.put("/drafting", response=ClaimDrafting)
def change_drafting(request: ApiRequest, body: DraftingPrompt) -> ClaimDrafting:
    drafting.save_prompt(request.dataset, body.prompt, request.user.username)
    return _drafting(request.dataset)


@dataset_router.post("/drafting/runs", response={201: RunDetail})
def start_drafting(request: ApiRequest, body: NewDraftingRun) -> Json:
    """Drafts the claims of rows that nobody has worked on. It is a run like any other."""
    with blaming("judge"):
        judge = chat_judge_named(body.judge)
    author = request.user.username
    prompt = _latest_prompt(request.dataset)
    prompt = prompt or drafting.save_prompt(request.dataset, drafting.FIRST_PROMPT, author)
    run = drafting.start_drafting(
        prompt, judge, with_verdicts=body.with_verdicts, limit=body.limit, by=request.user
    )
    return run_detail(run)


def _metric_with_prompts(spec: str) -> Metric:
    metric = METRICS.get(spec)
    if metric is None or not default_prompts(metric):
        raise not_found("spec")
    return metric


def _latest_prompt(dataset: Dataset) -> DraftPrompt | None:
    return DraftPrompt.objects.filter(dataset=dataset).order_by("version").last()


def _drafting(dataset: Dataset) -> ClaimDrafting:
    latest = _latest_prompt(dataset)
    return ClaimDrafting(
        prompt=latest.text if latest else drafting.FIRST_PROMPT,
        version=latest.version if latest else None,
        undrafted=len(drafting.undrafted_rows(dataset)),
    )
