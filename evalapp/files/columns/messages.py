"""Reads a question or an answer that is given as chat messages.

Most tools write `[{"role": "user", "content": "When?"}]`. Others use other words for the same, as
in `[{"from": "human", "value": "When?"}]`.
"""

from typing import Any, NamedTuple

from evalapp.files.columns.names import field_named
from evalapp.files.formats.entries import Warn
from evalapp.files.formats.literals import parse_printed
from labeling.datasets.rows import MAX_MESSAGES
from labeling.errors import InputError

_SPEAKERS = {
    "user": ("user", "human", "customer"),
    "assistant": ("assistant", "ai", "agent", "bot", "gpt", "model"),
    "tool": ("tool", "function"),
    "system": ("system", "developer"),
}
_ROLE_BY_SPEAKER = {speaker: role for role, speakers in _SPEAKERS.items() for speaker in speakers}
_ROLE_KEYS = ("role", "speaker", "from", "author", "sender", "type")
_TEXT_KEYS = ("content", "text", "value", "message", "parts")
# A text that prints one object is a message only if the object has one of these keys. Otherwise it
# is data that the user pasted or the model wrote, such as `{"from": "bot", "text": "…"}`.
_KEYS_ONLY_IN_MESSAGES = {"content", "parts", "messages", "turns", "data"}


class Turn(NamedTuple):
    role: str  # user, assistant, tool or system
    text: str
    chunk_columns: dict[str, Any]  # DeepEval gives each turn its own `retrieval_context`.

    def as_message(self) -> dict[str, str]:
        return {"role": self.role, "text": self.text}


def turns_in(value: Any) -> list[Turn]:
    """Empty unless the value is a chat message, a list of them, or a text that prints either."""
    if isinstance(value, str):
        value = parse_printed(value) if value.startswith(("[", "{", '"[')) else None
        if isinstance(value, dict) and _KEYS_ONLY_IN_MESSAGES.isdisjoint(value):
            return []
    if isinstance(value, dict):
        value = value.get("messages") or value.get("turns") or [value]
    if not isinstance(value, list):
        return []
    turns = [turn for turn in map(_as_turn, value) if turn is not None]
    return turns if len(turns) == len(value) else []


def question_in(turns: list[Turn], warn: Warn) -> tuple[str, list[dict[str, str]]]:
    """What the user said last, and the earlier turns and tool results that people should see."""
    user_indexes = [index for index, turn in enumerate(turns) if turn.role == "user"]
    if not user_indexes:
        raise InputError("the question is a list of messages, but none of them is the user's")
    question_index = user_indexes[-1]
    context = [turn for turn in turns[:question_index] if turn.role != "system" and turn.text]
    context += [turn for turn in turns[question_index:] if turn.role == "tool"]
    if len(context) > MAX_MESSAGES:
        warn(f"Only the last {MAX_MESSAGES} of the earlier turns were kept")
    return turns[question_index].text, [turn.as_message() for turn in context[-MAX_MESSAGES:]]


def reply_in(value: Any) -> Any:
    """The assistant's last text, if the value is messages. Any other value is returned as it is."""
    if turns := turns_in(value):
        replies = [turn.text for turn in turns if turn.role == "assistant"]
        return replies[-1] if replies else value
    # The content of a message may also come alone, with no role: `[{"type": "text", "text": "…"}]`.
    is_printed = isinstance(value, str) and value.startswith("[{")
    parts = parse_printed(value) if is_printed else value
    if not (isinstance(parts, list) and len(parts) == 1 and isinstance(parts[0], dict)):
        return value
    if is_printed and not parts[0].keys() <= {"text", "content", "type"}:
        return value  # With other keys too, the text may be JSON that the model was asked for.
    text = _text_of(parts[0])
    return value if text is None else text


def _as_turn(message: Any) -> Turn | None:
    if not isinstance(message, dict):
        return None
    if isinstance(message.get("data"), dict):  # LangChain writes {"type": "ai", "data": {…}}.
        message = message["data"] | {"type": message.get("type")}
    role = _role_of(message)
    has_content = "tool_calls" in message or any(key in message for key in _TEXT_KEYS)
    if role is None or not has_content:
        return None
    chunk_columns = {
        key: value
        for key, value in message.items()
        if field_named(key) == "contexts" and value is not None
    }
    return Turn(role, _text_of(message) or "", chunk_columns)


def _role_of(message: dict[str, Any]) -> str | None:
    for key in _ROLE_KEYS:
        # Much that is no message has a `type`, such as {"type": "model", "value": "X200"}.
        if key == "type" and "content" not in message:
            continue
        speaker = str(message.get(key)).lower()
        if speaker in _ROLE_BY_SPEAKER:
            return _ROLE_BY_SPEAKER[speaker]
    return None


def _text_of(message: dict[str, Any]) -> str | None:
    content = next((message[key] for key in _TEXT_KEYS if message.get(key) is not None), None)
    if isinstance(content, list):  # A part such as a picture has no `text`, and is left out.
        texts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    if isinstance(content, dict):
        return _text_of(content)
    return None if content is None else str(content)
