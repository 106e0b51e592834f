"""Takes from a span or a log record what a row may need. The rest is never stored."""

from typing import Any, cast

from evalapp.production.conventions import bedrock, genai, langfuse, openinference, openllmetry
from evalapp.production.conventions.translation import RawSpan, Translation
from evalapp.production.conventions.values.decoding import decode
from evalapp.production.conventions.values.tags import VERSION_KEYS, tags_in
from evalapp.production.spans.span import Content, Span
from labeling.text.storable import digest, make_storable

_SESSION_ATTRIBUTES = ("session.id", "langfuse.session.id", "gen_ai.conversation.id")
_SESSION_METADATA = ("session_id", "conversation_id", "thread_id", "chat_id")


def fill_content(span: Span, raw: RawSpan, service_version: Any = None) -> Span:
    """Sets the span's kind and content, and its translation if it has one. Returns the span."""
    attributes = raw.attributes
    span.kind = openinference.kind_of(attributes)
    metadata = openinference.metadata_in(attributes)
    content = openinference.read_texts(span, raw.name, attributes)
    # The name of a span of no known convention may be a URL or a query, so it is dropped.
    content.setdefault("name", raw.name if span.kind else "")
    content["rag_version"] = _rag_version(metadata, service_version)
    content["tags"] = tags_in(metadata, decode(attributes.get("tag.tags")))
    if span.kind:
        content["session"] = _session(attributes.get("session.id"))
    if translation := _translate(span, raw):
        span.convention, span.translated_kind = translation.convention, translation.kind
        span.lacks_chunks |= translation.lacks_chunks
        content["translated"] = _translated_content(translation, raw, service_version)
    span.is_marked_root = langfuse.is_root(attributes)
    span.content = storable(content)
    return span


def storable(content: Content) -> Content:
    return cast(Content, make_storable({key: value for key, value in content.items() if value}))


def _translate(span: Span, raw: RawSpan) -> Translation | None:
    if span.kind:
        return bedrock.translate(span, raw)
    # The first two also write some attributes of the GenAI conventions.
    return langfuse.translate(raw) or openllmetry.translate(raw) or genai.translate(raw)


def _translated_content(translation: Translation, raw: RawSpan, service_version: Any) -> Content:
    attributes = raw.attributes
    metadata = openllmetry.metadata_in(attributes) | langfuse.metadata_in(attributes)
    metadata |= openinference.metadata_in(attributes)
    tag_words = decode(attributes.get("langfuse.trace.tags") or attributes.get("tag.tags"))
    sessions = (
        *map(attributes.get, _SESSION_ATTRIBUTES),
        *map(metadata.get, _SESSION_METADATA),
        bedrock.session_in(attributes),
    )
    shared = Content(
        name=raw.name,
        rag_version=_rag_version(metadata, service_version),
        tags=tags_in(metadata, tag_words),
        session=_session(next(filter(None, sessions), None)),
    )
    return storable(shared | translation.content)


def _session(session_id: Any) -> str:
    return _letters_only(digest(str(session_id))[:16]) if session_id else ""


def _letters_only(hexadecimal: str) -> str:
    """Masking could take a run of digits for a phone number."""
    return hexadecimal.translate(str.maketrans("0123456789", "ghijklmnop"))


def _rag_version(metadata: dict[str, Any], service_version: Any) -> str:
    for version in (metadata.get("rag_version"), service_version, *map(metadata.get, VERSION_KEYS)):
        if isinstance(version, str | int | float) and version != "":
            return str(version)
    return ""
