"""Counts what has become of a dataset's traces, for the Traces page."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min

from evalapp.production.models import Feed, Trace, WaitingSpan
from evalapp.production.openinference.reasons import Reason
from labeling.datasets.models import Dataset

EXAMPLES = 3


class Group(NamedTuple):
    reason: Reason | None  # None for the traces that made a row
    traces: int
    examples: list[Trace]  # the latest


@dataclass(frozen=True)
class Summary:
    feed: Feed
    groups: list[Group]
    late: list[Trace]
    waiting_traces: int
    waiting_spans: int
    waiting_since: datetime | None

    @property
    def traces(self) -> int:
        return sum(group.traces for group in self.groups)


def summarise(dataset: Dataset) -> Summary:
    latest = dataset.traces.order_by("-finished")
    counts = dataset.traces.values_list("reason").annotate(traces=Count("reason"))
    groups = [
        Group(Reason(name) if name else None, traces, list(latest.filter(reason=name)[:EXAMPLES]))
        for name, traces in counts
    ]
    # The traces that made a row come first, and then the commonest reason.
    groups.sort(key=lambda group: (group.reason is not None, -group.traces))
    waiting = WaitingSpan.objects.filter(dataset=dataset).aggregate(
        waiting_traces=Count("trace_id", distinct=True),
        waiting_spans=Count("pk"),
        waiting_since=Min("received"),
    )
    feed = Feed.objects.filter(dataset=dataset).first() or Feed()
    late = list(latest.filter(late_spans__gt=0)[:EXAMPLES])
    return Summary(feed, groups, late, **waiting)
