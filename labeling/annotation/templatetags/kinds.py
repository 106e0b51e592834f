"""The template tag that shows kinds of error under their present names."""

from collections.abc import Iterable

from django import template

from labeling.annotation.labels.kind_names import KindNames

register = template.Library()


@register.inclusion_tag("annotation/_kinds.html", takes_context=True)
def kinds(context: template.RequestContext, names: Iterable[str] | None) -> dict[str, list[str]]:
    # The request keeps the names, so that a page with many labels looks them up once.
    kept = vars(context.request)
    if "kind_names" not in kept:
        kept["kind_names"] = KindNames(context["dataset"])
    return {"names": kept["kind_names"].present_names(names)}
