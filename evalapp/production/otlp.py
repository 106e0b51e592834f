"""Reads OTLP's requests to export traces or logs, as protobuf or JSON.

No error quotes what it read.
"""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1 import trace_pb2

from evalapp.production.conventions.genai import read_event
from evalapp.production.conventions.reading import fill_content, storable
from evalapp.production.conventions.translation import Event, RawSpan
from evalapp.production.conventions.values.dotted import flatten
from evalapp.production.limits import MAX_NESTING
from evalapp.production.spans.span import Span
from labeling.errors import InputError
from labeling.text.storable import digest

Request = ExportTraceServiceRequest | ExportLogsServiceRequest
Record = trace_pb2.Span | LogRecord

_BAD_ID = "A trace's id has 16 bytes and a span's 8, in hex in JSON, and not all 0."
_EVENT_PREFIXES = ("gen_ai.", "db.query.result", "db.search.result")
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


def from_protobuf(data: bytes, shape: type[Request] = ExportTraceServiceRequest) -> Request:
    try:
        return shape.FromString(data)
    except DecodeError:
        raise InputError("This is no OTLP request in protobuf, or it is nested too deep.") from None


def from_json(data: bytes) -> Request:
    try:
        return from_document(json.loads(data))
    except (ValueError, RecursionError):
        raise InputError("This is not JSON, or it is nested too deep.") from None


def from_document(document: Any) -> Request:
    """Changes the document in place, so the caller cannot use it again."""
    try:
        for resource in _items_under(document, "resourceSpans", "resource_spans"):
            for scope in _items_under(resource, "scopeSpans", "scope_spans"):
                for span in _items_under(scope, "spans"):
                    _convert_ids(span)
                    span.update(links=None, events=_readable_events(span.get("events")))
        logs = list(_items_under(document, "resourceLogs", "resource_logs"))
        for resource in logs:
            for scope in _items_under(resource, "scopeLogs", "scope_logs"):
                for record in _items_under(scope, "logRecords", "log_records"):
                    _convert_ids(record)
        request: Request = ExportLogsServiceRequest() if logs else ExportTraceServiceRequest()
        return json_format.ParseDict(document, request, ignore_unknown_fields=True)
    except (json_format.ParseError, AttributeError, TypeError, ValueError, OverflowError):
        raise InputError("This JSON is no OTLP request, or it is nested too deep.") from None


def _items_under(parent: Any, *keys: str) -> Iterator[Any]:
    for key in keys:
        yield from parent.get(key) or ()


def _readable_events(events: Any) -> list[Any]:
    """An event of no use to a row, such as an exception, is dropped before it is parsed."""
    return [
        event
        for event in (events if isinstance(events, list) else ())
        if isinstance(event, dict) and str(event.get("name")).startswith(_EVENT_PREFIXES)
    ]


def _convert_ids(fields: Any) -> None:
    fields.update({key: _as_base64(fields[key]) for key in _ID_KEYS if fields.get(key)})


def _as_base64(hex_id: str) -> str:
    """OTLP writes ids in hex, where protobuf's parser expects base64."""
    try:
        return base64.b64encode(bytes.fromhex(hex_id)).decode()
    except ValueError:
        return "AA=="  # This is too short for an id, so `_read_span` will reject only this span.


def count_spans(request: Request) -> int:
    return sum(len(records) for _, records in _records_by_resource(request))


def read_spans(request: Request, named_by_sender: str = "") -> SpanBatch:
    """Spans for which nothing names a dataset come under the empty name."""
    batch = SpanBatch()
    for attributes, records in _records_by_resource(request):
        resource = _read_attributes(attributes)
        project, service = map(resource.get, ("openinference.project.name", "service.name"))
        names = (str(name or "").strip() for name in (project, named_by_sender, service))
        dataset_name = next(filter(None, names), "")
        for place, raw in enumerate(records):
            try:
                span = _read_record(raw, place, resource)
            except InputError as error:
                batch.rejected[str(error)] += 1
                continue
            if span:
                batch.spans[dataset_name].append(span)
    return batch


def _read_record(raw: Record, place: int, resource: dict[str, Any]) -> Span | None:
    if isinstance(raw, LogRecord):
        return _read_log(raw, place)
    return _read_span(raw, resource.get("service.version"))


def _records_by_resource(request: Request) -> Iterator[tuple[Iterable[KeyValue], Sequence[Record]]]:
    if isinstance(request, ExportLogsServiceRequest):
        for logs in request.resource_logs:
            records = [record for scope in logs.scope_logs for record in scope.log_records]
            yield logs.resource.attributes, records
    else:
        for group in request.resource_spans:
            spans = [span for scope in group.scope_spans for span in scope.spans]
            yield group.resource.attributes, spans


def _read_span(raw: trace_pb2.Span, service_version: Any) -> Span:
    trace_id, span_id, parent_id = raw.trace_id, raw.span_id, raw.parent_span_id
    lengths_fit = len(trace_id) == 16 and len(span_id) == 8 and len(parent_id) in (0, 8)
    if not (lengths_fit and any(trace_id) and any(span_id)):
        raise InputError(_BAD_ID)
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
    events = [
        Event(event.name, _read_attributes(event.attributes))
        for event in raw.events
        if event.name.startswith(_EVENT_PREFIXES)
    ]
    attributes = flatten(_read_attributes(raw.attributes))
    is_cut = raw.dropped_events_count > 0
    return fill_content(span, RawSpan(raw.name, attributes, events, is_cut), service_version)


def _read_log(record: LogRecord, place: int) -> Span | None:
    """A log waits with its trace as a child of its span. None unless it holds a span's messages."""
    if not (record.trace_id and record.span_id):
        return None
    attributes = _read_attributes(record.attributes)
    names = (record.event_name, attributes.get("event.name"), attributes.get("gen_ai.event.name"))
    name = str(next(filter(None, names), ""))
    content = storable(read_event(Event(name, attributes, _read_value(record.body, 0))))
    if not content:
        return None
    if (len(record.trace_id), len(record.span_id)) != (16, 8):
        raise InputError(_BAD_ID)
    time = record.time_unix_nano or record.observed_time_unix_nano
    # A log has no id. This one is the same if the request is repeated, and it sorts the logs of
    # one moment by their place in the request.
    log_id = f"{place:06x}" + digest(record.span_id.hex(), name, time)[:10]
    parent_id = record.span_id.hex()
    return Span(record.trace_id.hex(), log_id, parent_id, time, time, content=content, is_log=True)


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
