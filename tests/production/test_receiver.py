"""The replies of /v1/traces."""

import gzip
import json

import pytest
from django.db import OperationalError
from django.test import Client
from google.rpc.status_pb2 import Status
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.production import limits, otlp
from evalapp.production.models import WaitingSpan
from evalapp.production.views import receiver
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from tests.production.spans import Application, as_protobuf, rag, request, span

PROTOBUF, JSON = "application/x-protobuf", "application/json"
BODY = json.dumps(request(rag())).encode()


def nested(depth):
    value = {"stringValue": "deep"}
    for _ in range(depth):
        value = {"arrayValue": {"values": [value]}}
    return span(9, "CHAIN") | {"attributes": [{"key": "deep", "value": value}]}


@pytest.mark.parametrize("encoding", ["", "gzip"])
@pytest.mark.parametrize(
    ("kind", "body", "success"),
    [(JSON, BODY, b"{}"), (PROTOBUF, as_protobuf(rag()), b"")],
    ids="jp",
)
def test_success_is_an_empty_reply_of_the_same_type(application, kind, body, success, encoding):
    packed = gzip.compress(body) if encoding else body
    reply = application.post(packed, kind, **{"Content-Encoding": encoding})
    assert (reply.status_code, reply["Content-Type"], reply.content) == (200, kind, success)
    assert sorted(waiting.span_id[-1] for waiting in WaitingSpan.objects.all()) == ["b", "c", "d"]


def test_an_empty_request_and_unknown_fields_are_accepted(application):
    assert application.post({"later": 1}).json() == {}
    assert not Dataset.objects.exists()


def test_the_project_or_else_the_service_names_a_dataset_of_the_leads(application):
    application.send(rag(), {"service.name": "web", "openinference.project.name": " shop "})
    application.send(rag(), {"service.name": "web"})
    assert sorted(dataset.name for dataset in application.user.datasets.all()) == ["shop", "web"]


def test_another_teams_dataset_is_refused(application):
    Application("other").send(rag())
    reply = application.post(request(rag(2)))
    why = "Another team has a dataset of that name. Its lead or an admin can add you to it."
    assert (reply.status_code, reply.json()) == (403, {"message": why})
    own = request(rag(2)[:1], {"service.name": "own"})["resourceSpans"]
    reply = application.post({"resourceSpans": request(rag(2))["resourceSpans"] + own})
    assert reply.json()["partialSuccess"]["rejectedSpans"] == "3"
    assert [dataset.name for dataset in application.user.datasets.all()] == ["own"]
    assert WaitingSpan.objects.filter(dataset__name="shop").count() == 3
    assert Application("admin", "admin").send(rag(2)) == {}


def test_only_a_leads_token_lets_spans_in(application):
    signed_in = Client()
    signed_in.force_login(application.user)
    replies = [
        signed_in.post("/v1/traces", BODY, JSON),
        application.post(BODY, Authorization="Bearer wrong"),
        application.post(BODY, Authorization=f"Basic {application.token}"),
        Application("ann", "annotator").post(BODY),
        Client().get("/v1/traces"),
    ]
    assert [reply.status_code for reply in replies] == [401, 401, 401, 403, 405]
    assert not Dataset.objects.exists()


def test_bad_spans_are_rejected_and_the_others_kept(application):
    bad = [{"traceId": "W47/95gDgQPSabYzgT/GDA=="}, {"spanId": "0" * 16}, {"parentSpanId": "ab"}]
    reply = application.send([*rag(), *(span(1, "LLM") | fault for fault in bad), nested(21)])
    assert reply["partialSuccess"]["rejectedSpans"] == "4"
    assert "in hex" in (why := reply["partialSuccess"]["errorMessage"]) and "20 deep" in why
    assert WaitingSpan.objects.count() == 3


@pytest.mark.parametrize(
    ("status", "words", "body", "kind", "encoding"),
    [
        (400, "not JSON", b'{"ann@example.com', JSON, ""),
        (400, "no OTLP request", b'{"resourceSpans": "ann@example.com"}', JSON, ""),
        (400, "no OTLP request", request([span(1, "") | {"flags": "ann@example.com"}]), JSON, ""),
        (400, "nested too deep", b"[" * 100_000, JSON, ""),
        (400, "nested too deep", request([nested(100)]), JSON, ""),
        (400, "service.name", request(rag(), {}), JSON, ""),
        (400, "200 characters", request(rag(), {"service.name": "x" * 201}), JSON, ""),
        (400, "protobuf", b"ann@example.com", PROTOBUF, ""),
        (400, "gzip", gzip.compress(BODY)[:-20], JSON, "gzip"),
        (413, "20 MB", b" " * (limits.MAX_BODY + 1), JSON, ""),
        (413, "20 MB", gzip.compress(bytes(2**20)) * 5_000, PROTOBUF, "gzip"),
        (413, "20,000 spans", request([{}] * 20_001), JSON, ""),
        (415, "gzip", BODY, JSON, "br"),
        (415, PROTOBUF, BODY, "text/plain", ""),
    ],
    ids=lambda value: value if isinstance(value, int | str) else "",
)
def test_a_refusal_is_a_status_that_quotes_nothing(
    application, status, words, body, kind, encoding
):
    reply = application.post(body, kind, **{"Content-Encoding": encoding})
    message = reply.json()["message"] if kind == JSON else Status.FromString(reply.content).message
    assert reply.status_code == status and words in message and "example" not in message
    assert not Dataset.objects.exists()


def test_a_busy_database_asks_the_exporter_to_try_again(application, monkeypatch):
    def locked(*_):
        raise OperationalError("database is locked")

    monkeypatch.setattr(receiver, "receive", locked)
    reply = application.post(BODY)
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")


@settings(max_examples=300)
@given(st.booleans(), st.integers(0, 700), st.integers(0, 9), st.binary(max_size=3))
def test_a_damaged_request_is_read_or_refused(is_json, place, lost, added):
    whole, parse = (BODY, otlp.from_json) if is_json else (as_protobuf(rag()), otlp.from_protobuf)
    try:
        sent = otlp.read_spans(parse(whole[:place] + added + whole[place + lost :]))
    except InputError as error:
        assert str(error).startswith("This ")
    else:
        assert sent.count + sent.rejected.total() <= 3
