"""A row's conversation and tool calls, as plain data in the shapes that the frameworks read."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from labeling.text.messages import Message, ToolCall
from labeling.text.storable import Json

_UNNAMED_TOOL = "tool"


def ragas_messages(
    earlier_turns: Iterable[Message], question: str, calls: Sequence[ToolCall], answer: str
) -> list[Json]:
    """The `user_input` of a MultiTurnSample, which ends with the answer."""
    messages = []
    for turn in earlier_turns:
        if turn.role == "tool":
            messages += _call_and_result(ToolCall(turn.name, turn.named_arguments, turn.text))
        else:
            speaker = "human" if turn.role == "user" else "ai"
            messages.append({"type": speaker, "content": turn.text})
    messages.append({"type": "human", "content": question})
    for call in calls:
        messages += _call_and_result(call)
    return [*messages, {"type": "ai", "content": answer}]


def ragas_call(call: ToolCall) -> Json:
    return {"name": call.name or _UNNAMED_TOOL, "args": call.arguments or {}}


def deepeval_call(call: ToolCall) -> Json:
    shaped: Json = {"name": call.name or _UNNAMED_TOOL}
    if call.arguments is not None:
        shaped["input_parameters"] = call.arguments
    if call.result:
        shaped["output"] = call.result
    return shaped


def conversation_lines(
    earlier_turns: Iterable[Message], calls: Iterable[ToolCall]
) -> dict[str, list[str]]:
    """For GEval. The results of tools are left out, since it reads those among the sources."""
    return {
        "earlier_turns": [
            f"{turn.role}: {turn.call if turn.role == 'tool' else turn.text}"
            for turn in earlier_turns
        ],
        "tool_calls": [call.printed for call in calls],
    }


def for_comparing(calls: Iterable[ToolCall] | None) -> list[ToolCall]:
    """The calls without their results, and with the keys of their arguments in one order.

    DeepEval's reason would name a call as missing if it had a result and the expected one had none.
    Ragas compares an argument by its printed form, and PostgreSQL reorders the keys that it stores.
    """
    return [ToolCall(call.name, _with_sorted_keys(call.arguments or {})) for call in calls or ()]


def _with_sorted_keys(arguments: Json) -> Any:
    return json.loads(json.dumps(arguments, sort_keys=True))


def _call_and_result(call: ToolCall) -> list[Json]:
    return [
        {"type": "ai", "content": "", "tool_calls": [ragas_call(call)]},
        {"type": "tool", "content": call.result},
    ]
