"""How figures and verdicts are written on the pages."""

import json
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from django import template
from django.urls import reverse

from labeling.oracle.steps import ASKING, Step

register = template.Library()

_ALIKE = {
    ("good", "✓"): ("supported", "yes", "1", "relevant", "covered", "rightly_declined"),
    ("silent", "–"): ("unsupported", "borderline", "irrelevant", "partly_covered", "not_supported"),
    ("bad", "✕"): ("contradicted", "no", "0", "not_covered", "wrongly_declined"),
}
# A verdict's colour, and the mark that says the same without colour.
_TONES = {name: tone for tone, names in _ALIKE.items() for name in names}


@register.simple_tag
def tones() -> dict[str, tuple[str, str]]:
    return _TONES


@register.filter
def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")


@register.filter
def exact(value: float) -> str:
    """For a threshold, where 0.666 is not 0.67."""
    return figure(value) if round(value, 2) == value else f"{value:g}"


@register.filter
def signed(value: float | None) -> str:
    if value is None or round(value, 2) == 0:
        return figure(value)
    return f"{value:+.2f}".replace("-", "−")


@register.filter
def percent(value: float | None) -> str:
    if value is None:
        return "–"
    # One decimal near the ends, so that 0% and 100% mean none and all.
    is_near = 0 < abs(value) < 0.01 or 0.99 < value < 1
    if 0 < value < 0.0005 or 0.9995 <= value < 1:
        return "under 0.1%" if value < 0.5 else "over 99.9%"
    return f"{value:z.{int(is_near)}%}".replace("-", "−")


@register.filter
def interval(ends: tuple[float, float] | None) -> str:
    return f"({figure(ends[0])} to {figure(ends[1])})" if ends else ""


def adding_up(parts: Sequence[float]) -> list[float]:
    """Rounded to hundredths whose sum is the rounded sum. The nearest misses give way."""
    cents = [round(round(part, 2) * 100) for part in parts]
    while lack := round(round(sum(parts), 2) * 100) - sum(cents):
        step = 1 if lack > 0 else -1
        cents[max(range(len(parts)), key=lambda n: step * (parts[n] * 100 - cents[n]))] += step
    return [one / 100 for one in cents]


@register.filter
def amount(count: float | None) -> str:
    if count is None:
        return "unknown"
    rough = float(f"{count:.3g}") if count >= 10_000 else count
    return f"{rough / 1e6:,g} M" if rough >= 1e6 else f"{rough:,.0f}"


@register.filter
def tokens(counted: object, part: str = "") -> str:
    """In and out, of a score or of a pin's usage."""
    counts = [getattr(counted, f"{part}{side}_tokens") for side in ("input", "output")]
    return "unknown" if None in counts else "{:,} / {:,}".format(*counts)


@register.filter
def money(cost: float | None) -> str:
    """In the currency of the judge's prices."""
    if cost is None:
        return "unknown"
    return "under 0.0001" if 0 < cost < 0.0001 else f"{cost:,.{4 if 0 < cost < 1 else 2}f}"


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def paired(verdicts: list[dict[str, Any]], claims: list[str] | None) -> list[dict[str, Any]]:
    """A verdict that does not name its claim gets it by position, if the two lists pair up."""
    if claims is None or len(claims) != len(verdicts):
        return verdicts
    return [one | {"claim": one.get("claim") or c} for one, c in zip(verdicts, claims, strict=True)]


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ").replace("json", "JSON")


@register.inclusion_tag("_verdict.html")
def verdict(value: object, step: str = "") -> dict[str, str]:
    """A person's verdict in the words of its step, or a judge's in the framework's own."""
    name = str(value)
    words = ASKING[Step(step)].verdicts.get(name, spaced(name).capitalize()) if step else name
    if step == Step.RATING:
        return {"words": f"{name} {words}"}
    tone, mark = _TONES.get(name, ("", ""))
    return {"tone": tone, "mark": mark, "words": words}


@register.inclusion_tag("_tab.html", takes_context=True)
def tab(context: template.RequestContext, words: str, *pages: str) -> dict[str, object]:
    """A link to the dataset's first page of these, marked while any of them is open."""
    match = context.request.resolver_match
    url = reverse(pages[0], args=[context["dataset"].pk])
    is_current = match and any(fnmatch(match.url_name or "", page) for page in pages)
    return {"words": words, "url": url, "is_current": is_current}
