"""What one trace comes to, before anything is stored: a masked row, or a reason."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from evalapp.masking.masker import PLACEHOLDER, Masker
from evalapp.masking.patterns import TooSlow
from evalapp.production.models import Trace
from evalapp.production.openinference.building import OWN_WORDS, Draft, build
from evalapp.production.openinference.reasons import NoRow, Reason
from evalapp.production.openinference.spans import Span
from evalapp.production.openinference.tree import Tree
from labeling.annotation.exchange.records import LabelledRow
from labeling.datasets.rows import MAX_MESSAGES
from labeling.text.storable import MAX_NAME

MAX_MESSAGE = 10_000  # characters; a tool may return a whole web page


class Drafted(NamedTuple):
    trace: Trace
    record: LabelledRow | None


def draft(spans: Sequence[Span], masker: Masker | None) -> Drafted:
    tree = Tree(spans)
    first = tree.spans[0]
    trace = Trace(trace_id=first.trace_id, span_id=first.span_id, spans=len(tree.spans))
    starts = [span.start for span in tree.spans if span.start]
    trace.started = datetime.fromtimestamp(starts[0] / 1e9, UTC) if starts else trace.finished
    names = (span.content.get("name", "") for span in (*tree.tops, *tree.spans))
    contents = [span.content for span in tree.spans]
    with suppress(TooSlow):
        name = next(filter(None, names), "")
        trace.name = _cut(masker.mask(name, OWN_WORDS, contents) if masker else name, MAX_NAME)
    try:
        row, answered_in = build(tree)
        trace.span_id = answered_in.span_id
        return Drafted(trace, _record(masker.mask(row, OWN_WORDS, contents) if masker else row))
    except NoRow as no_row:
        trace.reason = no_row.reason
    except TooSlow:
        trace.reason = Reason.NOT_MASKED
    except ValidationError:
        trace.reason = Reason.TOO_LARGE
    return Drafted(trace, None)


def _record(row: Draft) -> LabelledRow:
    """Texts are cut only now, since half a value would not have been masked."""
    context = [
        {
            key: _cut(str(text), MAX_NAME if key == "name" else MAX_MESSAGE)
            for key, text in one.items()
        }
        for one in row["unscored_context"][-MAX_MESSAGES:]
    ]
    tags = {name: tag for name, tag in row["tags"].items() if not PLACEHOLDER.search(name + tag)}
    version = _cut(row["rag_version"], MAX_NAME)
    fitted = {**row, "unscored_context": context, "tags": tags, "rag_version": version}
    return LabelledRow.model_validate(fitted)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
