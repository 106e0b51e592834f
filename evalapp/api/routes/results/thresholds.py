"""The routes that choose and save a pin's threshold, and that say what a bad answer is."""

from typing import Annotated

from django.http import HttpResponse
from ninja import Query, Router
from pydantic import Field

from evalapp.api.access import ApiRequest
from evalapp.api.filters import ScopeFields
from evalapp.api.routes.scoring.pins import pin_with_id
from evalapp.api.shapes import Body, Choice, Document, inline_enum, unvalidated_response
from evalapp.comparison.analysis import caching
from evalapp.comparison.loading.bad_answers import define_bad, describe, rule_of
from evalapp.comparison.models import BadAnswer
from evalapp.comparison.report.board import Line
from evalapp.comparison.trials import calibration
from evalapp.comparison.trials.calibration import Proposal
from evalapp.snapshots.reading import as_of
from evalapp.stats.direction import Direction
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.oracle.formulas import Oracle
from labeling.text.storable import Json, Name

dataset_router = Router(tags=["Thresholds"])

Share = Annotated[float, Field(ge=0, le=1)]
BadAnswerKind = Annotated[BadAnswer.Kind, inline_enum(BadAnswer.Kind)]
_ONE_CHOICE = "Give one of `bad_passed`, `good_blocked` and `threshold`."


class ThresholdQuery(ScopeFields):
    bad_passed: Share | None = None
    """The share of the bad answers that you can bear to pass."""
    good_blocked: Share | None = None
    """The share of the good answers that you can bear to block."""
    threshold: Share | None = None
    """Your own."""
    snapshot: Name = ""
    """The name of a snapshot, to read in place of the dataset as it is today."""

    def proposal_for(self, line: Line) -> Proposal | None:
        choices = (self.bad_passed, self.good_blocked, self.threshold)
        if sum(choice is not None for choice in choices) > 1:
            raise InputError(_ONE_CHOICE)
        return calibration.as_chosen(line, *choices)


class NewThreshold(ThresholdQuery, Body):
    """Give one of `bad_passed`, `good_blocked` and `threshold`."""


class PinThreshold(Document):
    pin: str
    bad_answer: str
    curve: list[Json]
    """Both errors at each threshold."""
    proposal: Json | None
    """What your choice leads to. Its `threshold` is null if the labels support none."""
    better: Direction
    warnings: list[str]
    gate: str | None
    """The command that holds a release to the threshold."""
    saved: Json | None
    """The threshold that a gate's `calibrated` stands for, and why it is `stale`."""


class BadAnswerRule(Body):
    kind: Choice[BadAnswerKind]
    bar: Share | None = None
    """Only for the kind `under`."""


class DescribedBadAnswer(Document):
    kind: BadAnswerKind
    bar: float | None
    words: str


@dataset_router.get("/pins/{pin}/threshold", response=PinThreshold)
def get_threshold(request: ApiRequest, pin: str, query: Query[ThresholdQuery]) -> HttpResponse:
    """What `evalapp calibrate --json` prints. It saves nothing."""
    with as_of(request.dataset, query.snapshot) as dataset, caching.left_to_workers():
        line = calibration.line_of(dataset, pin_with_id(dataset, pin), query.scope_in(dataset))
        proposal = query.proposal_for(line)
        document = calibration.as_json(line, proposal, is_saved=False)
    return unvalidated_response(document)


@dataset_router.put("/pins/{pin}/threshold", response=PinThreshold)
def save_threshold(request: ApiRequest, pin: str, body: NewThreshold) -> HttpResponse:
    """Saves it for the gate. Earlier ones stay on record, and the same one again adds nothing."""
    with as_of(request.dataset, body.snapshot) as dataset, caching.left_to_workers():
        line = calibration.line_of(dataset, pin_with_id(dataset, pin), body.scope_in(dataset))
        proposal = body.proposal_for(line)
    if proposal is None:
        raise InputError(_ONE_CHOICE)
    # A threshold is saved for today's gate, even if a snapshot chose it.
    line.calibration = calibration.save(line, proposal, request.user.username)
    return unvalidated_response(calibration.as_json(line, proposal, is_saved=True))


@dataset_router.get("/bad-answer", response=DescribedBadAnswer)
def get_bad_answer(request: ApiRequest) -> DescribedBadAnswer:
    """Which answers a gate is meant to block."""
    return _described(request.dataset)


@dataset_router.put("/bad-answer", response=DescribedBadAnswer)
def change_bad_answer(request: ApiRequest, body: BadAnswerRule) -> DescribedBadAnswer:
    with blaming("bar"):
        if body.bar is not None and body.kind != BadAnswer.Kind.UNDER:
            raise InputError("Only the kind `under` takes a bar.")
        present = rule_of(request.dataset)
        if (present.kind, present.bar) != (body.kind, body.bar):
            define_bad(request.dataset, body.kind, body.bar)
    return _described(request.dataset)


def _described(dataset: Dataset) -> DescribedBadAnswer:
    rule = rule_of(dataset)
    words = describe(rule, Oracle.FAITHFULNESS)
    return DescribedBadAnswer(kind=BadAnswer.Kind(rule.kind), bar=rule.bar, words=words)
