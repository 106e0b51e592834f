"""Reads a span as Phoenix gives it: from its API, in its downloads, or in its dataframe."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, StringConstraints, ValidationError

from evalapp.production.conventions.reading import fill_content
from evalapp.production.conventions.translation import Event, RawSpan
from evalapp.production.conventions.values.dotted import flatten
from evalapp.production.spans.span import Span
from labeling.errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TraceId = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$", to_lower=True)]
SpanId = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{16}$", to_lower=True)]


def _in_context(name: str) -> Any:
    """A field that the API nests in `context`, and that a dataframe calls `context.NAME`."""
    return Field(validation_alias=AliasChoices(AliasPath("context", name), f"context.{name}"))


class _SpanFields(BaseModel):
    trace_id: TraceId = _in_context("trace_id")
    span_id: SpanId = _in_context("span_id")
    parent_id: SpanId | None = None
    name: str | None = None
    span_kind: str | None = None
    status_code: str | None = None
    start_time: datetime
    end_time: datetime


def is_span(document: Any) -> bool:
    return isinstance(document, dict) and ("context" in document or "context.span_id" in document)


def read_span(document: Any) -> Span:
    try:
        fields = _SpanFields.model_validate(document)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "context"
        raise InputError(f"This is no span of Phoenix's: see its `{field}`.") from None
    # The API nests them under `attributes`, and a dataframe has a column `attributes.NAME` each.
    raw = {key: value for key, value in document.items() if key.partition(".")[0] == "attributes"}
    attributes = {key.removeprefix("attributes."): value for key, value in flatten(raw).items()}
    if fields.span_kind != "UNKNOWN":  # Phoenix gives this kind to a span that has none.
        attributes.setdefault("openinference.span.kind", fields.span_kind)
    span = Span(
        trace_id=fields.trace_id,
        span_id=fields.span_id,
        parent_id=fields.parent_id or "",
        start=nanoseconds(fields.start_time),
        end=nanoseconds(fields.end_time),
        failed=fields.status_code == "ERROR",
    )
    return fill_content(span, RawSpan(fields.name or "", attributes, _events(document)))


def _events(document: dict[str, Any]) -> list[Event]:
    events = document.get("events")
    return [
        Event(str(event.get("name")), event["attributes"])
        for event in (events if isinstance(events, list) else ())
        if isinstance(event, dict) and isinstance(event.get("attributes"), dict)
    ]


def nanoseconds(time: datetime) -> int:
    """Since 1970, and kept within the 64 unsigned bits that OTLP has for a time."""
    elapsed = time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH
    return min(max(0, elapsed // timedelta(microseconds=1) * 1000), 2**64 - 1)
