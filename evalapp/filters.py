"""Template filters and tags that every page can use. Most of them format a number or a verdict.

The commands and the exports call the same functions, so a figure reads the same everywhere.
"""

import json
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any

from django import template
from django.urls import reverse

from evalapp.judging.models import Currency, Pin
from evalapp.judging.pins.titles import PlainTitle, metric_title, plain_title
from labeling.datasets.models import Dataset
from labeling.oracle.own_questions import YesNo
from labeling.oracle.steps import STEPS, StepSpec

register = template.Library()

# A tone is a verdict's colour, as a CSS class, and a mark that says the same without colour.
_VERDICTS_BY_TONE = {
    ("good", "✓"): (
        "supported",
        "yes",
        "1",
        "relevant",
        "covered",
        "rightly_declined",
        "right_calls",
    ),
    ("silent", "–"): ("unsupported", "borderline", "irrelevant", "partly_covered", "not_supported"),
    ("bad", "✕"): (
        "contradicted",
        "no",
        "0",
        "not_covered",
        "wrongly_declined",
        "wrong_tools",
        "wrong_arguments",
    ),
}
_TONE_BY_VERDICT = {name: tone for tone, names in _VERDICTS_BY_TONE.items() for name in names}


@register.simple_tag
def tones() -> dict[str, tuple[str, str]]:
    return _TONE_BY_VERDICT


@register.filter
def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")


@register.filter
def exact(value: float) -> str:
    """Keeps the digits that `figure` would round away: a threshold of 0.666 is not one of 0.67."""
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
    # Only none is written as 0%, and only all as 100%.
    if 0 < value < 0.0005:
        return "under 0.1%"
    if 0.9995 <= value < 1:
        return "over 99.9%"
    is_near_an_end = 0 < abs(value) < 0.01 or 0.99 < value < 1
    decimals = 1 if is_near_an_end else 0
    return f"{value:z.{decimals}%}".replace("-", "−")


@register.filter
def interval(ends: tuple[float, float] | None) -> str:
    return f"({figure(ends[0])} to {figure(ends[1])})" if ends else ""


def round_keeping_sum(parts: Sequence[float]) -> list[float]:
    """Rounds the parts to two decimals, in such a way that they add up to their rounded sum."""
    hundredths = [round(round(part, 2) * 100) for part in parts]
    total = round(round(sum(parts), 2) * 100)
    while sum(hundredths) != total:
        step = 1 if sum(hundredths) < total else -1
        # The part that was rounded furthest in the other direction takes the step.
        shortfalls = [
            step * (part * 100 - rounded) for part, rounded in zip(parts, hundredths, strict=True)
        ]
        hundredths[shortfalls.index(max(shortfalls))] += step
    return [rounded / 100 for rounded in hundredths]


@register.filter
def amount(count: float | None) -> str:
    """An estimated count. A large one keeps three significant digits."""
    if count is None:
        return "unknown"
    rough = float(f"{count:.3g}") if count >= 10_000 else count
    return f"{rough / 1e6:,g} M" if rough >= 1e6 else f"{rough:,.0f}"


@register.filter
def rough(value: float) -> float:
    """Keeps two significant digits, so that an estimate does not look exact."""
    return float(f"{value:.2g}")


@register.filter
def tokens(usage: object, prefix: str = "") -> str:
    """The input and output tokens of a score or of a pin's usage.

    A prefix such as `retry_` selects another pair of fields, such as `retry_input_tokens`.
    """
    input_tokens = getattr(usage, f"{prefix}input_tokens")
    output_tokens = getattr(usage, f"{prefix}output_tokens")
    if input_tokens is None or output_tokens is None:
        return "unknown"
    return f"{input_tokens:,} / {output_tokens:,}"


@register.filter
def money(cost: float | None, currency: str | None = None) -> str:
    """A cost, in the currency that the admin has named unless another is given."""
    if cost is None:
        return "unknown"
    if 0 < cost < 0.0001:
        return f"under {with_currency('0.0001', currency)}"
    return with_currency(_with_decimals(cost, at_most=4 if cost < 0.1 else 2), currency)


@register.filter
def price(value: float) -> str:
    """A price or a cap, with the decimals that `money` would round away."""
    return with_currency(_with_decimals(value, at_most=10))


def with_currency(number: str, currency: str | None = None) -> str:
    """A sign stands before the number, as in $0.42, and a word after it, as in 0.42 EUR."""
    if currency is None:
        currency = Currency.current()
    if not currency:
        return number
    ends_in_a_sign = unicodedata.category(currency[-1]) == "Sc"
    return f"{currency}{number}" if ends_in_a_sign else f"{number} {currency}"


def _with_decimals(value: float, at_most: int) -> str:
    """Drops the zeros at the end, but keeps two decimals."""
    whole, _, decimals = f"{value:,.{at_most}f}".partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


@register.filter
def pin_title(pin: Pin, dataset: Dataset | None = None) -> PlainTitle:
    return plain_title(pin, dataset.pk if dataset else None)


register.filter(metric_title)


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def paired(verdicts: list[dict[str, Any]], claims: list[str] | None) -> list[dict[str, Any]]:
    """A verdict that does not name its claim gets it by position, if the two lists pair up."""
    if claims is None or len(claims) != len(verdicts):
        return verdicts
    return [
        verdict | {"claim": verdict.get("claim") or claim}
        for verdict, claim in zip(verdicts, claims, strict=True)
    ]


@register.filter
def spaced(name: str) -> str:
    """Turns a stored name such as `invalid_json` into words."""
    return name.replace("_", " ").replace("json", "JSON")


@register.inclusion_tag("_verdict.html", takes_context=True)
def verdict(context: template.Context, value: object, step: str = "") -> dict[str, str]:
    """A person's verdict in the words of its step, or a judge's in the framework's own."""
    name = str(value)
    step_spec = (STEPS.get(step) or context["dataset"].catalogue.steps[step]) if step else None
    words = step_spec.verdicts.get(name, spaced(name).capitalize()) if step_spec else name
    if step_spec and step_spec.is_scale:
        words = f"{name} {words}"
    tone, mark = tone_of(name, step_spec)
    return {"tone": tone, "mark": mark, "words": words}


def tone_of(name: str, step_spec: StepSpec | None) -> tuple[str, str]:
    if step_spec and step_spec.is_scale:
        return "", ""
    # Either of yes and no can be the good answer to a team's own question.
    if step_spec and name in list(YesNo):
        name = YesNo.YES if name == step_spec.good_verdict else YesNo.NO
    return _TONE_BY_VERDICT.get(name, ("", ""))


@register.inclusion_tag("_tab.html", takes_context=True)
def tab(context: template.RequestContext, words: str, *url_names: str) -> dict[str, object]:
    """A link to the first of these pages of the dataset, marked while any of them is open.

    Every name but the first may be a pattern, such as `compare_*`.
    """
    match = context.request.resolver_match
    url = reverse(url_names[0], args=[context["dataset"].pk])
    is_current = match and any(fnmatch(match.url_name or "", name) for name in url_names)
    return {"words": words, "url": url, "is_current": is_current}
