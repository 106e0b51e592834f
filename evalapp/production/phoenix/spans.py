"""A span as Phoenix gives it: from its API, in its downloads, or as a line of its dataframe."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, StringConstraints, ValidationError

from evalapp.production.openinference.attributes import fill
from evalapp.production.openinference.dotted import flatten
from evalapp.production.openinference.spans import Span
from labeling.errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TraceId = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{32}$", to_lower=True)]
SpanId = Annotated[str, StringConstraints(pattern="^[0-9a-fA-F]{16}$", to_lower=True)]


def _in_context(name: str) -> Any:
    return Field(validation_alias=AliasChoices(AliasPath("context", name), f"context.{name}"))


class _Given(BaseModel):
    trace_id: TraceId = _in_context("trace_id")
    span_id: SpanId = _in_context("span_id")
    parent_id: SpanId | None = None
    name: str | None = None
    span_kind: str | None = None
    status_code: str | None = None
    start_time: datetime
    end_time: datetime


def is_span(given: Any) -> bool:
    return isinstance(given, dict) and not given.keys().isdisjoint({"context", "context.span_id"})


def read_span(given: Any) -> Span:
    try:
        read = _Given.model_validate(given)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "context"
        raise InputError(f"This is no span of Phoenix's: see its `{field}`.") from None
    own = {key: value for key, value in given.items() if key.partition(".")[0] == "attributes"}
    attributes = {key.removeprefix("attributes."): one for key, one in flatten(own).items()}
    if read.span_kind != "UNKNOWN":  # which it calls a span that is not OpenInference's
        attributes.setdefault("openinference.span.kind", read.span_kind)
    start, end = nanoseconds(read.start_time), nanoseconds(read.end_time)
    failed = read.status_code == "ERROR"
    span = Span(read.trace_id, read.span_id, read.parent_id or "", start, end, failed)
    return fill(span, read.name or "", attributes)


def nanoseconds(time: datetime) -> int:
    since = time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH
    return min(max(0, since // timedelta(microseconds=1) * 1000), 2**64 - 1)  # OTLP's own range
