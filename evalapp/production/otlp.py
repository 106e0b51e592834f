"""Reads OTLP's request to export traces, as protobuf or JSON. No error quotes what it read."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from evalapp.production.limits import MAX_NESTING
from evalapp.production.openinference.attributes import fill_content
from evalapp.production.openinference.dotted import flatten
from evalapp.production.openinference.spans import Span
from labeling.errors import InputError

_DATASET_ATTRIBUTES = ("openinference.project.name", "service.name")
_ID_KEYS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")


@dataclass
class SpanBatch:
    """The spans of a request or a file by dataset name, and counts of rejected spans by message."""

    spans: dict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    rejected: Counter[str] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return sum(map(len, self.spans.values()))

    def add(self, other: "SpanBatch") -> None:
        self.rejected += other.rejected
        for name, spans in other.spans.items():
            self.spans[name] += spans


def from_protobuf(data: bytes) -> ExportTraceServiceRequest:
    try:
        return ExportTraceServiceRequest.FromString(data)
    except DecodeError:
        raise InputError("This is no OTLP request in protobuf, or it is nested too deep.") from None


def from_json(data: bytes) -> ExportTraceServiceRequest:
    try:
        return from_document(json.loads(data))
    except (ValueError, RecursionError):
        raise InputError("This is not JSON, or it is nested too deep.") from None


def from_document(document: Any) -> ExportTraceServiceRequest:
    """Changes the document in place, so the caller cannot use it again."""
    try:
        for resource in _items_under(document, "resourceSpans", "resource_spans"):
            for scope in _items_under(resource, "scopeSpans", "scope_spans"):
                for span in _items_under(scope, "spans"):
                    span.update({key: _as_base64(span[key]) for key in _ID_KEYS if span.get(key)})
                    span.update(links=None, events=None)  # No row needs these.
        request = ExportTraceServiceRequest()
        return json_format.ParseDict(document, request, ignore_unknown_fields=True)
    except (json_format.ParseError, AttributeError, TypeError, ValueError, OverflowError):
        raise InputError("This JSON is no OTLP request, or it is nested too deep.") from None


def _items_under(parent: Any, *keys: str) -> Iterator[Any]:
    for key in keys:
        yield from parent.get(key) or ()


def _as_base64(hex_id: str) -> str:
    """OTLP writes ids in hex, where protobuf's parser expects base64."""
    try:
        return base64.b64encode(bytes.fromhex(hex_id)).decode()
    except ValueError:
        return "AA=="  # This is too short for an id, so `_read_span` will reject only this span.


def count_spans(request: ExportTraceServiceRequest) -> int:
    return sum(len(scope.spans) for group in request.resource_spans for scope in group.scope_spans)


def read_spans(request: ExportTraceServiceRequest) -> SpanBatch:
    """Spans whose resource names no dataset come under the empty name."""
    batch = SpanBatch()
    for group in request.resource_spans:
        resource = _read_attributes(group.resource.attributes)
        names = (str(resource.get(key) or "").strip() for key in _DATASET_ATTRIBUTES)
        dataset_name = next(filter(None, names), "")
        for scope in group.scope_spans:
            for raw in scope.spans:
                try:
                    span = _read_span(raw, resource.get("service.version"))
                except InputError as error:
                    batch.rejected[str(error)] += 1
                else:
                    batch.spans[dataset_name].append(span)
    return batch


def _read_span(raw: trace_pb2.Span, service_version: Any) -> Span:
    trace_id, span_id, parent_id = raw.trace_id, raw.span_id, raw.parent_span_id
    lengths_fit = len(trace_id) == 16 and len(span_id) == 8 and len(parent_id) in (0, 8)
    if not (lengths_fit and any(trace_id) and any(span_id)):
        raise InputError("A trace's id has 16 bytes and a span's 8, in hex in JSON, and not all 0.")
    span = Span(
        trace_id=trace_id.hex(),
        span_id=span_id.hex(),
        parent_id=parent_id.hex() if any(parent_id) else "",
        start=raw.start_time_unix_nano,
        end=raw.end_time_unix_nano,
        failed=raw.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        has_remote_parent=bool(raw.flags & trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK),
        lacks_chunks=raw.dropped_attributes_count > 0,
    )
    return fill_content(span, raw.name, flatten(_read_attributes(raw.attributes)), service_version)


def _read_attributes(pairs: Iterable[KeyValue], depth: int = 0) -> dict[str, Any]:
    return {pair.key: _read_value(pair.value, depth) for pair in pairs}


def _read_value(value: AnyValue, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise InputError(f"An attribute may be nested {MAX_NESTING} deep.")
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_read_value(item, depth + 1) for item in value.array_value.values]
        case "kvlist_value":
            return _read_attributes(value.kvlist_value.values, depth + 1)
        case "string_value" | "bool_value" | "int_value" | "double_value":
            return getattr(value, kind)
    return None
