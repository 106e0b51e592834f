"""Chat messages, as OpenAI, LangChain, LlamaIndex, Haystack and OpenInference spell them."""

import json
from typing import Any, Literal

from evalapp.production.openinference.spans import Message

_ROLES: dict[str, Literal["user", "assistant", "tool"]] = {
    **dict.fromkeys(("user", "human", "humanmessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "aimessage", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolmessage"), "tool"),
}
_TEXT = ("content", "contents", "blocks", "parts", "text")


def conversation(given: Any) -> list[Message]:
    """Without the system prompt. Empty if this is no list of messages."""
    messages: list[Message] = []
    calls: dict[str, dict[str, Any]] = {}
    for one in map(_fields, given if isinstance(given, list) else ()):
        for call in _objects(one.get("tool_calls")):
            call = _unwrapped(call, "tool_call")
            calls[str(call.get("id"))] = _unwrapped(call, "function")
        role, text = _ROLES.get(str(one.get("role") or one.get("type")).lower()), _text(one)
        if role == "tool":
            call = calls.get(str(one.get("tool_call_id")), {})
            name, arguments = call.get("name") or one.get("name"), call.get("arguments")
            messages.append(tool_call(name, arguments or call.get("args"), text))
        elif role and text.strip():
            messages.append(Message(role=role, text=text))
    return messages


def tool_call(name: Any, arguments: Any, result: Any) -> Message:
    return Message(
        role="tool", name=as_text(name), arguments=as_text(arguments), text=as_text(result)
    )


def split_at_question(chat: list[Message]) -> tuple[str, list[Message]]:
    """What the user said last, and the other messages but for the replies to it."""
    asked = [place for place, message in enumerate(chat) if message["role"] == "user"]
    if not asked:
        return "", []
    calls = [message for message in chat[asked[-1] :] if message["role"] == "tool"]
    return chat[asked[-1]]["text"], chat[: asked[-1]] + calls


def last_answer(chat: list[Message]) -> str:
    return chat[-1]["text"] if chat and chat[-1]["role"] == "assistant" else ""


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _fields(message: Any) -> dict[str, Any]:
    if isinstance(message, list) and len(message) == 2:  # ["user", "Hello"]
        return {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        return {}
    if message.get("type") == "constructor" and isinstance(path := message.get("id"), list):
        return {"role": path and path[-1], **_unwrapped(message, "kwargs")}
    fields = {"type": message.get("type")} | _unwrapped(_unwrapped(message, "message"), "data")
    return {key.lstrip("_"): value for key, value in fields.items()}


def _text(message: dict[str, Any]) -> str:
    content = next(filter(None, map(message.get, _TEXT)), "")
    if not isinstance(content, list):
        return as_text(content)
    parts = (
        _unwrapped(part, "message_content") if isinstance(part, dict) else {"text": part}
        for part in content
    )
    texts = (
        part.get("text") for part in parts if part.get("type") not in ("reasoning", "thinking")
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def _objects(given: Any) -> list[dict[str, Any]]:
    return [one for one in given if isinstance(one, dict)] if isinstance(given, list) else []


def _unwrapped(given: dict[str, Any], wrapper: str) -> dict[str, Any]:
    return inner if isinstance(inner := given.get(wrapper), dict) else given
