"""Writes a pin as a Python module that builds its metric with no evalapp installed."""

from typing import Any

from pydantic import BaseModel, ValidationError

from evalapp.judging.endpoints.replies import FENCE
from evalapp.judging.endpoints.thinking import LEADING_BLOCKS
from evalapp.judging.metrics.declaration import (
    DEEPEVAL,
    RAGAS_LEGACY,
    Helper,
    Metric,
    ReplyFormat,
)
from evalapp.judging.metrics.g_eval import G_EVAL, OUR_OPTIONS, levels_of, params_of
from evalapp.judging.metrics.installed import version
from evalapp.judging.metrics.options import CASE_FIELDS, SAMPLE_FIELDS
from evalapp.judging.metrics.templates import EXAMPLES, PLACEHOLDER, parse_examples
from evalapp.judging.models import Pin
from evalapp.portable.connections import (
    HELPER_KEY_VARIABLE,
    KEY_VARIABLE,
    Changes,
    Connection,
    PinnedModel,
)
from evalapp.portable.obstacles import why_it_cannot_travel
from evalapp.portable.rendering import Code, render
from labeling.errors import InputError, explain


class _Definition(BaseModel):
    """What the module needs of a definition. That of an imported pin may lack any of it."""

    framework_version: str
    libraries: dict[str, str]
    judge: PinnedModel
    sampling: dict[str, int | float]
    reply_format: ReplyFormat
    embeddings: PinnedModel | None = None
    system_one_model: PinnedModel | None = None


def as_module(pin: Pin) -> str:
    """The module's source. Raises InputError, with the reason, for a pin that cannot travel."""
    refusal = f"{pin.name} cannot run without evalapp."
    if reason := why_it_cannot_travel(pin):
        raise InputError(f"{refusal} {reason}")
    try:
        definition = _Definition.model_validate(pin.definition)
    except ValidationError as error:
        raise InputError(f"{refusal} Its definition is incomplete: {explain(error)}.") from error
    metric = pin.metric
    assert metric
    shared = _shared_values(pin, metric, definition)
    if metric.family == DEEPEVAL:
        return render("deepeval", **shared, **_deepeval_values(pin, metric))
    return render("ragas", **shared, **_ragas_values(pin, metric))


def _shared_values(pin: Pin, metric: Metric, definition: _Definition) -> dict[str, Any]:
    family = metric.family
    helper_kind = metric.helper(pin.options)
    helper = getattr(definition, helper_kind) if helper_kind else None
    token_limit = {name: n for name, n in definition.sampling.items() if name == "max_tokens"}
    return {
        "pin": pin.short,
        "metric": metric,
        "reads_tool_results": pin.reads_tool_results,
        "reads_conversation": bool(pin.options.get("conversation")),
        "versions": _versions(metric, definition, helper_kind),
        "judge": Connection.to(definition.judge, pin.judge, KEY_VARIABLE),
        "helper": helper and Connection.to(helper, "", HELPER_KEY_VARIABLE),
        "sampling": family.sampling | token_limit,
        "changes": Changes.between(
            family, definition.sampling, definition.reply_format, definition.judge
        ),
        "thinking": LEADING_BLOCKS.pattern,
        "fence": FENCE.pattern,
    }


def _versions(metric: Metric, definition: _Definition, helper: Helper | None) -> dict[str, str]:
    """The pin's versions, and ours of what the framework needs but does not ask for itself."""
    versions = {metric.family.package: definition.framework_version, **definition.libraries}
    if metric.family != DEEPEVAL:
        versions["langchain-community"] = version("langchain-community")
    if helper == Helper.SYSTEM_ONE:
        versions["typesafe-sdk"] = version("typesafe-sdk")
    return versions


def _options(pin: Pin, metric: Metric, always: set[str]) -> dict[str, Any]:
    """The options that the pin sets, and those in `always`."""
    with_defaults = metric.options(**pin.options).model_dump(
        exclude={"prompts", *Helper, *OUR_OPTIONS}
    )
    return {name: value for name, value in with_defaults.items() if name in {*pin.options, *always}}


def _ragas_values(pin: Pin, metric: Metric) -> dict[str, Any]:
    texts = pin.prompts
    instructions, examples = {}, {}
    for step, prompt in metric.ragas_prompts.items():
        if step in texts:
            instructions[prompt.attribute] = texts[step]
        if step + EXAMPLES in texts:
            pairs = parse_examples(step + EXAMPLES, texts[step + EXAMPLES])
            examples[prompt.attribute] = [{"input": ask, "output": reply} for ask, reply in pairs]
    return {
        "is_legacy": metric.family == RAGAS_LEGACY,
        "fields": {name: SAMPLE_FIELDS[name] for name in metric.needs},
        "options": _options(pin, metric, always=set()),
        "instructions": instructions,
        "examples": examples,
    }


def _deepeval_values(pin: Pin, metric: Metric) -> dict[str, Any]:
    # DeepEval would take a missing mode from the environment. GEval needs its name and fields.
    options = _options(pin, metric, always={"eval_mode", "name", "evaluation_params"})
    is_g_eval = metric is G_EVAL
    if is_g_eval:
        names = params_of(pin.options | options)
        options["evaluation_params"] = [Code(f"SingleTurnParams.{name.upper()}") for name in names]
    if levels := levels_of(pin.options):
        options["rubric"] = [
            {"score_range": [level.lowest, level.highest], "expected_outcome": level.outcome}
            for level in levels
        ]
    read = metric.fields(pin.options)
    fields = {ours: theirs for theirs, ours in CASE_FIELDS.items() if ours in read}
    if metric.name == "hallucination":  # DeepEval gives it the chunks under another name.
        fields["contexts"] = "context"
    return {
        "is_g_eval": is_g_eval,
        "allows_no_chunks": "contexts" in read and "contexts" not in metric.required(pin.options),
        "fields": fields,
        "options": options,
        "prompts": pin.prompts,
        "placeholder": PLACEHOLDER.pattern,
    }
