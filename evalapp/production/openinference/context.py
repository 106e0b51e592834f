"""The earlier turns and the tool calls of a trace, which an annotator sees and no judge does."""

from evalapp.production.openinference.chat import tool_call
from evalapp.production.openinference.spans import Kind, Message, Span
from evalapp.production.openinference.tree import Tree, time_order


def context_of(tree: Tree, turn: Span | None, writer: Span | None) -> list[Message]:
    """Earlier turns, then tool calls.

    Both come from spans of their own if there are any, and else from what the model was sent.
    """
    sent = writer.content.get("messages", []) if writer else []
    earlier = (turn.content.get("messages") or _earlier_turns(tree, turn)) if turn else []
    calls = [_tool_call(span) for span in tree.inside(turn, stop_at=_is_tool) if _is_tool(span)]
    if calls:
        sent_turns = [message for message in sent if message["role"] != "tool"]
        return (earlier or sent_turns) + calls
    earlier = earlier or sent
    sent_calls = [message for message in sent if message["role"] == "tool"]
    return earlier + [call for call in sent_calls if call not in earlier]


def _is_tool(span: Span) -> bool:
    return span.kind == Kind.TOOL


def _tool_call(span: Span) -> Message:
    result = "Failed." if span.failed and not span.output else span.output
    return tool_call(span.content.get("name"), span.input, result)


def _earlier_turns(tree: Tree, turn: Span) -> list[Message]:
    """Where one trace holds a whole conversation, each turn is a sibling span of the same name."""
    messages = []
    for span in tree.spans:
        is_sibling = span.parent_id == turn.parent_id and span.kind == turn.kind
        has_same_name = span.content.get("name") == turn.content.get("name")
        if is_sibling and has_same_name and time_order(span) < time_order(turn):
            messages.append(Message(role="user", text=span.input))
            messages.append(Message(role="assistant", text=span.output))
    return [message for message in messages if message["text"]]
