"""Translates a span of Langfuse's SDK, which calls it an observation."""

import json
from typing import Any

from evalapp.production.conventions import genai
from evalapp.production.conventions.translation import RawSpan, Translation, retrieval, under
from evalapp.production.conventions.values import functions
from evalapp.production.conventions.values.decoding import decode
from evalapp.production.conventions.values.documents import chunks_in
from evalapp.production.conventions.values.dotted import Attributes
from evalapp.production.conventions.values.messages import reply_items, sent_items
from evalapp.production.conventions.values.tags import VERSION_KEYS
from evalapp.production.spans.span import OTHER_KIND, Content, Convention, Kind

_KINDS = {
    "span": Kind.CHAIN,
    "chain": Kind.CHAIN,
    "agent": Kind.AGENT,
    "retriever": Kind.RETRIEVER,
    "generation": Kind.LLM,
    "tool": Kind.TOOL,
    "guardrail": Kind.GUARDRAIL,
    "evaluator": Kind.EVALUATOR,
}
_ROOT_MARKS = ("langfuse.internal.is_app_root", "langfuse.internal.as_root")
_FAILED_MASK = "<fully masked due to failed mask function>"
_OWN_METADATA = ("is_langchain_root", "langfuse_")


def translate(span: RawSpan) -> Translation | None:
    attributes = span.attributes
    if "langfuse.observation.type" not in attributes:
        return None
    kind = _KINDS.get(str(attributes["langfuse.observation.type"]), OTHER_KIND)
    given = _value(attributes.get("langfuse.observation.input"))
    returned = _value(attributes.get("langfuse.observation.output"))
    match kind:
        case Kind.RETRIEVER:
            asked = functions.read_question(given)
            return retrieval(Convention.LANGFUSE, asked, chunks_in(returned))
        case Kind.LLM:
            own = Content(sent=sent_items(_sent(given)), replies=reply_items(_replies(returned)))
            content = genai.joined_chat(own, [genai.chat_of(span)])
        case Kind.TOOL:
            content = functions.read_tool(span.name, given, returned)
        case Kind.CHAIN | Kind.AGENT:
            content = functions.read_step(
                _value(attributes.get("langfuse.trace.input")) or given,
                _value(attributes.get("langfuse.trace.output")) or returned,
            )
        case _:
            content = Content()
    return Translation(Convention.LANGFUSE, kind, content)


def is_root(attributes: Attributes) -> bool:
    """The SDK does not export a parent such as a web request's span, and marks its child."""
    return any(attributes.get(mark) is True for mark in _ROOT_MARKS)


def metadata_in(attributes: Attributes) -> dict[str, Any]:
    written = under(attributes, "langfuse.trace.metadata.")
    # The metadata of a tool or a model holds its settings, which say nothing of the question.
    if attributes.get("langfuse.observation.type") in ("span", "chain", "agent"):
        written = under(attributes, "langfuse.observation.metadata.") | written
    metadata = {
        name: _metadata_value(name, value)
        for name, value in written.items()
        if not name.startswith(_OWN_METADATA)
    }
    versions = {name: attributes.get(f"langfuse.{name}") for name in ("version", "release")}
    return metadata | {name: version for name, version in versions.items() if version}


def _metadata_value(name: str, value: Any) -> Any:
    """Version 5 of the SDK writes each value as JSON. Earlier versions write a text as it is."""
    try:
        parsed = json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return value
    return value if name in VERSION_KEYS and isinstance(parsed, float) else parsed


def _value(written: Any) -> Any:
    """The SDK writes a text as it is, and anything else as JSON, which may have been cut short."""
    if written == _FAILED_MASK:
        return None
    is_json = isinstance(written, str) and written.startswith(('{"', "[{", '["'))
    return decode(written, "application/json" if is_json else None)


def _sent(given: Any) -> Any:
    if isinstance(given, dict):
        if isinstance(given.get("kwargs"), dict):
            given = given["kwargs"]
        given = given.get("messages") or given.get("input") or given.get("prompt")
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    messages = given if isinstance(given, list) else []
    return [message for message in messages if not _describes_a_tool(message)]


def _describes_a_tool(message: Any) -> bool:
    """The handler for LangChain lists the tools on offer as if they were messages of tools."""
    if not (isinstance(message, dict) and message.get("role") == "tool"):
        return False
    return message.keys() == {"role", "content"} and isinstance(message["content"], dict)


def _replies(returned: Any) -> Any:
    if isinstance(returned, str):
        return [{"content": returned}]
    if isinstance(returned, dict):
        return [returned]
    if not isinstance(returned, list):
        return []
    items = [item for item in returned if isinstance(item, dict)]
    # OpenAI's Responses API gives a list in which reasoning and calls come before the message.
    return items[-1:] if any("type" in item for item in items) else items
