"""Reads a question or an answer that a file gives as chat messages."""

from typing import Any

from evalapp.chat.items import Item, read_item, text_of
from evalapp.chat.transcript import (
    MAX_EARLIER_TEXT,
    read_lines,
    split_at_question,
    within_limits,
)
from evalapp.files.formats.entries import Warn
from evalapp.files.formats.literals import parse_printed
from labeling.errors import InputError
from labeling.text.messages import MAX_MESSAGES, Message, split_off_calls

TURNS_LEFT_OUT = (
    f"The earliest turns were left out, since a row keeps {MAX_MESSAGES} messages and "
    f"{MAX_EARLIER_TEXT:,} characters of them"
)
# A text that prints one object is a message only if the object has one of these keys. Otherwise it
# is data that the user pasted or the model wrote, such as `{"from": "bot", "text": "…"}`.
_KEYS_ONLY_IN_MESSAGES = {"content", "parts", "messages", "turns", "data"}


def turns_in(value: Any) -> list[Item]:
    """Empty unless the value is a chat message, a list of them, or a text that prints either."""
    if isinstance(value, str):
        value = parse_printed(value) if value.startswith(("[", "{", '"[')) else None
        if isinstance(value, dict) and _KEYS_ONLY_IN_MESSAGES.isdisjoint(value):
            return []
    if isinstance(value, dict):
        value = value.get("messages") or value.get("turns") or [value]
    if not isinstance(value, list):
        return []
    items = []
    for item in map(read_item, value):
        if item is None:
            return []
        items.append(item)
    return items


def messages_in(value: Any) -> list[Message]:
    return [line.message for line in read_lines(turns_in(value))]


def question_in(turns: list[Item], warn: Warn) -> tuple[str, list[Message]]:
    """What the user said last, and the earlier turns and the tool calls that the row keeps."""
    question, context = split_at_question([line.message for line in read_lines(turns)])
    if not question:
        raise InputError("the question is a list of messages, but none of them is the user's")
    return question, kept_of(context, warn)


def kept_of(context: list[Message], warn: Warn) -> list[Message]:
    kept = within_limits(*split_off_calls(context))
    if len(kept) < len(context):
        warn(TURNS_LEFT_OUT)
    return kept


def calls_before_reply(value: Any) -> list[Message]:
    """The tool calls in an answer that is messages, as OpenAI's Responses API gives it."""
    messages = messages_in(value)
    user_places = [place for place, message in enumerate(messages) if message.role == "user"]
    return [call for call in messages[max(user_places, default=0) :] if call.role == "tool"]


def reply_in(value: Any) -> Any:
    """The assistant's last text, if the value is messages. Any other value is returned as it is."""
    if turns := turns_in(value):
        replies = [turn.text for turn in turns if turn.speaker == "assistant"]
        return next(filter(None, reversed(replies)), "") if replies else value
    # The content of a message may also come alone, with no role: `[{"type": "text", "text": "…"}]`.
    is_printed = isinstance(value, str) and value.startswith("[{")
    parts = parse_printed(value) if is_printed else value
    if not (isinstance(parts, list) and len(parts) == 1 and isinstance(parts[0], dict)):
        return value
    if is_printed and not parts[0].keys() <= {"text", "content", "type"}:
        return value  # With other keys too, the text may be JSON that the model was asked for.
    is_empty_text = parts[0].get("text") == ""
    return text_of(parts[0]) or ("" if is_empty_text else value)
