"""How figures and verdicts are written on the pages."""

import json

from django import template

from labeling.oracle.steps import ASKING, Step

register = template.Library()

_MARKS = {
    "good": "✓",
    "silent": "–",
    "bad": "✕",
}
_TONES = {
    "good": ("supported", "yes", "1", "relevant", "covered", "rightly_declined"),
    "silent": ("unsupported", "borderline", "irrelevant", "partly_covered", "not_supported"),
    "bad": ("contradicted", "no", "0", "not_covered", "wrongly_declined"),
}


@register.filter
def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")


@register.filter
def signed(value: float | None) -> str:
    if value is None or round(value, 2) == 0:
        return figure(value)
    return f"{value:+.2f}".replace("-", "−")


@register.filter
def interval(ends: tuple[float, float] | None) -> str:
    return f"({figure(ends[0])} to {figure(ends[1])})" if ends else ""


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ").replace("json", "JSON")


@register.inclusion_tag("_verdict.html")
def verdict(value: object, step: str = "") -> dict[str, str]:
    """A person's verdict in the words of its step, or a judge's in the framework's own."""
    name = str(value)
    words = ASKING[Step(step)].verdicts.get(name, spaced(name).capitalize()) if step else name
    tone = next((tone for tone, names in _TONES.items() if name in names), "")
    if step == Step.RATING:
        tone, words = "", f"{name} {words}"
    return {"tone": tone, "mark": _MARKS.get(tone, ""), "words": words}
