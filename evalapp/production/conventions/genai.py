"""Translates a span of OpenTelemetry's GenAI conventions, in their present and earlier forms."""

from typing import Any

from evalapp.production.conventions.translation import (
    Event,
    RawSpan,
    Translation,
    retrieval,
    under,
)
from evalapp.production.conventions.values import functions
from evalapp.production.conventions.values.decoding import decode
from evalapp.production.conventions.values.documents import are_langchain_documents, chunks_in
from evalapp.production.conventions.values.dotted import Attributes, as_list, unflatten
from evalapp.production.conventions.values.messages import (
    model_content,
    parts_if_json,
    reply_items,
    sent_items,
)
from evalapp.production.spans.span import OTHER_KIND, Content, Convention, Kind
from labeling.text.storable import text_or_json

_KINDS = {
    "chat": Kind.LLM,
    "text_completion": Kind.LLM,
    "generate_content": Kind.LLM,
    "retrieval": Kind.RETRIEVER,
    "execute_tool": Kind.TOOL,
    "invoke_agent": Kind.AGENT,
    "invoke_workflow": Kind.CHAIN,
}
_ROLES_BY_EVENT = {f"gen_ai.{role}.message": role for role in ("user", "assistant", "tool")}
_JSON = "application/json"


def translate(span: RawSpan) -> Translation | None:
    attributes = span.attributes
    if not any(name.startswith("gen_ai.") for name in attributes):
        return None
    kind = kind_of(span)
    match kind:
        case Kind.RETRIEVER:
            query = text_or_json(attributes.get("gen_ai.retrieval.query.text"))
            chunks = chunks_in(decode(attributes.get("gen_ai.retrieval.documents"), _JSON))
            return retrieval(Convention.GENAI, Content(input=query), chunks)
        case Kind.TOOL:
            content = functions.read_tool(
                attributes.get("gen_ai.tool.name") or span.name,
                decode(attributes.get("gen_ai.tool.call.arguments")),
                decode(attributes.get("gen_ai.tool.call.result")),
            )
        case Kind.LLM:
            content = chat_of(span) | Content(chunks=_documents_in_prompt(attributes))
        case Kind.AGENT | Kind.CHAIN:
            content = chat_of(span)
        case _:
            content = Content()
    is_bedrocks = kind == Kind.LLM and "aws.bedrock.knowledge_base.id" in attributes
    return Translation(Convention.BEDROCK if is_bedrocks else Convention.GENAI, kind, content)


def kind_of(span: RawSpan) -> str:
    operation = span.attributes.get("gen_ai.operation.name")
    if operation is not None:
        return _KINDS.get(str(operation), OTHER_KIND)
    # The earliest conventions name no operation.
    is_model = any(chat_of(span).values()) or "gen_ai.request.model" in span.attributes
    return Kind.LLM if is_model else OTHER_KIND


def chat_of(span: RawSpan) -> Content:
    """The messages in the span's attributes, or else those in its events."""
    in_attributes = _chat_in(span.attributes)
    in_events = [] if span.is_cut else [read_event(event) for event in span.events]
    return joined_chat(in_attributes, in_events)


def joined_chat(own: Content, events: list[Content]) -> Content:
    """Events fill in only the side of the chat that the span itself lacks."""
    sent = [item for event in events for item in event.get("sent", [])]
    replies = [item for event in events for item in event.get("replies", [])]
    return Content(sent=own.get("sent") or sent, replies=own.get("replies") or replies)


def read_event(event: Event) -> Content:
    """The messages of a span's event or of a log record. Most events have none."""
    if not event.name.startswith("gen_ai."):
        return Content()
    body = decode(event.body or event.attributes.get("gen_ai.event.content"))
    fields = body if isinstance(body, dict) else dict(event.attributes)
    if role := _ROLES_BY_EVENT.get(event.name):
        return Content(sent=sent_items([_as_message(fields) | {"role": role}]))
    if event.name == "gen_ai.choice" and not fields.get("index"):
        message = fields.get("message")
        message = message if isinstance(message, dict) else {"content": message}
        return Content(replies=reply_items([_as_message(message) | _ending_of(fields)]))
    return _chat_in(fields)


def _as_message(fields: dict[str, Any]) -> dict[str, Any]:
    content = fields.get("content")
    return {
        "content": parts_if_json(content) if isinstance(content, str) else content,
        "tool_calls": decode(fields.get("tool_calls")),
        "id": fields.get("id"),
    }


def _ending_of(choice: dict[str, Any]) -> dict[str, Any]:
    reason = "tool_call" if choice.get("tool_calls") else choice.get("finish_reason")
    return {"finish_reason": reason}


def _chat_in(attributes: Attributes) -> Content:
    sent = _messages(attributes, "gen_ai.input.messages", "gen_ai.prompt", "user")
    replies = _messages(attributes, "gen_ai.output.messages", "gen_ai.completion", "assistant")
    return Content(sent=sent_items(sent), replies=reply_items(replies))


def _messages(attributes: Attributes, name: str, earlier_name: str, role: str) -> Any:
    if name in attributes:
        return decode(attributes[name], _JSON)
    if earlier_name in attributes:
        value = decode(attributes[earlier_name])
        return [{"role": role, "content": value}] if isinstance(value, str) else value
    numbered = {
        f"message.{rest}": value
        for rest, value in under(attributes, f"{earlier_name}.").items()
        if rest.partition(".")[0].isdecimal()
    }
    messages = as_list(unflatten(numbered, "message")) or []
    # If the SDK dropped some of the attributes, it is not known which message came last.
    if not all(isinstance(message, dict) for message in messages):
        return []
    for message in messages:
        if "user" in message:  # This is the prompt of a plain completion.
            message.update(role="user", content=message["user"])
        message["content"] = parts_if_json(message.get("content"))
    return messages


def _documents_in_prompt(attributes: Attributes) -> list[str]:
    """LangChain's instrumentation records the variables that were put into the prompt."""
    variables = map(decode, under(attributes, "gen_ai.prompt.variable.").values())
    lists = [value for value in variables if value and are_langchain_documents(value)]
    return (chunks_in(lists[0]) or []) if len(lists) == 1 else []


def with_chat_read(kind: str, content: Content) -> Content:
    """Replaces the span's messages by the question, the earlier turns and the answer in them."""
    if not (content.get("sent") or content.get("replies")):
        return content
    read = model_content(content.get("sent", []), content.get("replies", []))
    if kind != Kind.LLM:  # An agent or a workflow is given the question itself.
        read["input"] = read.pop("prompt")
    return content | read
