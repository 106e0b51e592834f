"""Finds the dataset for received spans, masks them, and stores them until their trace is quiet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain

from django.db import transaction

from evalapp.files.imports.importing import dataset_name_for
from evalapp.masking.masker import Masker
from evalapp.masking.patterns import TooSlow
from evalapp.masking.policy import masker_for_traces, masker_with
from evalapp.masking.sealing import Seal
from evalapp.production.finishing import BATCH, count_late
from evalapp.production.limits import MAX_SPANS_IN_TRACE
from evalapp.production.models import Feed, WaitingSpan
from evalapp.production.spans.building import FORMAT_WORDS
from evalapp.production.spans.span import Content, Span, by_trace
from labeling.accounts.models import User
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.text.storable import make_storable


class DatasetDeleted(InputError):
    pass


def checked_dataset_name(name: str) -> str:
    """The dataset name for a name that a trace or a Phoenix project gives. A new name is masked."""
    name = make_storable(name).strip()
    if not Dataset.objects.filter(name=name).exists():
        _refuse_if_deleted(name)
        name = masker_with().mask(name)
        if not Dataset.objects.filter(name=name).exists():
            _refuse_if_deleted(name)
    return dataset_name_for(None, name)


def _refuse_if_deleted(name: str) -> None:
    """The name belongs to no dataset now. Only the audit log remembers a deleted dataset."""
    if name and Entry.objects.filter(dataset_name=name, kind=Entry.Kind.DELETION).exists():
        raise DatasetDeleted(
            f"The dataset {name} was deleted, with its masking patterns, so its traces are "
            "refused. To take them, a lead makes it again, as with `evalapp dataset add`."
        )


def get_or_make_dataset(user: User | None, name: str) -> Dataset:
    """A new name makes the dataset, and another team's is refused. A command has no user."""
    name = checked_dataset_name(name)
    if user and (existing := Dataset.objects.open_to(user).filter(name=name).first()):
        return existing
    with transaction.atomic():
        dataset, is_new = Dataset.objects.get_or_create(name=name)
        if is_new:
            _refuse_if_deleted(name)  # It may have been deleted since the name was checked.
        if user and is_new:
            dataset.members.add(user)
        dataset_name_for(user, name)  # It raises if the dataset is another team's.
    return dataset


def receive(dataset: Dataset, spans: Sequence[Span]) -> int:
    """Stores the spans, and returns how many were refused because their trace has too many."""
    masker = masker_for_traces(dataset)
    traces = by_trace(spans)
    if masker:
        traces = [_mask_trace(trace, masker) for trace in traces]
    seal = Seal() if masker else None
    refused = 0
    for start in range(0, len(traces), BATCH):
        batch = chain.from_iterable(traces[start : start + BATCH])
        refused += _store(dataset, [_as_waiting_span(dataset, span, seal) for span in batch])
    return refused


def _as_waiting_span(dataset: Dataset, span: Span, seal: Seal | None) -> WaitingSpan:
    return WaitingSpan(
        dataset=dataset,
        trace_id=span.trace_id,
        span_id=span.span_id,
        seal=seal.name if seal else "",
        span=seal.close(asdict(span)) if seal else asdict(span),
    )


def _mask_trace(spans: list[Span], masker: Masker) -> list[Span]:
    try:
        contents = masker.mask([span.content for span in spans], FORMAT_WORDS)
    except TooSlow:
        return [replace(span, content=Content(), is_withheld=True) for span in spans]
    return [replace(span, content=masked) for span, masked in zip(spans, contents, strict=True)]


@transaction.atomic
def _store(dataset: Dataset, spans: Sequence[WaitingSpan]) -> int:
    """Leaves out late, repeated and excess spans, and returns the number of excess ones."""
    feed, _ = Feed.objects.select_for_update().get_or_create(dataset=dataset)
    ids = {span.trace_id for span in spans}
    finished = set(dataset.traces.filter(trace_id__in=ids).values_list("trace_id", flat=True))
    waiting = WaitingSpan.objects.filter(dataset=dataset, trace_id__in=ids)
    held = set(waiting.values_list("trace_id", "span_id"))
    sizes = Counter(trace_id for trace_id, _ in held)
    new = []
    late = Counter[str]()
    excess = 0
    for span in spans:
        trace_id = span.trace_id
        key = (trace_id, span.span_id)
        if trace_id in finished:
            late[trace_id] += 1
        elif key in held:
            feed.repeated_spans += 1
        elif sizes[trace_id] > MAX_SPANS_IN_TRACE:
            # One span over the limit was stored, so that the trace is finished as too large.
            excess += 1
        else:
            held.add(key)
            sizes[trace_id] += 1
            new.append(span)
    WaitingSpan.objects.bulk_create(new)
    count_late(feed, late)
    feed.excess_spans += excess
    feed.save()
    return excess
