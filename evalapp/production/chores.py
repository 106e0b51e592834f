"""The chores that a worker repeats for traces: it finishes the quiet ones, and draws samples."""

from collections import defaultdict
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from evalapp.masking.sealing import Seal
from evalapp.production.finishing import BATCH, finish_traces
from evalapp.production.limits import KEPT_WITHOUT_ROW
from evalapp.production.models import Trace, WaitingSpan
from evalapp.production.sampling.drawing import draw_samples
from evalapp.production.spans.reasons import Reason
from evalapp.production.spans.span import Span, by_trace
from labeling.datasets.models import Dataset

_SPANS_AT_ONCE = 2_000
_TRACES_FORGOTTEN_AT_ONCE = 500


def finish_quiet_traces() -> None:
    """Finishes the traces that have had no new span for `TRACE_QUIET` seconds.

    Workers may do this at once: `finish_traces` lets only one of them store a trace.
    """
    while quiet := _quiet_traces():
        for dataset in Dataset.objects.filter(pk__in=quiet):
            finish_traces(dataset, _spans_of(dataset, quiet[dataset.pk]), Trace.Source.RECEIVED)
            _forget_old_traces(dataset)


def _readable_spans() -> QuerySet[WaitingSpan]:
    """A worker that has another secret key than the server leaves the sealed ones to others."""
    return WaitingSpan.objects.filter(seal__in=["", Seal().name])


def _quiet_traces() -> dict[int, list[str]]:
    """For each dataset, the ids of one batch of the quiet traces that have waited longest."""
    since = timezone.now() - timedelta(seconds=settings.TRACE_QUIET)
    newer = WaitingSpan.objects.filter(
        dataset=OuterRef("dataset"), trace_id=OuterRef("trace_id"), received__gt=since
    )
    # The spans of an archived dataset wait until a lead reopens it.
    spans = _readable_spans().filter(~Exists(newer), dataset__archived=None, received__lte=since)
    oldest = spans.order_by("received").values_list("dataset", "trace_id")[:_SPANS_AT_ONCE]
    quiet = defaultdict(list)
    for dataset_id, trace_id in dict.fromkeys(oldest):
        quiet[dataset_id].append(trace_id)
    return {dataset_id: trace_ids[:BATCH] for dataset_id, trace_ids in quiet.items()}


def _spans_of(dataset: Dataset, trace_ids: list[str]) -> list[list[Span]]:
    waiting = _readable_spans().filter(dataset=dataset, trace_id__in=trace_ids).order_by("pk")
    seal = Seal()
    opened = (seal.open(stored.span) if stored.seal else stored.span for stored in waiting)
    return by_trace(Span(**fields) for fields in opened)


def _forget_old_traces(dataset: Dataset) -> None:
    """Deletes old traces that made no row, because health checks alone add thousands a day."""
    before = timezone.now() - KEPT_WITHOUT_ROW
    old = dataset.traces.filter(reason__in=list(Reason), finished__lt=before)
    if ids := list(old.values_list("pk", flat=True)[:_TRACES_FORGOTTEN_AT_ONCE]):
        Trace.objects.filter(pk__in=ids).delete()


CHORES = (finish_quiet_traces, draw_samples)
