"""The row format's records for scores, and for what a lead has decided about them.

Each class says what a file may hold under one key. `ScoredRow`, at the end, is a whole row: it adds
these records to the texts and labels that `labeling` defines.
"""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from evalapp.comparison.declines.phrases import checked_phrases
from evalapp.comparison.models import BadAnswer, Review
from evalapp.files.formats.values import is_on_scale
from evalapp.judging.measurement.findings import Findings
from evalapp.judging.metrics.specs import METRICS
from evalapp.judging.outcomes import Outcome, Returned
from evalapp.stats.aims import Aims
from evalapp.stats.direction import Direction
from evalapp.stats.thresholds import Error
from labeling.annotation.exchange.records import LabelledRow, Time, as_word
from labeling.errors import InputError
from labeling.oracle.kinds import KindRenames
from labeling.oracle.own_questions import OwnQuestion
from labeling.text.storable import FileRecord, FilledName, Name, Text, make_storable

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Tokens = Annotated[int, Field(ge=0, lt=2**50)]


class RecordWithValue(FileRecord):
    value: float | None = None

    @field_validator("value", mode="before")
    @classmethod
    def _blank_is_none(cls, value: Any) -> Any:
        return None if value == "" else value

    @field_validator("value")
    @classmethod
    def _nan_is_none(cls, value: float | None) -> float | None:
        if value is not None and math.isinf(value):
            raise ValueError(f"is {value:g}. Scale scores to 0..1")
        return None if value is None or math.isnan(value) else value


def _require_on_scale(value: float | None) -> float | None:
    if value is not None and not is_on_scale(value):
        raise ValueError(f"is {value:g}. Scale scores to 0..1")
    return value


class ExternalScoreRecord(RecordWithValue):
    name: FilledName
    metric: Annotated[FilledName, BeforeValidator(as_word)]

    _value_on_scale = field_validator("value")(_require_on_scale)


class HelperModelRecord(FileRecord):
    model: Name


class DefinitionRecord(FileRecord):
    """Checks the keys of a pin's definition that the pages read. It is stored as it was given."""

    family: FilledName
    metric: FilledName
    framework_version: Name
    options: dict[str, Any]
    judge: dict[str, Any]
    prompts: dict[Name, Text] = {}
    tool_results: bool = False
    embeddings: HelperModelRecord | None = None
    system_one_model: HelperModelRecord | None = None

    @model_validator(mode="after")
    def _options_fit_the_metric(self) -> Self:
        if metric := METRICS.get(f"{self.family}.{self.metric}"):
            metric.options.model_validate(self.options, strict=True)
        return self

    @field_validator("family")
    @classmethod
    def _is_a_framework(cls, family: str) -> str:
        if family == "external":
            raise ValueError("is external. Such scores belong in `external_scores`")
        return family


class ExchangeRecord(FileRecord):
    step: Name
    status: int | None = Field(default=None, strict=True)
    seconds: Amount | None = Field(default=None, strict=True)


class TokensRecord(FileRecord):
    input: Tokens | None = None
    output: Tokens | None = None


class ScoreRecord(RecordWithValue):
    pin: Any = None  # This is for people to read. An import works it out from the definition.
    spec: Text
    judge: Name = ""
    definition: dict[str, Any]
    returned: Returned
    outcome: Outcome
    tokens: TokensRecord = TokensRecord()
    cost: Amount | None = None
    seconds: Amount | None = None
    reused: bool = False
    gold: bool = False
    reference_version: int | None = Field(default=None, ge=0, le=10**6)
    time: Time
    findings: Findings = Field(default_factory=Findings)
    error: Text = ""
    traceback: Text = ""
    exchanges: list[dict[str, Any]] = []

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        DefinitionRecord.model_validate(self.definition)
        if None in self.definition.values():
            raise ValueError("has a null in its definition")
        self.definition = make_storable(self.definition)
        for exchange in self.exchanges:
            ExchangeRecord.model_validate(exchange)
        has_value = self.value is not None
        if has_value != (self.returned == Returned.NUMBER):
            raise ValueError("has a value if, and only if, a number was returned")
        if self.outcome == Outcome.SCORED and not has_value:
            raise ValueError("is scored but has no value")
        if self.outcome == Outcome.SCORED:  # A failed score keeps its value, even off the scale.
            _require_on_scale(self.value)
        return self


class ReviewRecord(FileRecord):
    pin: Name  # the pin's whole digest
    point: Name = ""
    subject: Text = ""
    cause: Name = ""
    right: Review.Right
    note: Text = ""
    author: Name = ""
    time: Time


class BadAnswerRecord(FileRecord):
    kind: BadAnswer.Kind
    bar: float | None = Field(default=None, gt=0, le=1)

    @model_validator(mode="after")
    def _has_its_bar(self) -> Self:
        if self.kind == BadAnswer.Kind.UNDER and self.bar is None:
            raise ValueError("is `under`, but has no `bar`")
        return self


class AimsRecord(FileRecord):
    catch: float
    block: float

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if why := Aims(self.catch, self.block).why_unusable:
            raise ValueError(f"cannot be used. {why}")
        return self


class FiguresRecord(FileRecord):
    """Checks the keys of a calibration's figures that the pages read."""

    sentence: Text
    warnings: list[Text]
    scope: dict[Name, Text | bool]
    aims: AimsRecord | None = None


class CalibrationRecord(FileRecord):
    pin: Name
    threshold: float = Field(ge=-1, le=1)
    error: Error | Literal[""] = ""
    tolerance: float | None = Field(default=None, gt=0, lt=1)
    figures: dict[str, Any]
    author: Name = ""
    time: Time

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        FiguresRecord.model_validate(self.figures)
        if bool(self.error) != bool(self.tolerance):
            raise ValueError("has a `tolerance` if, and only if, it has an `error`")
        return self


class PinSettingRecord(FileRecord):
    pin: Name
    direction: Direction | Literal[""] = ""
    paired_with: Name = ""
    is_hidden: bool = False


class DecisionsRecord(FileRecord):
    bad_answer: BadAnswerRecord | None = None
    aims: AimsRecord | None = None
    calibrations: list[CalibrationRecord] = Field(default_factory=list)
    kind_renames: KindRenames = Field(default_factory=dict)
    pin_settings: list[PinSettingRecord] = Field(default_factory=list)
    decline_phrases: list[Text] = Field(default_factory=list)

    @field_validator("decline_phrases")
    @classmethod
    def _check_phrases(cls, phrases: list[str]) -> list[str]:
        try:
            return checked_phrases(phrases)
        except InputError as error:
            raise ValueError(f"cannot be used. {error}") from error


class PromptsRecord(FileRecord):
    """One version of a lead's own prompts for a metric."""

    metric: FilledName
    version: int | None = Field(default=None, ge=1, le=10**9)
    texts: dict[Name, Text]
    author: Name = ""
    time: Time | None = None


class ScoredRow(LabelledRow):
    pin_reviews: list[ReviewRecord] = Field(default_factory=list)
    dataset_decisions: DecisionsRecord | None = None
    dataset_questions: list[OwnQuestion] = Field(default_factory=list)
    dataset_prompts: list[PromptsRecord] = Field(default_factory=list)
    external_scores: list[ExternalScoreRecord] = Field(default_factory=list)
    scores: list[ScoreRecord] = Field(default_factory=list)
