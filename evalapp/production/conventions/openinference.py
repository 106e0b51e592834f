"""Reads a span of OpenInference. The other conventions are translated into its terms."""

from typing import Any

from evalapp.chat.transcript import last_answer, read_messages, split_at_question
from evalapp.production.conventions.values import payloads
from evalapp.production.conventions.values.decoding import REDACTED, decode
from evalapp.production.conventions.values.dotted import Attributes, as_list, flatten, unflatten
from evalapp.production.spans.span import OTHER_KIND, Content, Kind, Span, as_stored
from labeling.text.messages import Message
from labeling.text.storable import text_or_json

_KINDS = {*Kind, "EMBEDDING", "PROMPT"}
_TOOL_CALL = "llm.output_messages.0.message.tool_calls."
_DOCUMENTS = {Kind.RETRIEVER: "retrieval.documents", Kind.RERANKER: "reranker.output_documents"}


def kind_of(attributes: Attributes) -> str:
    """It is empty if the span is not OpenInference's."""
    kind = str(attributes.get("openinference.span.kind") or "").upper()
    return OTHER_KIND if kind and kind not in _KINDS else kind


def metadata_in(attributes: Attributes) -> dict[str, Any]:
    metadata = decode(unflatten(attributes, "metadata"))
    return metadata if isinstance(metadata, dict) else {}


def read_texts(span: Span, name: str, attributes: Attributes) -> Content:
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
