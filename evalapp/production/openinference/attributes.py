"""Takes from a span's attributes what a row may need. The rest is never stored."""

from typing import Any, cast

from evalapp.chat.transcript import last_answer, read_messages, split_at_question
from evalapp.production.openinference import payloads
from evalapp.production.openinference.decoding import REDACTED, decode
from evalapp.production.openinference.dotted import Attributes, as_list, flatten, unflatten
from evalapp.production.openinference.spans import Content, Kind, Span, as_stored
from evalapp.production.openinference.tags import VERSION_KEYS, tags_in
from labeling.text.messages import Message
from labeling.text.storable import digest, make_storable, text_or_json

_KINDS = {*Kind, "EMBEDDING", "PROMPT"}
_TOOL_CALL = "llm.output_messages.0.message.tool_calls."
_DOCUMENTS = {Kind.RETRIEVER: "retrieval.documents", Kind.RERANKER: "reranker.output_documents"}


def fill_content(
    span: Span, name: str, attributes: Attributes, service_version: Any = None
) -> Span:
    """Sets the span's kind and content from its attributes, and returns the span."""
    kind = str(attributes.get("openinference.span.kind") or "").upper()
    span.kind = "UNKNOWN" if kind and kind not in _KINDS else kind
    metadata = decode(unflatten(attributes, "metadata"))
    if not isinstance(metadata, dict):
        metadata = {}
    content = _read_texts(span, name, attributes)
    # The name of a span that is not OpenInference's may be a URL or a query, so it is dropped.
    content.setdefault("name", name if kind else "")
    content["rag_version"] = _rag_version(metadata, service_version)
    content["tags"] = tags_in(metadata, decode(attributes.get("tag.tags")))
    if kind and (session := attributes.get("session.id")):
        content["session"] = _letters_only(digest(str(session))[:16])
    filled = {key: value for key, value in content.items() if value}
    span.content = cast(Content, make_storable(filled))
    return span


def _letters_only(hexadecimal: str) -> str:
    """Masking could take a run of digits for a phone number."""
    return hexadecimal.translate(str.maketrans("0123456789", "ghijklmnop"))


def _rag_version(metadata: dict[str, Any], service_version: Any) -> str:
    for version in (metadata.get("rag_version"), service_version, *map(metadata.get, VERSION_KEYS)):
        if isinstance(version, str | int | float) and version != "":
            return str(version)
    return ""


def _read_texts(span: Span, name: str, attributes: Attributes) -> Content:
    match span.kind:
        case Kind.RETRIEVER | Kind.RERANKER:
            chunks = _documents(attributes, _DOCUMENTS[Kind(span.kind)])
            span.lacks_chunks |= None in chunks
            query = attributes.get("reranker.query") or _payload(attributes, "input")
            question, _ = payloads.question_in(query)
            candidates = _documents(attributes, "reranker.input_documents")
            return Content(
                input=question,
                chunks=[chunk for chunk in chunks if chunk],
                candidates=[chunk for chunk in candidates if chunk],
            )
        case Kind.LLM:
            last_asked, other_messages = split_at_question(_messages(attributes, "input"))
            answer = last_answer(_messages(attributes, "output")[:1])
            answer = answer or payloads.answer_in(_payload(attributes, "output"))
            calls_tools = any(key.startswith(_TOOL_CALL) for key in attributes)
            if calls_tools or answer == REDACTED:
                answer = ""
            # Without tools, the user's last message is a prompt with the chunks in it.
            has_tools = any(message.role == "tool" for message in other_messages)
            question = last_asked if has_tools else ""
            return Content(input=question, messages=as_stored(other_messages), output=answer)
        case Kind.TOOL:
            returned = _payload(attributes, "output")
            replies = [reply for reply in read_messages([returned]) if reply.role == "tool"]
            return Content(
                name=text_or_json(attributes.get("tool.name") or name),
                input=text_or_json(_payload(attributes, "input")),
                output=replies[0].text if replies else text_or_json(returned),
            )
        case Kind.CHAIN | Kind.AGENT | "UNKNOWN" | "":
            question, earlier = payloads.question_in(_payload(attributes, "input"))
            answer = payloads.answer_in(_payload(attributes, "output"))
            return Content(input=question, messages=as_stored(earlier), output=answer)
    return Content()


def _payload(attributes: Attributes, side: str) -> Any:
    return decode(attributes.get(f"{side}.value"), attributes.get(f"{side}.mime_type"))


def _messages(attributes: Attributes, side: str) -> list[Message]:
    return read_messages(as_list(unflatten(attributes, f"llm.{side}_messages")))


def _documents(attributes: Attributes, name: str) -> list[str | None]:
    """The documents' texts in order, with None where a text is missing or hidden."""
    documents = as_list(decode(unflatten(attributes, name)))
    texts = (flatten(document).get("document.content") for document in documents or ())
    return [text if isinstance(text, str) and text != REDACTED else None for text in texts]
