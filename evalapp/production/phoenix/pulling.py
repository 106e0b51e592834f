"""Fetches the finished traces of a Phoenix project."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from evalapp.production.limits import check_span_count
from evalapp.production.phoenix.client import Phoenix
from evalapp.production.phoenix.spans import nanoseconds, read_span
from evalapp.production.spans.span import Span, by_trace

# Phoenix filters spans, not traces. Without a margin, a trace that began just before `since` would
# come without its first spans, and would seem to have begun after it.
_MARGIN = timedelta(minutes=15)


class Pulled(NamedTuple):
    traces: list[list[Span]]  # the oldest first
    unfinished: int  # how many traces were left for a later pull


def pull(phoenix: Phoenix, project: str, since: datetime | None = None) -> Pulled:
    """Reads every page first, since the spans of one trace may be on any of them."""
    spans: list[Span] = []
    for document in phoenix.spans(project, since - _MARGIN if since else None):
        spans.append(read_span(document))
        check_span_count(len(spans), "Pull fewer, with --since.")
    spans.sort(key=lambda span: span.start)
    traces = by_trace(spans)
    if since:
        traces = [trace for trace in traces if trace[0].start >= nanoseconds(since)]
    finished = list(filter(_is_finished, traces))
    return Pulled(finished, len(traces) - len(finished))


def _is_finished(spans: list[Span]) -> bool:
    """A root is the last span to end. Without one, the trace has to have gone quiet."""
    quiet_since = nanoseconds(timezone.now() - timedelta(seconds=settings.TRACE_QUIET))
    has_root = any(not span.parent_id for span in spans)
    return has_root or all(span.end <= quiet_since for span in spans)
