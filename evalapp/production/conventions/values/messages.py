"""Reads the messages of a call to a model, in the shapes of the GenAI conventions.

They become `ChatItem`s, which keep the ids of tool calls, because a call and its result may come
in different logs.
"""

from collections.abc import Sequence
from typing import Any

from evalapp.chat.calls import first_given, read_call, result_as_text
from evalapp.chat.items import Item, read_item
from evalapp.chat.transcript import last_answer, read_messages, split_at_question
from evalapp.production.conventions.values.decoding import decode
from evalapp.production.spans.span import ChatCall, ChatItem, Content, as_stored
from labeling.text.storable import Json, text_or_json

_ASKS_FOR_A_TOOL = ("tool_call", "tool_calls", "tool_use", "function_call")


def sent_items(messages: Any) -> list[ChatItem]:
    """The system prompt is left out."""
    if not isinstance(messages, list):
        return []
    return [item for message in messages for item in _items_of(message)]


def reply_items(choices: Any) -> list[ChatItem]:
    """The first of the model's replies. One that asks for a tool is no answer, so it is empty."""
    if not (isinstance(choices, list) and choices and isinstance(choices[0], dict)):
        return []
    items = _items_of(choices[0] | {"role": "assistant"})
    calls_tools = any(item.get("tool_calls") for item in items)
    if calls_tools or choices[0].get("finish_reason") in _ASKS_FOR_A_TOOL:
        return [ChatItem(role="assistant", content="")]
    return items[-1:]


def model_content(sent: Sequence[ChatItem], replies: Sequence[ChatItem]) -> Content:
    prompt, other_messages = split_at_question(read_messages(list(sent)))
    # Without tools, the user's last message is a prompt with the chunks in it.
    has_tools = any(message.role == "tool" for message in other_messages)
    return Content(
        input=prompt if has_tools else "",
        prompt=prompt,
        messages=as_stored(other_messages),
        output=last_answer(read_messages(list(replies[:1]))),
    )


def _items_of(message: Any) -> list[ChatItem]:
    if isinstance(message, dict) and isinstance(message.get("parts"), list):
        message = _with_known_parts(message)
    item = read_item(message)
    if item is None or item.speaker == "system":
        return []
    items = [
        ChatItem(role="tool", content=result.result or "", tool_call_id=result.id, name=result.name)
        for result in item.results
    ]
    if item.speaker != "tool" and (item.text or item.calls):
        items.append(ChatItem(role=item.speaker, content=item.text, tool_calls=_calls_of(item)))
    return items


def _calls_of(item: Item) -> list[ChatCall]:
    return [
        ChatCall(id=call.id, name=call.name, arguments=call.arguments or "") for call in item.calls
    ]


def _with_known_parts(message: Json) -> Json:
    """Rewrites the conventions' `parts` as the parts that `read_item` knows."""
    parts = [_known_part(part) for part in message["parts"] if isinstance(part, dict)]
    return {"role": message.get("role"), "content": parts}


def _known_part(part: Json) -> Json:
    match part.get("type"):
        case "text" | "refusal":
            return {"type": "text", "text": first_given(part, ("content", "text"))}
        case "tool_call":
            return part | {"type": "tool_use"}
        case "tool_call_response":
            return {"type": "tool_result", "id": part.get("id"), "result": read_call(part).result}
        case None:
            return part
    return {}


def tool_result(returned: Any) -> str:
    """LangChain wraps a tool's result in a message."""
    replies = [reply for reply in read_messages([returned]) if reply.role == "tool"]
    return replies[0].text if replies else result_as_text(returned)


def parts_if_json(content: Any) -> Any:
    """An attribute holds a message of several parts as JSON. Other JSON is the message's text."""
    parts = decode(content)
    if isinstance(parts, list) and parts and all(map(_is_part, parts)):
        return parts
    return text_or_json(content)


def _is_part(value: Any) -> bool:
    marks = ("type", "text", "toolUse", "toolResult")
    return isinstance(value, dict) and not value.keys().isdisjoint(marks)
