"""The finished traces of a Phoenix project."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.utils import timezone

from evalapp.production.limits import check_spans
from evalapp.production.openinference.spans import Span, by_trace
from evalapp.production.phoenix.client import Phoenix
from evalapp.production.phoenix.spans import nanoseconds, read_span

# Phoenix filters spans and not traces, so a trace that began just before would come headless.
_MARGIN = timedelta(minutes=15)


class Pulled(NamedTuple):
    traces: list[list[Span]]  # the oldest first
    unfinished: int  # which a later pull will bring


def pull(phoenix: Phoenix, project: str, since: datetime | None = None) -> Pulled:
    """Reads every page first, since the spans of one trace may be on any of them."""
    spans: list[Span] = []
    for given in phoenix.spans(project, since and since - _MARGIN):
        spans.append(read_span(given))
        check_spans(len(spans), "Pull fewer, with --since.")
    spans.sort(key=lambda span: span.start)
    traces = [one for one in by_trace(spans) if not since or one[0].start >= nanoseconds(since)]
    finished = list(filter(_is_finished, traces))
    return Pulled(finished, len(traces) - len(finished))


def _is_finished(spans: list[Span]) -> bool:
    """A root is the last span to end. Without one, the trace has to have gone quiet."""
    quiet_since = nanoseconds(timezone.now() - timedelta(seconds=settings.TRACE_QUIET))
    return any(not span.parent_id for span in spans) or all(one.end <= quiet_since for one in spans)
