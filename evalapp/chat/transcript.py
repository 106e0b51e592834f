"""Joins the items of a chat into messages, in which each call of a tool stands with its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evalapp.chat.calls import Call
from evalapp.chat.items import Item, read_item
from labeling.text.messages import MAX_MESSAGES, Message
from labeling.text.storable import MAX_NAME, Json

# Every row holds its own copy of the turns before it, so a long conversation needs this limit.
MAX_EARLIER_TEXT = 100_000  # characters


@dataclass
class Line:
    message: Message
    number: int  # of its item in the list, from 1
    fields: Json  # all of that item
    call_id: str = ""
    awaits_result: bool = False


def read_lines(items: Iterable[Item]) -> list[Line]:
    """The system prompt and messages without text are left out."""
    lines: list[Line] = []
    waiting: list[Line] = []  # the calls of this turn that have no result yet
    for number, item in enumerate(items, 1):
        for result in item.results:
            line = _take_call(waiting, result)
            if line is None:
                lines.append(Line(_as_message(result), number, item.fields))
            else:
                line.message = line.message._replace(text=result.result or "")
                line.awaits_result = False
        lines += [Line(_as_message(call), number, item.fields) for call in item.finished_calls]
        if item.speaker != "system" and item.text.strip():
            lines.append(Line(Message(item.speaker, item.text), number, item.fields))
            if item.speaker == "user":
                waiting.clear()
        for call in item.calls:
            line = Line(_as_message(call), number, item.fields, call.id, call.result is None)
            lines.append(line)
            if line.awaits_result:
                waiting.append(line)
    return lines


def read_messages(value: Any) -> list[Message]:
    """Passes over whatever is no message. There are none if the value is not a list."""
    items = filter(None, map(read_item, value)) if isinstance(value, list) else ()
    return [line.message for line in read_lines(items)]


def split_at_question(chat: Sequence[Message]) -> tuple[str, list[Message]]:
    """The user's last message, and the messages before it together with the tool calls after it."""
    user_places = [place for place, message in enumerate(chat) if message.role == "user"]
    if not user_places:
        return "", []
    last = user_places[-1]
    later_calls = [message for message in chat[last:] if message.role == "tool"]
    return chat[last].text, [*chat[:last], *later_calls]


def last_answer(chat: Sequence[Message]) -> str:
    return chat[-1].text if chat and chat[-1].role == "assistant" else ""


def within_limits(earlier_turns: Sequence[Message], calls: Sequence[Message]) -> list[Message]:
    """The calls that led to an answer, after as many of the latest turns as a row may hold."""
    calls = calls[-MAX_MESSAGES:]
    first, size = len(earlier_turns), 0
    while first and len(earlier_turns) - first + len(calls) < MAX_MESSAGES:
        message = earlier_turns[first - 1]
        size += len(message.text) + len(message.arguments)
        # The message just before the question is kept, however long it is.
        if size > MAX_EARLIER_TEXT and first < len(earlier_turns):
            break
        first -= 1
    return [*earlier_turns[first:], *calls]


def _as_message(call: Call) -> Message:
    return Message("tool", call.result or "", call.name[:MAX_NAME], call.arguments or "")


def _take_call(waiting: list[Line], result: Call) -> Line | None:
    """The call with the result's id. Calls without ids, as Ragas has them, are answered in turn."""
    for place, line in enumerate(waiting):
        if result.id and line.call_id:
            is_answered = result.id == line.call_id
        else:
            is_answered = result.name in ("", line.message.name)
        if is_answered:
            return waiting.pop(place)
    return None
