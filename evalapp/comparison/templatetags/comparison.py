"""How figures with intervals, and the links behind them, are written on the pages."""

from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from evalapp.comparison.report import wording
from evalapp.stats.figure import Figure

register = template.Library()


@register.inclusion_tag("comparison/_figure.html")
def estimate(found: Figure, style: str = "figure", n: bool = True) -> dict[str, Any]:
    value, ends = wording.written(found, style)
    is_clear = style == "signed" and found.sign
    return {"found": found, "value": value, "ends": ends, "is_clear": is_clear, "with_n": n}


@register.filter
def told(found: Figure, style: str = "figure") -> str:
    return wording.told(found, style)


@register.filter
def dotted(first: object, second: object) -> str:
    return f"{first}.{second}"


@register.simple_tag(takes_context=True)
def href(context: template.Context, page: str, *arguments: object, **asked: object) -> str:
    return str(context["links"].to(page, *arguments, **asked))


@register.simple_tag(takes_context=True)
def in_queue(context: template.Context, page: str, *arguments: object, **asked: object) -> str:
    """A link that keeps the queue's filters too."""
    return str(context["links"].to(page, *arguments, **context["queue"].asked, **asked))


@register.inclusion_tag("_tab.html", takes_context=True)
def page_tab(context: template.RequestContext, words: str, *pages: str) -> dict[str, object]:
    """A link to the first of these pages, marked while any of them is open."""
    match = context.request.resolver_match
    url = context["links"].to(pages[0])
    return {"words": words, "url": url, "is_current": match and match.url_name in pages}


@register.simple_block_tag(takes_context=True)
def to(
    context: template.Context, content: SafeString, page: str, *arguments: object, **asked: object
) -> SafeString:
    """A link, or only its words in a report that is read without an account."""
    if not (links := context.get("links")):
        return content
    return format_html('<a href="{}">{}</a>', links.to(page, *arguments, **asked), content)
