"""Takes OTLP's traces and logs, with the replies that its specification asks for."""

import base64
import logging
from collections import Counter
from http import HTTPStatus
from io import BytesIO
from typing import IO, NamedTuple, cast

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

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


class Credentials(NamedTuple):
    token: str
    how_to_send: str
    dataset_name: str = ""


@csrf_exempt  # The caller is known by a token, and never by a cookie.
@login_not_required
def export_traces(request: HttpRequest) -> HttpResponse:
    return _export(request, ExportTraceServiceRequest, _bearer_token(request))


@csrf_exempt
@login_not_required
def export_logs(request: HttpRequest) -> HttpResponse:
    """Some instrumentations write a model's messages as logs. All other logs are dropped."""
    return _export(request, ExportLogsServiceRequest, _bearer_token(request))


@csrf_exempt
@login_not_required
def export_langfuse_traces(request: HttpRequest) -> HttpResponse:
    return _export(request, ExportTraceServiceRequest, _langfuse_keys(request))


def _export(
    request: HttpRequest, shape: type[otlp.Request], credentials: Credentials
) -> HttpResponse:
    try:
        if request.method != "POST":
            raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "Send traces with POST.")
        lead = _require_lead(credentials)
        rejected = _receive(lead, _read(request, shape, credentials.dataset_name))
        return _reply(request, _success_message(shape, rejected))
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


def _authorization(request: HttpRequest, scheme: str) -> str:
    given_scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    return value.strip() if given_scheme.lower() == scheme else ""


def _bearer_token(request: HttpRequest) -> Credentials:
    return Credentials(_authorization(request, "bearer"), "Authorization: Bearer TOKEN")


def _langfuse_keys(request: HttpRequest) -> Credentials:
    """The secret key is the token. The public key names the dataset, unless Langfuse made it."""
    try:
        keys = base64.b64decode(_authorization(request, "basic")).decode()
    except ValueError:
        keys = ""
    public_key, _, secret_key = keys.rpartition(":")
    dataset_name = "" if public_key.startswith("pk-lf-") else public_key
    return Credentials(secret_key, "LANGFUSE_SECRET_KEY=TOKEN", dataset_name)


def _require_lead(credentials: Credentials) -> User:
    user = user_of_token(credentials.token) if credentials.token else None
    if user is None:
        raise Refusal(HTTPStatus.UNAUTHORIZED, f"Send a lead's token: {credentials.how_to_send}")
    if not user.is_lead:
        raise Refusal(HTTPStatus.FORBIDDEN, "Only a lead's token may send traces.")
    return user


def _read(request: HttpRequest, shape: type[otlp.Request], dataset_name: str) -> otlp.SpanBatch:
    encoding = request.headers.get("Content-Encoding", "").lower() or "identity"
    if request.content_type not in (PROTOBUF, JSON) or encoding not in ("identity", "gzip"):
        message = f"Send {PROTOBUF} or {JSON}, as it is or in gzip."
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
    body = read_at_most(cast(IO[bytes], request), limits.MAX_BODY)
    if encoding == "gzip":
        body = read_at_most(BytesIO(body), limits.MAX_BODY, "gzip")
    is_json = request.content_type == JSON
    export = otlp.from_json(body) if is_json else otlp.from_protobuf(body, shape)
    if otlp.count_spans(export) > limits.MAX_SPANS_IN_REQUEST:
        raise limits.TooLarge(f"A request may have {limits.MAX_SPANS_IN_REQUEST:,} spans.")
    batch = otlp.read_spans(export, dataset_name)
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


def _success_message(shape: type[otlp.Request], rejected: Counter[str]) -> Message:
    is_for_logs = shape is ExportLogsServiceRequest
    reply = ExportLogsServiceResponse() if is_for_logs else ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.error_message = " ".join(rejected)
        if isinstance(reply, ExportLogsServiceResponse):
            reply.partial_success.rejected_log_records = rejected.total()
        else:
            reply.partial_success.rejected_spans = rejected.total()
    return reply


def _reply(
    request: HttpRequest, reply: Message, status: HTTPStatus = HTTPStatus.OK
) -> HttpResponse:
    is_json = request.content_type == JSON
    body = json_format.MessageToJson(reply, indent=None) if is_json else reply.SerializeToString()
    return HttpResponse(body, JSON if is_json else PROTOBUF, status, headers=_HEADERS.get(status))
