"""POST /v1/traces, with the replies that the OTLP specification asks for."""

import logging
from collections import Counter
from http import HTTPStatus
from io import BytesIO
from typing import IO, cast

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from evalapp.production import limits, otlp
from evalapp.production.packing import read_at_most
from evalapp.production.receiving import DatasetDeleted, get_or_make_dataset, receive
from labeling.accounts.models import User
from labeling.accounts.tokens import TokenExpired, user_of_token
from labeling.datasets.models import Dataset
from labeling.errors import InputError

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.METHOD_NOT_ALLOWED: {"Allow": "POST"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "5"},
}
_UNNAMED = "The resource has neither openinference.project.name nor service.name."
_EXCESS = f"A trace may have {limits.MAX_SPANS_IN_TRACE:,} spans."

log = logging.getLogger(__name__)


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@csrf_exempt  # The caller is known by a token, and never by a cookie.
@login_not_required
def export_traces(request: HttpRequest) -> HttpResponse:
    try:
        if request.method != "POST":
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "Send traces with POST.")
        lead = _require_lead(request)
        rejected = _receive(lead, _read(request))
        return _reply(request, _success_message(rejected))
    except Refusal as refusal:
        status, message = refusal.status, str(refusal)
    except TokenExpired as error:
        status, message = HTTPStatus.UNAUTHORIZED, str(error)
    except limits.TooLarge as error:
        status, message = HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"{error} Send smaller batches."
    except InputError as error:
        status, message = HTTPStatus.BAD_REQUEST, str(error)
    except OperationalError as error:  # The exporter will retry, and repeated spans are left out.
        log.warning("Spans could not be stored: %s", error)
        status, message = HTTPStatus.SERVICE_UNAVAILABLE, "The database is busy."
    return _reply(request, Status(message=message), status)


def _require_lead(request: HttpRequest) -> User:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    user = user_of_token(secret.strip()) if scheme.lower() == "bearer" else None
    if user is None:
        raise Refusal(HTTPStatus.UNAUTHORIZED, "Send a lead's token: Authorization: Bearer TOKEN")
    if not user.is_lead:
        raise Refusal(HTTPStatus.FORBIDDEN, "Only a lead's token may send traces.")
    return user


def _read(request: HttpRequest) -> otlp.SpanBatch:
    encoding = request.headers.get("Content-Encoding", "").lower() or "identity"
    if request.content_type not in (PROTOBUF, JSON) or encoding not in ("identity", "gzip"):
        message = f"Send {PROTOBUF} or {JSON}, as it is or in gzip."
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
    body = read_at_most(cast(IO[bytes], request), limits.MAX_BODY)
    if encoding == "gzip":
        body = read_at_most(BytesIO(body), limits.MAX_BODY, "gzip")
    export = otlp.from_json(body) if request.content_type == JSON else otlp.from_protobuf(body)
    if otlp.count_spans(export) > limits.MAX_SPANS_IN_REQUEST:
        raise limits.TooLarge(f"A request may have {limits.MAX_SPANS_IN_REQUEST:,} spans.")
    batch = otlp.read_spans(export)
    if len(batch.spans) > limits.MAX_DATASETS_IN_REQUEST:
        raise limits.TooLarge(f"A request may name {limits.MAX_DATASETS_IN_REQUEST} datasets.")
    return batch


def _receive(lead: User, batch: otlp.SpanBatch) -> Counter[str]:
    """Counts the rejected spans by message. If no dataset takes a span, the request is refused."""
    rejected = batch.rejected
    is_taken = False
    status = HTTPStatus.BAD_REQUEST
    for name, spans in batch.spans.items():
        try:
            dataset = get_or_make_dataset(lead, name)
        except InputError as error:
            rejected[str(error) if name else _UNNAMED] += len(spans)
            if isinstance(error, DatasetDeleted) or Dataset.objects.filter(name=name).exists():
                status = HTTPStatus.FORBIDDEN
        else:
            rejected[_EXCESS] += receive(dataset, spans)
            is_taken = True
    if rejected and not is_taken:
        raise Refusal(status, " ".join(rejected))
    return +rejected  # The plus drops the counts of zero.


def _success_message(rejected: Counter[str]) -> ExportTraceServiceResponse:
    reply = ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = rejected.total()
        reply.partial_success.error_message = " ".join(rejected)
    return reply


def _reply(
    request: HttpRequest, reply: Message, status: HTTPStatus = HTTPStatus.OK
) -> HttpResponse:
    is_json = request.content_type == JSON
    body = json_format.MessageToJson(reply, indent=None) if is_json else reply.SerializeToString()
    return HttpResponse(body, JSON if is_json else PROTOBUF, status, headers=_HEADERS.get(status))
