"""Translates a span of OpenLLMetry. Its calls to models follow the GenAI conventions."""

import json
import re
from typing import Any

from evalapp.production.conventions import genai
from evalapp.production.conventions.translation import (
    Event,
    RawSpan,
    Translation,
    retrieval,
    under,
)
from evalapp.production.conventions.values import functions
from evalapp.production.conventions.values.decoding import decode, printed_dict
from evalapp.production.conventions.values.documents import chunks_in, text_of_document
from evalapp.production.conventions.values.dotted import Attributes
from evalapp.production.spans.span import OTHER_KIND, Content, Convention, Kind

_VECTOR_STORES = ("chroma", "pinecone", "qdrant", "milvus", "marqo", "weaviate", "lancedb")
_SEARCH = re.compile(r"query|search", re.IGNORECASE)
_RESULT_EVENTS = ("db.query.result", "db.search.result")
_MARKS_OF_A_MODEL_CALL = ("llm.request.type", "gen_ai.is_streaming")
_RETRIEVING = ("retrieval", "vector_db_retrieve")


def translate(span: RawSpan) -> Translation | None:
    attributes = span.attributes
    if str(attributes.get("db.system")).lower() in _VECTOR_STORES and _SEARCH.search(span.name):
        return retrieval(Convention.OPENLLMETRY, Content(), _search_results(span))
    if "traceloop.span.kind" in attributes and genai.kind_of(span) != Kind.LLM:
        return _translate_step(span)
    if not any(name.startswith(("traceloop.", *_MARKS_OF_A_MODEL_CALL)) for name in attributes):
        return None
    if attributes.get("llm.request.type") in ("embedding", "rerank"):
        return Translation(Convention.OPENLLMETRY, OTHER_KIND)
    if translation := genai.translate(span):
        translation.convention = Convention.OPENLLMETRY
    return translation


def metadata_in(attributes: Attributes) -> dict[str, Any]:
    return under(attributes, "traceloop.association.properties.")


def _translate_step(span: RawSpan) -> Translation:
    attributes = span.attributes
    given = _entity_value(attributes.get("traceloop.entity.input"), ("inputs", "input_str"))
    returned = _entity_value(attributes.get("traceloop.entity.output"), ("outputs", "output"))
    if attributes.get("gen_ai.operation.name") in _RETRIEVING:
        documents = decode(attributes.get("gen_ai.retrieval.documents")) or returned
        query = attributes.get("gen_ai.retrieval.query.text") or given
        asked = functions.read_question(query)
        return retrieval(Convention.OPENLLMETRY, asked, chunks_in(documents))
    if attributes["traceloop.span.kind"] == "tool":
        name = attributes.get("traceloop.entity.name") or span.name
        content = functions.read_tool(name, given, returned)
        return Translation(Convention.OPENLLMETRY, Kind.TOOL, content)
    return Translation(Convention.OPENLLMETRY, Kind.CHAIN, functions.read_step(given, returned))


def _entity_value(text: Any, langchain_keys: tuple[str, ...]) -> Any:
    """It is always JSON, so a text that cannot be parsed was cut short."""
    try:
        json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None
    value = decode(text, "application/json") if text != "null" else None
    # For LangChain, the value stands beside the settings of the run.
    if isinstance(value, dict) and "kwargs" in value and "args" not in value:
        return next((value[key] for key in langchain_keys if value.get(key) is not None), value)
    return value


def _search_results(span: RawSpan) -> list[str] | None:
    """None if the events do not hold the text of every result."""
    events = [event for event in span.events if event.name in _RESULT_EVENTS]
    if not events:
        return [] if span.attributes.get("db.vector.query.result_count") == 0 else None
    texts = [_text_of_result(event) for event in events]
    if span.is_cut or not all(texts) or _has_only_first_results(span.attributes, len(events)):
        return None
    return texts


def _has_only_first_results(attributes: Attributes, results: int) -> bool:
    """Older instrumentations of Chroma record one result for each query, whatever it found."""
    query = under(attributes, "db.chroma.query.")
    queries = query.get("embeddings_count") or query.get("texts_count")
    return results == queries and query.get("n_results") != 1


def _text_of_result(event: Event) -> str:
    fields = under(event.attributes, f"{event.name}.") or dict(event.attributes)
    for name in ("metadata", "entity"):  # Pinecone and Milvus keep the text in these.
        fields[name] = printed_dict(fields.get(name))
    return text_of_document(fields)
