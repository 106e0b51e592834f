"""The metrics that can be run, and the SPEC that names one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from labeling.errors import InputError, explain
from labeling.oracle.formulas import Oracle


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    package: str
    parsers: tuple[str, ...]  # libraries that shape its requests and read the replies
    sampling: dict[str, float]
    reply_format: str
    attempts: int  # at a valid reply, by the framework's own repair


_RAGAS_ASKS: dict[str, Any] = {
    "package": "ragas",
    "parsers": ("instructor", "openai", "pydantic"),
    "sampling": {"temperature": 0.01, "top_p": 0.1, "max_tokens": 1024},
    "reply_format": "json_object",
    "attempts": 4,
}
RAGAS = Family("ragas", "Ragas", **_RAGAS_ASKS)
RAGAS_LEGACY = Family("ragas-legacy", "Ragas legacy", **_RAGAS_ASKS)
DEEPEVAL = Family(
    "deepeval",
    "DeepEval",
    package="deepeval",
    parsers=("openai", "pydantic"),
    sampling={"temperature": 0},
    reply_format="by model name",
    attempts=1,
)


class Options(BaseModel):
    """Under the framework's own names, with its own defaults."""

    model_config = ConfigDict(extra="forbid")


class DeepEvalFaithfulness(Options):
    penalize_ambiguous_claims: bool = False
    eval_mode: Literal["llm"] = "llm"
    include_reason: bool = True
    truths_extraction_limit: int | None = Field(default=None, ge=0)


@dataclass(frozen=True)
class Metric:
    family: Family
    name: str
    formula: str
    oracle: Oracle
    needs: tuple[str, ...]
    templates: tuple[str, ...]  # the files of the package that hold its prompts
    measure: str  # under `frameworks`, by name, so that only a worker imports it
    options: type[Options] = Options

    @property
    def spec(self) -> str:
        return f"{self.family.name}.{self.name}"


_FAITHFULNESS: dict[str, Any] = {
    "name": "faithfulness",
    "oracle": Oracle.FAITHFULNESS,
    "needs": ("question", "answer", "contexts"),
}
METRICS = {
    metric.spec: metric
    for metric in (
        Metric(
            RAGAS,
            formula="Supported claims ÷ claims, through the collections API.",
            templates=("metrics/collections/faithfulness/util.py", "prompt/metrics/base_prompt.py"),
            measure="ragas_metrics.faithfulness",
            **_FAITHFULNESS,
        ),
        Metric(
            RAGAS_LEGACY,
            formula="The same through evaluate(), which turns every failure into NaN.",
            templates=("metrics/_faithfulness.py", "prompt/pydantic_prompt.py"),
            measure="ragas_metrics.legacy_faithfulness",
            **_FAITHFULNESS,
        ),
        Metric(
            DEEPEVAL,
            formula="Claims that are not contradicted ÷ claims, so unsupported claims pass.",
            templates=("templates/metrics/templates.json",),
            measure="deepeval_metrics.faithfulness",
            options=DeepEvalFaithfulness,
            **_FAITHFULNESS,
        ),
    )
}


def parse_spec(spec: str) -> tuple[Metric, dict[str, Any]]:
    """The metric of `family.metric[:option=value,...]`, and the options that are not default."""
    name, _, listed = spec.partition(":")
    metric = METRICS.get(name.strip().lower())
    if metric is None:
        raise InputError(f"There is no metric {name!r}. There are: {', '.join(METRICS)}.")
    given: dict[str, str] = {}
    for pair in filter(str.strip, listed.split(",")):
        option, equals, value = (part.strip() for part in pair.partition("="))
        if option not in metric.options.model_fields:
            known = ", ".join(metric.options.model_fields) or "none"
            raise InputError(f"{metric.spec} has no option {option!r}. Its options: {known}.")
        if not equals or option in given:
            raise InputError(f"Give {option} once, as {option}=VALUE.")
        given[option] = value
    try:
        return metric, metric.options.model_validate(given).model_dump(exclude_defaults=True)
    except ValidationError as error:
        raise InputError(f"{metric.spec}: {explain(error)}.") from error
