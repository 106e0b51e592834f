"""Takes from a span's attributes what a row may need. The rest is never stored."""

from typing import Any, cast

from evalapp.production.openinference import chat, payloads
from evalapp.production.openinference.decoding import REDACTED, decoded
from evalapp.production.openinference.dotted import Attributes, flatten, listed, nested
from evalapp.production.openinference.spans import Content, Kind, Span
from evalapp.production.openinference.tags import VERSIONS, tags_in
from labeling.text.storable import make_storable

_KINDS = {*Kind, "EMBEDDING", "PROMPT"}
_TOOL_CALL = "llm.output_messages.0.message.tool_calls."
_DOCUMENTS = {Kind.RETRIEVER: "retrieval.documents", Kind.RERANKER: "reranker.output_documents"}


def fill(span: Span, name: str, attributes: Attributes, service_version: Any = None) -> Span:
    kind = str(attributes.get("openinference.span.kind") or "").upper()
    span.kind = kind if kind in _KINDS else "UNKNOWN" if kind else ""
    metadata = decoded(nested(attributes, "metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    versions = (metadata.get("rag_version"), service_version, *map(metadata.get, VERSIONS))
    content = _texts(span, name, attributes)
    content.setdefault("name", name if kind else "")  # another span's may be a URL or a query
    content["rag_version"] = next((str(one) for one in versions if _is_plain(one)), "")
    content["tags"] = tags_in(metadata, decoded(attributes.get("tag.tags")))
    span.content = cast(Content, make_storable({key: one for key, one in content.items() if one}))
    return span


def _texts(span: Span, name: str, attributes: Attributes) -> Content:
    def payload(side: str) -> Any:
        value, mime_type = attributes.get(f"{side}.value"), attributes.get(f"{side}.mime_type")
        return decoded(value, mime_type)

    match span.kind:
        case Kind.RETRIEVER | Kind.RERANKER:
            chunks = _documents(attributes, _DOCUMENTS[Kind(span.kind)])
            span.lacks_chunks |= None in chunks
            query = attributes.get("reranker.query") or payload("input")
            return Content(
                input=payloads.question_in(query)[0],
                chunks=[chunk for chunk in chunks if chunk],
                candidates=list(filter(None, _documents(attributes, "reranker.input_documents"))),
            )
        case Kind.LLM:
            # Its last message from the user is the whole prompt, with the chunks pasted in.
            sent, written = (
                chat.conversation(listed(nested(attributes, f"llm.{side}_messages")))
                for side in ("input", "output")
            )
            answer = chat.last_answer(written[:1]) or payloads.answer_in(payload("output"))
            calls_tools = any(key.startswith(_TOOL_CALL) for key in attributes)
            answer = "" if calls_tools or answer == REDACTED else answer
            return Content(messages=chat.split_at_question(sent)[1], output=answer)
        case Kind.TOOL:
            returned = payload("output")
            as_message = chat.conversation([returned])
            return Content(
                name=chat.as_text(attributes.get("tool.name") or name),
                input=chat.as_text(payload("input")),
                output=as_message[0]["text"] if as_message else chat.as_text(returned),
            )
        case Kind.CHAIN | Kind.AGENT | "UNKNOWN" | "":
            question, earlier = payloads.question_in(payload("input"))
            answer = payloads.answer_in(payload("output"))
            return Content(input=question, messages=earlier, output=answer)
    return Content()


def _documents(attributes: Attributes, name: str) -> list[str | None]:
    """In the order of their numbers, with None for one whose text did not come."""
    documents = listed(decoded(nested(attributes, name)))
    texts = (flatten(one).get("document.content") for one in documents or ())
    return [one if isinstance(one, str) and one != REDACTED else None for one in texts]


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float) and value != ""
