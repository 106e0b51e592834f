"""Makes a masked row of one trace's spans, or finds the reason why not. It stores nothing."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from evalapp.chat.transcript import within_limits
from evalapp.masking.masker import PLACEHOLDER, Masker
from evalapp.masking.patterns import TooSlow
from evalapp.production.conventions.rows import name_of, row_of
from evalapp.production.models import Trace
from evalapp.production.spans.building import FORMAT_WORDS, RowDraft
from evalapp.production.spans.reasons import NoRow, Reason
from evalapp.production.spans.span import Span, StoredMessage
from evalapp.production.spans.tree import Tree
from labeling.annotation.exchange.records import LabelledRow
from labeling.text.messages import as_messages, split_off_calls
from labeling.text.storable import MAX_NAME

# Texts are cut to these lengths, because a tool may return a whole web page. A result gets more,
# since a claim may rest on any part of it.
MAX_MESSAGE = 10_000
MAX_TOOL_RESULT = 100_000


class DraftedTrace(NamedTuple):
    trace: Trace
    record: LabelledRow | None  # If it is None, `trace.reason` says why.


def draft_trace(spans: Sequence[Span], masker: Masker | None) -> DraftedTrace:
    tree = Tree(spans)
    first = tree.spans[0]
    trace = Trace(trace_id=first.trace_id, span_id=first.span_id, spans=len(tree.spans))
    starts = [span.start for span in tree.spans if span.start]
    trace.started = datetime.fromtimestamp(starts[0] / 1e9, UTC) if starts else trace.finished
    contents = [span.content for span in tree.spans]
    with suppress(TooSlow):
        name = name_of(tree)
        if masker:
            name = masker.mask(name, FORMAT_WORDS, contents)
        trace.name = _cut(name, MAX_NAME)
    try:
        row, answered_in = row_of(tree)
        trace.span_id = answered_in.span_id
        if masker:
            row = masker.mask(row, FORMAT_WORDS, contents)
        trace.session = row["conversation_id"]
        return DraftedTrace(trace, _fit_to_row_format(row))
    except NoRow as no_row:
        trace.reason = no_row.reason
    except TooSlow:
        trace.reason = Reason.NOT_MASKED
    except ValidationError:
        trace.reason = Reason.TOO_LARGE
    return DraftedTrace(trace, None)


def _fit_to_row_format(row: RowDraft) -> LabelledRow:
    """Texts are cut after masking, because the masker would not recognise half of a value."""
    messages = as_messages(map(_cut_message, row["unscored_context"]))
    context = [message.as_json() for message in within_limits(*split_off_calls(messages))]
    tags = {name: tag for name, tag in row["tags"].items() if not PLACEHOLDER.search(name + tag)}
    version = _cut(row["rag_version"], MAX_NAME)
    fitted = {**row, "unscored_context": context, "tags": tags, "rag_version": version}
    return LabelledRow.model_validate(fitted)


def _cut_message(message: StoredMessage) -> dict[str, str]:
    limits = {"name": MAX_NAME, "text": MAX_TOOL_RESULT} if message["role"] == "tool" else {}
    return {key: _cut(str(text), limits.get(key, MAX_MESSAGE)) for key, text in message.items()}


def _cut(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
