"""Turns finished traces into rows. The receiver, files and Phoenix all come through here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from django.db import transaction
from django.db.models import F

from evalapp.files.imports.locking import sole_importer
from evalapp.masking.policy import masker_for_traces
from evalapp.production.drafts import DraftedTrace, draft_trace
from evalapp.production.models import Feed, Trace, WaitingSpan
from evalapp.production.sessions import add_earlier_turns
from evalapp.production.spans.reasons import Reason
from evalapp.production.spans.span import Span
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.exchange.records import LabelledRow
from labeling.datasets.models import Dataset
from labeling.datasets.rows import Identities, add_rows, digest_of_first_copy

BATCH = 100  # traces in one transaction
IMPORT_NAME = "Traces"

SpansByTrace = dict[str, Sequence[Span]]


@dataclass
class TraceCounts:
    """Counts of traces."""

    added: int = 0  # Each of these made a new row.
    shared: int = 0  # An existing row already had their text.
    unchanged: int = 0  # They had been finished before.
    no_row: Counter[str] = field(default_factory=Counter)  # by `Reason`

    def __add__(self, other: "TraceCounts") -> "TraceCounts":
        return TraceCounts(
            added=self.added + other.added,
            shared=self.shared + other.shared,
            unchanged=self.unchanged + other.unchanged,
            no_row=self.no_row + other.no_row,
        )

    def __str__(self) -> str:
        return (
            f"{self.added:,} made a row, {self.shared:,} share one, "
            f"{self.no_row.total():,} made none, {self.unchanged:,} unchanged."
        )


def finish_traces(
    dataset: Dataset, traces: Iterable[Sequence[Span]], source: Trace.Source
) -> TraceCounts:
    """Each trace is given as its spans, masked or not. Giving it again changes nothing."""
    finished = TraceCounts()
    masker = masker_for_traces(dataset)
    remaining = iter(traces)
    while batch := {spans[0].trace_id: spans for spans in islice(remaining, BATCH)}:
        final = _final_traces(dataset, batch, source)
        # Masking is slow, so it is done before the lock is taken.
        drafts = [
            draft_trace(spans, masker) for trace_id, spans in batch.items() if trace_id not in final
        ]
        with sole_importer(dataset), transaction.atomic():
            feed, _ = Feed.objects.select_for_update().get_or_create(dataset=dataset)
            # Another worker may have finished some of the traces meanwhile.
            final = _final_traces(dataset, batch, source)
            drafts = [drafted for drafted in drafts if drafted.trace.trace_id not in final]
            finished += _store(feed, drafts, source)
            _clear_waiting_spans(feed, batch, final)
            feed.save()
        finished.unchanged += len(batch) - len(drafts)
    return finished


def _final_traces(dataset: Dataset, batch: SpansByTrace, source: Trace.Source) -> dict[str, Trace]:
    """The batch's traces that are stored already and stay as they are, by their id.

    A file or Phoenix has the whole trace, so it may replace a stored trace that made no row.
    """
    final = {}
    for trace in dataset.traces.filter(trace_id__in=batch):
        has_more_spans = len(batch[trace.trace_id]) > trace.spans
        may_make_a_row_now = trace.reason and (has_more_spans or trace.reason == Reason.NOT_MASKED)
        if source == Trace.Source.RECEIVED or not may_make_a_row_now:
            final[trace.trace_id] = trace
    return final


def _store(feed: Feed, drafts: Sequence[DraftedTrace], source: Trace.Source) -> TraceCounts:
    traces = [drafted.trace for drafted in drafts]
    for trace in traces:
        trace.dataset = feed.dataset
        trace.source = source
    add_earlier_turns(feed.dataset, drafts)
    added = _add_rows(feed, drafts)
    feed.dataset.traces.filter(trace_id__in=[trace.trace_id for trace in traces]).delete()
    Trace.objects.bulk_create(traces)
    no_row = Counter(str(trace.reason) for trace in traces if trace.reason)
    return TraceCounts(added=added, shared=len(traces) - no_row.total() - added, no_row=no_row)


def _add_rows(feed: Feed, drafts: Sequence[DraftedTrace]) -> int:
    """Gives each trace its row, and returns how many of those rows are new."""
    records: dict[str, LabelledRow] = {}  # by the row's digest
    traces_with_digests = []
    for trace, record in drafts:
        if record:
            digest = digest_of_first_copy(record)  # So traces with the same text share one row.
            records.setdefault(digest, record)
            traces_with_digests.append((trace, digest))
    if not records:
        return 0
    if not (feed.imported_by and feed.imported_by.published):  # A lead may have undone the import.
        feed.imported_by = feed.dataset.imports.create(file_name=IMPORT_NAME, published=True)
    stored = add_rows(feed.imported_by, list(records.values()), Identities())
    new = [(row, records[row.digest]) for row, is_new in stored if is_new]
    Intake(feed.imported_by, picked=False, row_count=feed.rows).add(new)
    feed.rows += len(new)
    rows = {row.digest: row for row, _ in stored}
    for trace, digest in traces_with_digests:
        trace.row = rows[digest]
    return len(new)


def _clear_waiting_spans(feed: Feed, batch: SpansByTrace, final: dict[str, Trace]) -> None:
    """Deletes the batch's waiting spans. Any span that its trace was finished without is late."""
    waiting = WaitingSpan.objects.filter(dataset=feed.dataset, trace_id__in=batch)
    stored_now = batch.keys() - final
    used = {(trace_id, span.span_id) for trace_id in stored_now for span in batch[trace_id]}
    unused = set(waiting.values_list("trace_id", "span_id")) - used
    late = Counter(trace_id for trace_id, _ in unused)
    for trace_id, trace in final.items():
        uncounted = len(batch[trace_id]) - trace.spans - trace.late_spans
        if uncounted > late[trace_id]:
            late[trace_id] = uncounted
    count_late(feed, late)
    waiting.delete()


def count_late(feed: Feed, late: Counter[str]) -> None:
    """`late` counts spans by the id of their trace. The caller saves the feed."""
    feed.late_spans += late.total()
    for trace_id, spans in late.items():
        traces = Trace.objects.filter(dataset=feed.dataset_id, trace_id=trace_id)
        traces.update(late_spans=F("late_spans") + spans)
