"""The earlier turns and the tool calls of a trace, which an annotator sees and no judge does."""

from evalapp.production.openinference.chat import tool_call
from evalapp.production.openinference.spans import Kind, Message, Span
from evalapp.production.openinference.tree import Tree, in_time


def context_of(tree: Tree, turn: Span | None, writer: Span | None) -> list[Message]:
    """Earlier turns, then tool calls. Each is taken from the surest place that has any."""
    sent = writer.content.get("messages", []) if writer else []
    said = (turn and turn.content.get("messages")) or _earlier_turns(tree, turn) or sent
    calls = [
        tool_call(span.content.get("name"), span.input, span.output or "Failed." * span.failed)
        for span in tree.inside(turn, stop_at=lambda span: span.kind == Kind.TOOL)
        if span.kind == Kind.TOOL
    ]
    if calls:
        return [one for one in said if said is not sent or one["role"] != "tool"] + calls
    return said + [one for one in sent if one["role"] == "tool" and one not in said]


def _earlier_turns(tree: Tree, turn: Span | None) -> list[Message]:
    """Where one trace holds a whole conversation."""
    if turn is None:
        return []
    return [
        message
        for span in tree.spans
        if (span.parent_id, span.kind) == (turn.parent_id, turn.kind)
        and span.content.get("name") == turn.content.get("name")
        and in_time(span) < in_time(turn)
        for message in (
            Message(role="user", text=span.input),
            Message(role="assistant", text=span.output),
        )
        if message["text"]
    ]
