"""The routes for the rule that says which of a dataset's traces are scored and labelled."""

from ninja import Router
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.shapes import Body, Document, Phrase
from evalapp.judging.pins.judges import judge_named
from evalapp.production.sampling.daily_runs import why_not_scoring
from evalapp.production.sampling.form import MAX_MINIMUM, RuleForm, remove_rule, rule_of
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.models import Dataset
from labeling.errors import blaming
from labeling.text.storable import Name

dataset_router = Router(tags=["Sampling"])

_SHARES = ("rate", "label_share")  # The form takes these in percent.


class StoredRule(Document):
    rate: float
    per_type: int
    type_tag: str
    per_version: int
    label_share: float
    judge: str | None
    daily_cap: float | None
    specs: list[str]


class TraceSampling(Document):
    rule: StoredRule | None
    problem: str | None
    """Why the sample is not being scored."""


class RuleChange(Body):
    """What you leave out or set to null stays, except that null clears `judge` and `daily_cap`."""

    rate: float | None = Field(default=None, ge=0.00001, le=1)
    """The share of the traces to score."""
    per_type: int | None = Field(default=None, ge=0, le=MAX_MINIMUM)
    """Each day, the first so many of each question type are scored too."""
    type_tag: Name | None = None
    """The tag that holds the question type."""
    per_version: int | None = Field(default=None, ge=0, le=MAX_MINIMUM)
    """The first so many of each new RAG version are scored too."""
    label_share: float | None = Field(default=None, ge=0, le=1)
    """The share of the rate's sample that goes on to the annotators."""
    judge: Name | None = None
    daily_cap: float | None = None
    specs: list[Phrase] | None = Field(default=None, max_length=50)
    """The metrics, as for a run."""


@dataset_router.get("/sampling", response=TraceSampling)
def get_sampling(request: ApiRequest) -> TraceSampling:
    return _sampling(request.dataset)


@dataset_router.patch("/sampling", response=TraceSampling)
def change_sampling(request: ApiRequest, body: RuleChange) -> TraceSampling:
    """Makes the rule if there is none. Saving also lets a rule that was held up work again."""
    changes = body.model_dump(exclude_none=True)
    changes |= body.model_dump(include={"judge", "daily_cap"}, exclude_unset=True)
    changes |= {name: 100 * changes[name] for name in _SHARES if name in changes}
    if body.judge:
        with blaming("judge"):
            judge_named(body.judge)
    form = RuleForm(request.dataset, {**RuleForm(request.dataset).initial, **changes})
    cleaned_or_refuse(form)
    form.save()
    return _sampling(request.dataset)


@dataset_router.delete("/sampling", response=TraceSampling)
def remove_sampling(request: ApiRequest) -> TraceSampling:
    """New traces are then not scored, and no row is held back from the annotators."""
    remove_rule(request.dataset)
    return _sampling(request.dataset)


def _sampling(dataset: Dataset) -> TraceSampling:
    rule = rule_of(dataset)
    if rule is None:
        return TraceSampling(rule=None, problem=None)
    stored = StoredRule.model_validate(vars(rule) | {"judge": rule.judge and rule.judge.name})
    return TraceSampling(rule=stored, problem=why_not_scoring(rule) or None)
