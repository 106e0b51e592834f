"""Translates Bedrock's `retrieve_and_generate`, which OpenInference records as one retriever."""

from dataclasses import replace
from typing import Any

from evalapp.production.conventions.translation import RawSpan, Translation
from evalapp.production.conventions.values.decoding import decode
from evalapp.production.conventions.values.dotted import Attributes
from evalapp.production.spans.span import Content, Convention, Kind, Span

_NAME_ENDINGS = (".retrieve_and_generate", ".retrieve_and_generate_stream")


def translate(span: Span, raw: RawSpan) -> Translation | None:
    if not (span.kind == Kind.RETRIEVER and raw.name.endswith(_NAME_ENDINGS)):
        return None
    answer = decode(raw.attributes.get("output.value"), "text/plain")
    content = Content(output=answer if isinstance(answer, str) else "")
    return Translation(Convention.BEDROCK, Kind.CHAIN, content)


def session_in(attributes: Attributes) -> Any:
    """Bedrock makes the id with its first answer, so only the later requests have it."""
    request = decode(attributes.get("llm.invocation_parameters"))
    return request.get("sessionId") if isinstance(request, dict) else None


def with_inner_steps(span: Span) -> list[Span]:
    """The span, with the retrieval and the call to a model that took place inside it."""
    cited = list(dict.fromkeys(span.chunks))  # A chunk is listed each time that it is cited.
    inner = replace(span, parent_id=span.span_id, has_remote_parent=False)
    search = replace(
        inner,
        span_id=f"{span.span_id} search",
        kind=Kind.RETRIEVER,
        end=span.start,
        content=Content(input=span.input, chunks=cited),
        # An answer without citations was still written from chunks, and those are not known.
        lacks_chunks=span.lacks_chunks or not cited,
    )
    reply = Content(output=span.output)
    return [
        span,
        search,
        replace(inner, span_id=f"{span.span_id} model", kind=Kind.LLM, content=reply),
    ]
