"""Reads one item of a list of chat messages.

Most tools write `{"role": "user", "content": "When?"}`. Others use other words for the same, as in
`{"from": "human", "value": "When?"}`, or wrap the message in a further object.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from evalapp.chat.calls import Call, first_given, read_call, result_as_text
from labeling.text.storable import Json, text_or_json

Speaker = Literal["user", "assistant", "tool", "system"]

_NAMES_BY_SPEAKER: dict[Speaker, str] = {
    "user": "user human customer humanmessage",
    "assistant": "assistant ai agent bot gpt model aimessage aimessagechunk",
    "tool": "tool function toolmessage",
    "system": "system developer systemmessage",
}
_SPEAKERS = {name: who for who, names in _NAMES_BY_SPEAKER.items() for name in names.split()}
_SPEAKER_KEYS = ("role", "speaker", "from", "author", "sender", "type")
_TEXT_KEYS = ("content", "contents", "blocks", "text", "value", "message", "parts", "refusal")
# DeepEval lists under these keys the calls that led to a turn's text, each with its result.
_FINISHED_CALLS = ("tools_called", "toolsCalled", "mcp_tools_called", "mcpToolsCalled")
_UNSPOKEN_ITEMS = ("reasoning", "item_reference", "mcp_list_tools", "compaction")


@dataclass
class Item:
    """What one item holds, in the order in which it happened."""

    speaker: Speaker
    fields: Json  # all of the item, without its wrappers
    results: list[Call] = field(default_factory=list)  # of calls that an earlier item made
    finished_calls: list[Call] = field(default_factory=list)
    text: str = ""
    calls: list[Call] = field(default_factory=list)  # whose results a later item may bring


def read_item(value: Any) -> Item | None:
    """None unless it is a message, or another item of OpenAI's Responses API."""
    fields = _unwrapped(value)
    speaker = _speaker_of(fields)
    if speaker is None:
        return _read_responses_item(fields)
    if fields.keys().isdisjoint((*_TEXT_KEYS, "tool_calls", "function_call")):
        return None
    content = next(filter(None, map(fields.get, _TEXT_KEYS)), first_given(fields, _TEXT_KEYS))
    parts = _parts_in(content)
    item = Item(speaker, fields)
    item.results = [read_call(part) for part in parts if _is_result(part)]
    if speaker == "tool":
        result = result_as_text(parts if _are_wrapped(content) else content)
        item.results = item.results or [read_call(fields)._replace(result=result)]
        return item
    item.text = text_of(content)
    item.finished_calls = [
        read_call(call) for key in _FINISHED_CALLS for call in _objects_in(fields.get(key))
    ]
    # LangChain lists a call of Anthropic's twice, as a part of the content too.
    listed = _objects_in(fields.get("tool_calls")) or _objects_in([fields.get("function_call")])
    item.calls = [read_call(call) for call in listed or filter(_is_call, parts)]
    return item


def text_of(content: Any) -> str:
    """A part such as a picture or the model's reasoning is left out."""
    if isinstance(content, dict):
        return text_of(first_given(content, _TEXT_KEYS))
    if not isinstance(content, list):
        return text_or_json(content)
    spoken = [part for part in _parts_in(content) if not _is_reasoning(part)]
    texts = (first_given(part, ("text", "refusal")) for part in spoken)
    return "\n".join(text for text in texts if isinstance(text, str))


def _unwrapped(value: Any) -> Json:
    if isinstance(value, list) and len(value) == 2:  # ["user", "Hello"]
        return {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        return {}
    class_path = value.get("id")  # LangChain's ends in the class's name, such as HumanMessage.
    if value.get("type") == "constructor" and isinstance(class_path, list):
        return {"role": class_path[-1] if class_path else None} | _inside(value, "kwargs")
    outside = {key: value[key] for key in _SPEAKER_KEYS if key in value}
    fields = outside | _inside(_inside(value, "message"), "data")
    # Haystack writes `_role` and `_content`.
    return {str(key).lstrip("_"): inner for key, inner in fields.items()}


def _speaker_of(fields: Json) -> Speaker | None:
    for key in _SPEAKER_KEYS:
        # Much that is no message has a `type`, such as {"type": "model", "value": "X200"}.
        if key == "type" and "content" not in fields:
            continue
        name = fields.get(key)
        if isinstance(name, str) and name.lower() in _SPEAKERS:
            return _SPEAKERS[name.lower()]
    return None


def _read_responses_item(fields: Json) -> Item | None:
    kind = fields.get("type")
    if not isinstance(kind, str):
        return None
    if kind in _UNSPOKEN_ITEMS:
        return Item("system", fields)
    if kind.endswith("_call_output") and "output" in fields:
        return Item("tool", fields, results=[read_call(fields)])
    if not kind.endswith("_call") or fields.keys().isdisjoint(("call_id", "id")):
        return None
    call = read_call({"name": kind.removesuffix("_call")} | fields)
    # The provider runs a tool such as its file search itself, so no later item answers that call.
    if "call_id" in fields:
        return Item("assistant", fields, calls=[call])
    return Item("assistant", fields, finished_calls=[call])


def _parts_in(content: Any) -> list[Json]:
    if not isinstance(content, list):
        return []
    return [
        _inside(part, "message_content") if isinstance(part, dict) else {"text": part}
        for part in content
    ]


def _are_wrapped(content: Any) -> bool:
    """OpenInference puts each part of a message under a further key."""
    return any("message_content" in part for part in _objects_in(content))


def _is_call(part: Json) -> bool:
    return part.get("type") == "tool_use" or _has_object(part, "functionCall", "function_call")


def _is_result(part: Json) -> bool:
    is_googles = _has_object(part, "functionResponse", "function_response")
    return part.get("type") == "tool_result" or is_googles


def _is_reasoning(part: Json) -> bool:
    return part.get("type") in ("reasoning", "thinking") or part.get("thought") is True


def _has_object(fields: Json, *keys: str) -> bool:
    return any(isinstance(fields.get(key), dict) for key in keys)


def _objects_in(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _inside(outer: Json, wrapper: str) -> Json:
    inner = outer.get(wrapper)
    return inner if isinstance(inner, dict) else outer
