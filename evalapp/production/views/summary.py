"""Counts what has become of a dataset's traces, for the Traces page."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min

from evalapp.production.models import Feed, Trace, WaitingSpan
from evalapp.production.spans.reasons import Reason
from labeling.datasets.models import Dataset

EXAMPLES = 3


class ReasonGroup(NamedTuple):
    reason: Reason | None  # None for the traces that made a row
    traces: int
    examples: list[Trace]  # the latest


@dataclass(frozen=True)
class Summary:
    feed: Feed
    groups: list[ReasonGroup]
    late_examples: list[Trace]
    waiting_traces: int
    waiting_spans: int
    waiting_since: datetime | None

    @property
    def traces(self) -> int:
        return sum(group.traces for group in self.groups)


def summarise(dataset: Dataset) -> Summary:
    latest = dataset.traces.order_by("-finished")
    counts = dataset.traces.values_list("reason").annotate(traces=Count("reason"))
    groups = []
    for reason, traces in counts:
        examples = list(latest.filter(reason=reason)[:EXAMPLES])
        groups.append(ReasonGroup(Reason(reason) if reason else None, traces, examples))
    # The traces that made a row come first, and then the commonest reason.
    groups.sort(key=lambda group: (group.reason is not None, -group.traces))
    waiting = WaitingSpan.objects.filter(dataset=dataset).aggregate(
        waiting_traces=Count("trace_id", distinct=True),
        waiting_spans=Count("pk"),
        waiting_since=Min("received"),
    )
    feed = Feed.objects.filter(dataset=dataset).first() or Feed()
    late_examples = list(latest.filter(late_spans__gt=0)[:EXAMPLES])
    return Summary(feed, groups, late_examples, **waiting)
