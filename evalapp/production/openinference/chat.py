"""Reads chat messages as OpenAI, LangChain, LlamaIndex, Haystack and OpenInference write them."""

from typing import Any, Literal

from evalapp.production.openinference.spans import Message
from labeling.text.storable import text_or_json

_ROLES: dict[str, Literal["user", "assistant", "tool"]] = {
    **dict.fromkeys(("user", "human", "humanmessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "aimessage", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolmessage"), "tool"),
}
_TEXT_KEYS = ("content", "contents", "blocks", "parts", "text")


def read_messages(value: Any) -> list[Message]:
    """The messages, without the system prompt. There are none if the value is not a list."""
    if not isinstance(value, list):
        return []
    messages: list[Message] = []
    calls: dict[str, dict[str, Any]] = {}  # by the id with which a tool's reply refers to them
    for fields in map(_message_fields, value):
        for call in _dicts_in(fields.get("tool_calls")):
            call = _unwrap(call, "tool_call")
            calls[str(call.get("id"))] = _unwrap(call, "function")
        role = _ROLES.get(str(fields.get("role") or fields.get("type")).lower())
        text = _text(fields)
        if role == "tool":
            call = calls.get(str(fields.get("tool_call_id")), {})
            name = call.get("name") or fields.get("name")
            arguments = call.get("arguments") or call.get("args")
            messages.append(tool_call(name, arguments, text))
        elif role and text.strip():
            messages.append(Message(role=role, text=text))
    return messages


def tool_call(name: Any, arguments: Any, result: Any) -> Message:
    return Message(
        role="tool",
        name=text_or_json(name),
        arguments=text_or_json(arguments),
        text=text_or_json(result),
    )


def split_at_question(chat: list[Message]) -> tuple[str, list[Message]]:
    """The user's last message, and the messages before it together with the tool calls after it."""
    user_places = [place for place, message in enumerate(chat) if message["role"] == "user"]
    if not user_places:
        return "", []
    last = user_places[-1]
    later_calls = [message for message in chat[last:] if message["role"] == "tool"]
    return chat[last]["text"], chat[:last] + later_calls


def last_answer(chat: list[Message]) -> str:
    return chat[-1]["text"] if chat and chat[-1]["role"] == "assistant" else ""


def _message_fields(message: Any) -> dict[str, Any]:
    """The message as one flat dict, whichever way its framework has wrapped it."""
    if isinstance(message, list) and len(message) == 2:  # ["user", "Hello"]
        return {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        return {}
    class_path = message.get("id")  # LangChain's ends in the class's name, such as HumanMessage.
    if message.get("type") == "constructor" and isinstance(class_path, list):
        return {"role": class_path[-1] if class_path else None} | _unwrap(message, "kwargs")
    fields = {"type": message.get("type")} | _unwrap(_unwrap(message, "message"), "data")
    # Haystack writes `_role` and `_content`.
    return {key.lstrip("_"): value for key, value in fields.items()}


def _text(message: dict[str, Any]) -> str:
    content = next(filter(None, map(message.get, _TEXT_KEYS)), "")
    if not isinstance(content, list):
        return text_or_json(content)
    texts = []
    for part in content:
        fields = _unwrap(part, "message_content") if isinstance(part, dict) else {"text": part}
        is_reasoning = fields.get("type") in ("reasoning", "thinking")
        if isinstance(fields.get("text"), str) and not is_reasoning:
            texts.append(fields["text"])
    return "\n".join(texts)


def _dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _unwrap(outer: dict[str, Any], wrapper: str) -> dict[str, Any]:
    inner = outer.get(wrapper)
    return inner if isinstance(inner, dict) else outer
