"""The earlier turns and the tool calls of a trace."""

from evalapp.production.openinference.spans import Kind, Span
from evalapp.production.openinference.tree import Tree, time_order
from labeling.text.messages import Message, split_off_calls


def context_of(tree: Tree, turn: Span | None, writer: Span | None) -> list[Message]:
    """Earlier turns, then tool calls.

    Both come from spans of their own if there are any, and else from what the model was sent.
    """
    sent_turns, sent_calls = split_off_calls(writer.messages if writer else [])
    own_turns, own_calls = split_off_calls(turn.messages if turn else [])
    # The answer may rest on a tool's result from an earlier turn, if the model was sent that.
    if any(message.role == "tool" for message in sent_turns):
        earlier = sent_turns
    else:
        earlier = own_turns or _earlier_turns(tree, turn) or sent_turns
    calls = [_tool_call(span) for span in tool_spans(tree, turn)]
    return earlier + (calls or sent_calls or own_calls)


def tool_spans(tree: Tree, turn: Span | None) -> list[Span]:
    return [span for span in tree.inside(turn, stop_at=_is_tool) if _is_tool(span)]


def _is_tool(span: Span) -> bool:
    return span.kind == Kind.TOOL


def _tool_call(span: Span) -> Message:
    result = "Failed." if span.failed and not span.output else span.output
    return Message("tool", result, span.content.get("name", ""), span.input)


def _earlier_turns(tree: Tree, turn: Span | None) -> list[Message]:
    """Where one trace holds a whole conversation, each turn is a sibling span of the same name."""
    if turn is None:
        return []
    messages = []
    for span in tree.spans:
        is_sibling = span.parent_id == turn.parent_id and span.kind == turn.kind
        has_same_name = span.content.get("name") == turn.content.get("name")
        if is_sibling and has_same_name and time_order(span) < time_order(turn):
            messages += [Message("user", span.input), Message("assistant", span.output)]
    return [message for message in messages if message.text]
