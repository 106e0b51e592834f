"""Turns finished traces into rows. The receiver, files and Phoenix all come through here."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from django.db import transaction
from django.db.models import F

from evalapp.files.imports.locking import sole_importer
from evalapp.masking.policy import masker_for_traces
from evalapp.production.drafts import Drafted, draft
from evalapp.production.models import Feed, Trace, WaitingSpan
from evalapp.production.openinference.reasons import Reason
from evalapp.production.openinference.spans import Span
from labeling.annotation.exchange.intake import Intake
from labeling.annotation.exchange.records import LabelledRow
from labeling.datasets.models import Dataset
from labeling.datasets.rows import Identities, add_rows

BATCH = 100  # traces in one transaction
IMPORT_NAME = "Traces"


@dataclass
class Finished:
    """Counts of traces."""

    added: int = 0  # each made a new row
    shared: int = 0  # a row had their text already
    unchanged: int = 0  # they were finished before
    no_row: Counter[str] = field(default_factory=Counter)  # by reason

    def __add__(self, other: "Finished") -> "Finished":
        return Finished(*(count + vars(other)[name] for name, count in vars(self).items()))

    def __str__(self) -> str:
        return (
            f"{self.added:,} made a row, {self.shared:,} share one, "
            f"{self.no_row.total():,} made none, {self.unchanged:,} unchanged."
        )


def finish_traces(
    dataset: Dataset, traces: Iterable[Sequence[Span]], source: Trace.Source
) -> Finished:
    """Each trace is given as its spans, masked or not. Giving it again changes nothing."""
    finished, masker, ahead = Finished(), masker_for_traces(dataset), iter(traces)
    while batch := {spans[0].trace_id: spans for spans in islice(ahead, BATCH)}:
        known = dataset.traces.filter(trace_id__in=batch)
        settled = {one.trace_id for one in known if _stands(one, batch[one.trace_id], source)}
        # Masking is slow, so it is done before anyone has to wait for it.
        drafts = [draft(spans, masker) for key, spans in batch.items() if key not in settled]
        with sole_importer(dataset), transaction.atomic():
            feed, _ = Feed.objects.select_for_update().get_or_create(dataset=dataset)
            # Another worker may have been quicker.
            stand = {one.trace_id: one for one in known.all()}
            stand = {key: one for key, one in stand.items() if _stands(one, batch[key], source)}
            new = [one for one in drafts if one.trace.trace_id not in stand]
            _store(feed, new, source, finished)
            _clear_spans(feed, batch, stand)
            feed.save()
        finished.unchanged += len(batch) - len(new)
    return finished


def _stands(trace: Trace, spans: Sequence[Span], source: Trace.Source) -> bool:
    """A file or Phoenix has the whole trace, so it may yet make a row of one that made none."""
    may_do_better = len(spans) > trace.spans or trace.reason == Reason.NOT_MASKED
    return source == Trace.Source.RECEIVED or not (trace.reason and may_do_better)


def _store(feed: Feed, drafts: Sequence[Drafted], source: str, finished: Finished) -> None:
    traces = [one.trace for one in drafts]
    for trace in traces:
        trace.dataset, trace.source = feed.dataset, source
    added = _add_rows(feed, drafts)
    feed.dataset.traces.filter(trace_id__in=[one.trace_id for one in traces]).delete()
    Trace.objects.bulk_create(traces)
    finished.added += added
    finished.shared += sum(not trace.reason for trace in traces) - added
    finished.no_row.update(str(trace.reason) for trace in traces if trace.reason)


def _add_rows(feed: Feed, drafts: Sequence[Drafted]) -> int:
    """Gives each trace its row, and says how many of those are new."""
    # Unlike in a file, a text that repeats is one row.
    digests = [(trace, Identities().of(record)[1], record) for trace, record in drafts if record]
    records: dict[str, LabelledRow] = {}
    for _, digest, record in digests:
        records.setdefault(digest, record)
    if not records:
        return 0
    if not (feed.imported_by and feed.imported_by.published):  # a lead may have undone it
        feed.imported_by = feed.dataset.imports.create(file_name=IMPORT_NAME, published=True)
    stored = add_rows(feed.imported_by, list(records.values()), Identities())
    new = [(row, records[row.digest]) for row, is_new in stored if is_new]
    Intake(feed.imported_by, picked=False, position=feed.rows).add(new)
    feed.rows += len(new)
    rows = {row.digest: row for row, _ in stored}
    for trace, digest, _ in digests:
        trace.row = rows[digest]
    return len(new)


def _clear_spans(feed: Feed, batch: dict[str, Sequence[Span]], stand: dict[str, Trace]) -> None:
    """Deletes the spans that waited, and counts as late all that a trace was finished without."""
    waiting = WaitingSpan.objects.filter(dataset=feed.dataset, trace_id__in=batch)
    used = {(key, span.span_id) for key in batch.keys() - stand for span in batch[key]}
    late = Counter(one[0] for one in waiting.values_list("trace_id", "span_id") if one not in used)
    for key, trace in stand.items():
        late[key] = max(late[key], len(batch[key]) - trace.spans - trace.late_spans)
    count_late(feed, +late)
    waiting.delete()


def count_late(feed: Feed, late: Counter[str]) -> None:
    """Spans by the id of their trace. The caller saves the feed."""
    feed.late_spans += late.total()
    for trace_id, spans in late.items():
        traces = Trace.objects.filter(dataset=feed.dataset_id, trace_id=trace_id)
        traces.update(late_spans=F("late_spans") + spans)
