"""Parses and writes specs, which name a metric and its options: `family.metric[:a=1,b=2]`."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from evalapp.judging.metrics import deepeval, deepeval_agents, ragas, ragas_agents
from evalapp.judging.metrics.declaration import DEEPEVAL, RAGAS, RAGAS_LEGACY, WRAPPER, Metric
from evalapp.judging.metrics.g_eval import G_EVAL
from evalapp.judging.metrics.tool_results import TOOL_RESULTS, parse_tool_results
from labeling.errors import InputError, explain
from labeling.text.storable import require_storable

# Lists of metrics show them family by family.
_TITLES = [family.title for family in (RAGAS, RAGAS_LEGACY, DEEPEVAL, WRAPPER)]
_DECLARED = sorted(
    (*ragas.METRICS, *ragas_agents.METRICS, *deepeval.METRICS, *deepeval_agents.METRICS, G_EVAL),
    key=lambda metric: _TITLES.index(metric.family.title),
)
METRICS = {metric.spec: metric for metric in _DECLARED}
MAX_SPEC = 70_000  # The longest guidelines of an own question fit, with every character escaped.

_OTHER_NAMES = {"evaluation_template": "prompts"}
_OPTION = re.compile(r"[\s,]*([^=,]*)(=?)\s*")
# A comma may be part of a value, as in criteria. It ends one only before another option.
_VALUE = re.compile(r"(.*?)[\s,]*(?:,(?=\s*\w+\s*=)|\Z)", re.DOTALL)


def _lookup_key(name: str) -> str:
    """Ignores case and underscores, so that `g_eval` and the class name `GEval` both match."""
    return name.strip().lower().replace("_", "").replace("-", "").removesuffix("metric")


_BY_NAME = {
    _lookup_key(f"{metric.family.name}.{name}"): metric
    for metric in METRICS.values()
    for name in (metric.name, metric.class_name)
}


def metric_named(name: str) -> Metric:
    if metric := _BY_NAME.get(_lookup_key(name)):
        return metric
    ending = "." + _lookup_key(name).rpartition(".")[2]
    alike = [metric.spec for key, metric in _BY_NAME.items() if key.endswith(ending)]
    known = ", ".join(dict.fromkeys(alike or METRICS))
    raise InputError(f"There is no metric {name.strip()!r}. There are: {known}.")


def parse_spec(spec: str) -> tuple[Metric, dict[str, Any]]:
    """The metric, and the options that are not default."""
    try:
        require_storable(spec)
    except ValueError as error:
        raise InputError(f"The metric {error}.") from error
    if len(spec) > MAX_SPEC:
        raise InputError(f"A metric with its options takes at most {MAX_SPEC:,} characters.")
    name, _, listed = spec.partition(":")
    metric = metric_named(name)
    values = {}
    for typed, value in _pairs(listed):
        option = _OTHER_NAMES.get(typed.lower(), typed.lower())
        if option not in (*metric.options.model_fields, TOOL_RESULTS):
            known = ", ".join(metric.options.model_fields)
            raise InputError(f"{metric.spec} has no option {typed!r}. Its options: {known}.")
        if value is None or option in values:
            raise InputError(f"Give {option} once, as {option}=VALUE.")
        values[option] = value
    tool_results = values.pop(TOOL_RESULTS, None)
    try:
        options = metric.options.model_validate(values).model_dump(exclude_defaults=True)
    except ValidationError as error:
        raise InputError(f"{metric.spec}: {explain(error)}.") from error
    if tool_results is not None:
        options[TOOL_RESULTS] = parse_tool_results(tool_results, metric, options)
    return metric, options


def write_spec(metric: Metric, options: Mapping[str, Any]) -> str:
    listed = ",".join(f"{name}={write_value(value)}" for name, value in options.items())
    return f"{metric.spec}:{listed}" if listed else metric.spec


def write_value(value: Any) -> str:
    is_plain = isinstance(value, str) and re.fullmatch(r'[^\s"\[,=]([^,=\n]*[^\s,=])?', value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _pairs(listed: str) -> Iterator[tuple[str, Any]]:
    """Yields the name and value of each option. A name without "=" gets None, and is the last."""
    while listed.strip(", \t\r\n"):
        option = _OPTION.match(listed)
        assert option
        name, equals_sign = option.groups()
        value, listed = _value(listed[option.end() :]) if equals_sign else (None, "")
        yield name.strip(), value


def _value(text: str) -> tuple[Any, str]:
    """The value at the start of the text, and what follows it. It may be a JSON string or list."""
    if text.startswith(('"', "[")):
        try:
            value, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            pass  # plain text may start with a quotation too
        else:
            if text[end:].lstrip()[:1] in ("", ","):
                return value, text[end:]
    plain = _VALUE.match(text)
    assert plain
    return plain[1], text[plain.end() :]
