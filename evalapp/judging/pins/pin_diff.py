"""In what two pins are the same, and in what they are not."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.text import Truncator

from evalapp.judging.metrics.declaration import Helper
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
        if name != "metric" and (first.is_external or second.is_external):
            aspects.append(Aspect(name, None, []))
            continue
        one, other = (dict(_leaves(_of(pin, keys))) for pin in (first, second))
        differences = [
            Difference(key, one.get(key, ABSENT), other.get(key, ABSENT))
            for key in one | other
            if one.get(key) != other.get(key)
        ]
        aspects.append(Aspect(name, not differences, differences))
    return aspects


def in_brief(first: Pin, second: Pin) -> list[str]:
    """The aspects that differ, each with its chief difference: `mode: llm → hybrid`."""
    if first.is_external or second.is_external:
        return ["provenance: unknown"]
    aspects = [aspect for aspect in diff(first, second) if not aspect.same]
    if first.definition["family"] != second.definition["family"]:
        # Another framework has its own version, prompts, sampling and options: that is no news.
        chosen = ("metric", "mode", "judge.model")
        found = [one for aspect in aspects for one in aspect.differences if one.key in chosen]
        return [f"framework: {first.framework} → {second.framework}", *map(_change, found)]
    return [_chief(aspect) for aspect in aspects]


def _chief(aspect: Aspect) -> str:
    if aspect.name == "template":
        return aspect.name
    by_key = {one.key: one for one in aspect.differences}
    more = len(by_key) - 1
    return _change(by_key.get("judge.model", aspect.differences[0])) + f" and {more} more" * bool(
        more
    )


def _change(difference: Difference) -> str:
    key, *values = difference
    if key.endswith(".model"):  # without the name of its publisher
        values = [value.rpartition("/")[2] for value in values]
    first, second = (Truncator(value).chars(40) for value in values)
    return f"{key.replace('.', ' ').replace('framework_', '')}: {first} → {second}"


def _of(pin: Pin, keys: tuple[str, ...]) -> dict[str, Any]:
    found = {key: pin.definition[key] for key in keys if key in pin.definition}
    if "options" in found and pin.metric:
        # With their defaults, and without those that another aspect shows.
        every = pin.metric.options.model_construct(**pin.options)
        return every.model_dump(exclude={"eval_mode", "prompts", *Helper})
    return found


def _leaves(values: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{path}{key}", text
