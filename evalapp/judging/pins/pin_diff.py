"""Compares the definitions of two pins, aspect by aspect."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.text import Truncator

from evalapp.judging.metrics.declaration import Helper
from evalapp.judging.metrics.tool_results import TOOL_RESULTS
from evalapp.judging.models import Pin

ABSENT = "–"  # stands for the value of a key that a pin does not have
# Every key of a definition belongs to one aspect.
ASPECTS: dict[str, tuple[str, ...]] = {
    "version": ("framework_version", "libraries"),
    "metric": ("family", "metric", "name"),
    "mode": ("mode",),
    "judge": ("judge", *Helper, "classifier", "sampling", "reply_format", "attempts"),
    "template": ("templates", "prompts"),
    "options": ("options",),
    "sources": (TOOL_RESULTS,),
}


class Difference(NamedTuple):
    key: str
    first: str
    second: str


class Aspect(NamedTuple):
    name: str
    same: bool | None  # None where a pin of unknown provenance does not say
    differences: list[Difference]


def diff(first: Pin, second: Pin) -> list[Aspect]:
    aspects = []
    for name, keys in ASPECTS.items():
        if name == "sources" and not (first.reads_tool_results or second.reads_tool_results):
            continue
        if name != "metric" and (first.is_external or second.is_external):
            aspects.append(Aspect(name, None, []))
            continue
        in_first = dict(_leaves(_settings(first, keys)))
        in_second = dict(_leaves(_settings(second, keys)))
        differences = [
            Difference(key, in_first.get(key, ABSENT), in_second.get(key, ABSENT))
            for key in in_first | in_second
            if in_first.get(key) != in_second.get(key)
        ]
        aspects.append(Aspect(name, not differences, differences))
    return aspects


def differences_in(aspects: list[Aspect]) -> list[Difference]:
    return [difference for aspect in aspects for difference in aspect.differences]


def chief_differences(first: Pin, second: Pin) -> list[str]:
    """The aspects that differ, each with its chief difference: `mode: llm → hybrid`."""
    if first.is_external or second.is_external:
        return ["provenance: unknown"]
    aspects = [aspect for aspect in diff(first, second) if not aspect.same]
    if first.definition["family"] == second.definition["family"]:
        return [_chief_change(aspect) for aspect in aspects]
    # Another framework always has its own version, prompts, sampling and options.
    changes = [
        _change(difference)
        for difference in differences_in(aspects)
        if difference.key in ("metric", "mode", "judge.model")
    ]
    return [f"framework: {first.framework} → {second.framework}", *changes]


def _chief_change(aspect: Aspect) -> str:
    if aspect.name == "template":
        return aspect.name
    by_key = {difference.key: difference for difference in aspect.differences}
    chief = _change(by_key.get("judge.model", aspect.differences[0]))
    more = len(by_key) - 1
    return f"{chief} and {more} more" if more else chief


def _change(difference: Difference) -> str:
    key, *values = difference
    if key.endswith(".model"):  # without the name of its publisher
        values = [value.rpartition("/")[2] for value in values]
    first, second = (Truncator(value).chars(40) for value in values)
    return f"{key.replace('.', ' ').replace('framework_', '')}: {first} → {second}"


def _settings(pin: Pin, keys: tuple[str, ...]) -> dict[str, Any]:
    settings = {key: pin.definition[key] for key in keys if key in pin.definition}
    if "options" in settings and pin.metric:
        # Options are compared with their defaults, and without those that another aspect shows.
        options = pin.metric.options.model_construct(**pin.options)
        return options.model_dump(exclude={"eval_mode", "prompts", "weights", *Helper})
    return settings


def _leaves(values: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    """Flattens nested settings into pairs of a dotted key and its value as text."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{path}{key}", text
