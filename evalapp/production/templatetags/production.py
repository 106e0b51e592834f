from urllib.parse import urlencode

from django import template

from evalapp.production.trend.figures import Group

register = template.Library()


@register.simple_tag(takes_context=True)
def narrowed(context: template.RequestContext, group: Group) -> str:
    """The query of this trend, for one of its groups alone."""
    return "?" + urlencode(context.request.GET.dict() | group.query)
