"""The options of the metrics, under the frameworks' own names and with their own defaults.

A pin stores only the options that differ from the default, so a default must never change.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from labeling.text.storable import Text

LOCAL = "local"
CASE_FIELDS = {
    "input": "question",
    "actual_output": "answer",
    "retrieval_context": "contexts",
    "expected_output": "reference",
}


def _listed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [part.strip() for part in value.split("|") if part.strip()]


Word = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Listed = BeforeValidator(_listed)
Threshold = Annotated[float, Field(ge=0, le=1)]
Level = Annotated[Literal["low", "high"], Word]
CaseField = Annotated[
    Literal["input", "actual_output", "retrieval_context", "expected_output"], Word
]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Prompted(Options):
    prompts: int | None = Field(default=None, ge=1, le=10**9)  # a version of the lead's own


class Hhem(Prompted):
    device: Annotated[Literal["cpu"], Word] = "cpu"
    batch_size: int = Field(default=10, ge=1, le=1000)


class FactualCorrectness(Prompted):
    mode: Annotated[Literal["f1", "precision", "recall"], Word] = "f1"
    beta: float = Field(default=1.0, gt=0, le=1000)
    atomicity: Level = "low"
    coverage: Level = "low"


class AnswerRelevancy(Prompted):
    embeddings: str = LOCAL
    strictness: int = Field(default=3, ge=1, le=20)


class Wrapper(Options):
    embeddings: str = LOCAL
    threshold: Threshold = 0.3


class _DeepEval(Prompted):
    threshold: Threshold = 0.5
    strict_mode: bool = False
    async_mode: bool = True


class DeepEval(_DeepEval):
    include_reason: bool = True
    eval_mode: Annotated[Literal["llm", "hybrid", "system_one"], Word] = "llm"
    system_one_model: str = LOCAL

    @model_validator(mode="after")
    def _fits_the_mode(self) -> Self:
        if self.eval_mode == "llm" and self.system_one_model != LOCAL:
            raise ValueError("system_one_model takes eval_mode=hybrid or eval_mode=system_one")
        if self.eval_mode == "system_one" and self.prompts:
            raise ValueError("eval_mode=system_one sends no prompt")
        return self


class DeepEvalFaithfulness(DeepEval):
    penalize_ambiguous_claims: bool = False
    truths_extraction_limit: int | None = Field(default=None, ge=0)


class GEval(_DeepEval):
    name: Text = "GEval"
    criteria: Text = ""
    evaluation_steps: Annotated[list[Text], Listed] = []
    evaluation_params: Annotated[list[CaseField], Listed, Field(min_length=1)] = [
        "input",
        "actual_output",
    ]
    top_logprobs: int = Field(default=20, ge=1, le=20)

    @model_validator(mode="after")
    def _says_what_to_judge(self) -> Self:
        if not (self.criteria.strip() or self.evaluation_steps):
            raise ValueError("give criteria or evaluation_steps")
        return self
