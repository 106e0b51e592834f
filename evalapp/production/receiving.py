"""Spans that an exporter sends are masked, and wait for the rest of their trace."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from django.db import transaction

from evalapp.files.importing import dataset_name_for
from evalapp.masking.masker import Masker
from evalapp.masking.patterns import TooSlow
from evalapp.masking.policy import masker_for_traces, masker_with
from evalapp.production.finishing import BATCH, count_late
from evalapp.production.limits import MAX_SPANS_IN_TRACE
from evalapp.production.models import Feed, WaitingSpan
from evalapp.production.openinference.building import OWN_WORDS
from evalapp.production.openinference.spans import Content, Span, by_trace
from labeling.accounts.models import User
from labeling.datasets.models import Dataset
from labeling.text.storable import make_storable


def checked_name(name: str) -> str:
    """Of a dataset, as a trace or a project gives it. Only a new one is masked."""
    name = make_storable(name)
    is_known = Dataset.objects.filter(name=name.strip()).exists()
    return dataset_name_for(None, name if is_known else masker_with().mask(name))


def dataset_for(user: User | None, name: str) -> Dataset:
    """A new name makes the dataset, and another team's is refused. A command has no user."""
    name = checked_name(name)
    if user and (own := Dataset.objects.open_to(user).filter(name=name).first()):
        return own
    with transaction.atomic():
        dataset, is_new = Dataset.objects.get_or_create(name=name)
        if user and is_new:
            dataset.members.add(user)
        dataset_name_for(user, name)
    return dataset


def receive(dataset: Dataset, spans: Sequence[Span]) -> int:
    """How many were refused, because their trace has too many."""
    masker, traces = masker_for_traces(dataset), by_trace(spans)
    if masker:
        traces = [_masked(one, masker) for one in traces]
    batches = (traces[start : start + BATCH] for start in range(0, len(traces), BATCH))
    return sum(_keep(dataset, batch) for batch in batches)


def _masked(spans: list[Span], masker: Masker) -> list[Span]:
    try:
        contents = masker.mask([span.content for span in spans], OWN_WORDS)
    except TooSlow:
        return [replace(span, content=Content(), is_withheld=True) for span in spans]
    return [replace(span, content=one) for span, one in zip(spans, contents, strict=True)]


@transaction.atomic
def _keep(dataset: Dataset, traces: Sequence[Sequence[Span]]) -> int:
    feed, _ = Feed.objects.select_for_update().get_or_create(dataset=dataset)
    ids = [spans[0].trace_id for spans in traces]
    finished = set(dataset.traces.filter(trace_id__in=ids).values_list("trace_id", flat=True))
    waiting = WaitingSpan.objects.filter(dataset=dataset, trace_id__in=ids)
    held = set(waiting.values_list("trace_id", "span_id"))
    sizes = Counter(trace_id for trace_id, _ in held)
    new, late, excess = [], Counter[str](), 0
    for span in (span for spans in traces for span in spans):
        trace_id, span_id = key = span.trace_id, span.span_id
        if trace_id in finished:
            late[trace_id] += 1
        elif key in held:
            feed.repeated_spans += 1
        elif sizes[trace_id] > MAX_SPANS_IN_TRACE:  # one too many is kept, to show that it is so
            excess += 1
        else:
            held.add(key)
            sizes[trace_id] += 1
            new.append(
                WaitingSpan(dataset=dataset, trace_id=trace_id, span_id=span_id, span=asdict(span))
            )
    WaitingSpan.objects.bulk_create(new)
    count_late(feed, late)
    feed.excess_spans += excess
    feed.save()
    return excess
