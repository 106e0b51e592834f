from urllib.parse import urlencode

from django import template

from evalapp.production.trend.figures import Group

register = template.Library()


@register.simple_tag(takes_context=True)
def group_query(context: template.RequestContext, group: Group) -> str:
    """The query string that narrows the Trend page to one period, RAG version or slice."""
    return "?" + urlencode(context.request.GET.dict() | group.query)
