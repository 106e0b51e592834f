"""Gives a trace the earlier turns of its session, if its application did not send them along."""

from collections.abc import Sequence

from evalapp.chat.transcript import within_limits
from evalapp.production.drafts import DraftedTrace
from evalapp.production.models import Trace
from labeling.datasets.models import Dataset
from labeling.datasets.rows import MessageRecord, RowRecord
from labeling.text.messages import Message


def add_earlier_turns(dataset: Dataset, drafts: Sequence[DraftedTrace]) -> None:
    """A turn whose trace arrives after that of the next turn is missing from that turn's row."""
    latest: dict[tuple[str, str], list[Message]] = {}  # by session and RAG version
    for trace, record in sorted(drafts, key=lambda drafted: drafted.trace.started):
        if not (record and trace.session):
            continue
        session = trace.session, record.rag_version
        calls = record.messages
        if all(message.role == "tool" for message in calls):
            earlier = latest.get(session) or _stored_turns(dataset, trace, record)
            kept = within_limits(earlier, calls)
            record.unscored_context = [MessageRecord.of(message) for message in kept]
        latest[session] = _said(record.messages, record.question, record.answer)


def _stored_turns(dataset: Dataset, trace: Trace, record: RowRecord) -> list[Message]:
    earlier = dataset.traces.filter(
        session=trace.session, started__lt=trace.started, row__rag_version=record.rag_version
    )
    last = earlier.select_related("row").order_by("started").last()
    if not (last and last.row):
        return []
    return _said(last.row.messages, last.row.question, last.row.answer)


def _said(messages: list[Message], question: str, answer: str) -> list[Message]:
    """Tool calls are left out, since nothing shows that a later turn's model was sent them."""
    said = [message for message in messages if message.role != "tool"]
    return [*said, Message("user", question), Message("assistant", answer)]
