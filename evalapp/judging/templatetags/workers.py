"""The template tag that warns when no worker is alive."""

from django import template

from evalapp.judging.runs.progress import a_worker_is_alive

register = template.Library()


@register.inclusion_tag("judging/_no_worker.html")
def no_worker_warning() -> dict[str, bool]:
    """For wherever someone waits on a worker. It shows nothing while one is alive."""
    return {"has_worker": a_worker_is_alive()}
