"""Spans for the tests, in OTLP's JSON, and an application that sends them."""

import json
from datetime import timedelta

from django.db.models import F
from django.test import Client

from evalapp.production import otlp
from evalapp.production.chores import finish_quiet_traces
from evalapp.production.models import WaitingSpan
from labeling.accounts.people import add_user
from labeling.accounts.tokens import add_token
from tests.cast import CHUNKS

QUESTION, ANSWER = "What is the limit?", "The limit is 12 requests a day."
NOON = 1_767_268_800  # on 1 January 2026


def span(number, kind, parent=None, *, trace=1, during=None, failed=False, **attributes):
    """By default a root lasts 100 s, and any other span half a second from its number."""
    start, end = during or ((number, number + 0.5) if parent else (0, 100))
    named = {
        {"input": "input.value", "output": "output.value"}.get(name, name): value
        for name, value in attributes.items()
    }
    return {
        "traceId": f"{trace:032X}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": named.pop("name", kind.lower()),
        "startTimeUnixNano": str(NOON * 10**9 + int(start * 1e9)),
        "endTimeUnixNano": str(NOON * 10**9 + int(end * 1e9)),
        "status": {"code": 2 if failed else 0},
        "attributes": pairs(named | ({"openinference.span.kind": kind} if kind else {})),
    }


def pairs(attributes):
    """Objects and lists are sent as JSON text, as the instrumentations do."""
    return [
        {
            "key": key,
            "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)},
        }
        for key, value in attributes.items()
    ]


def documents(chunks, under="retrieval.documents"):
    return {f"{under}.{number}.document.content": text for number, text in enumerate(chunks)}


def retriever(number, parent, chunks=CHUNKS, **more):
    return span(number, "RETRIEVER", parent, **documents(chunks), **more)


def model(number, parent, answer=ANSWER, **more):
    said = {"role": "assistant", "content": answer}
    reply = {f"llm.output_messages.0.message.{key}": value for key, value in said.items()}
    return span(number, "LLM", parent, **reply, **more)


def rag(trace=1, question=QUESTION, chunks=CHUNKS, answer=ANSWER, **of_root):
    """A whole trace, with the root last. The ids of its spans are 10 × `trace` + 1, 2 and 3."""
    root = 10 * trace + 1
    return [
        retriever(root + 1, root, chunks, trace=trace, during=(1, 2)),
        model(root + 2, root, answer, trace=trace, during=(3, 4)),
        span(root, "CHAIN", trace=trace, input=question, output=answer, **of_root),
    ]


def request(spans, resource=None):
    named = {"service.name": "shop"} if resource is None else resource
    sent = {"resource": {"attributes": pairs(named)}, "scopeSpans": [{"spans": spans}]}
    return {"resourceSpans": [sent]}


def as_protobuf(spans, resource=None):
    return otlp.from_json(json.dumps(request(spans, resource))).SerializeToString()


class Application:
    def __init__(self, name="sender", role="lead"):
        self.user = add_user(name, role)
        self.token = add_token(self.user)

    def post(self, body, content_type="application/json", **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        client = Client(enforce_csrf_checks=True)
        return client.post("/v1/traces", body, content_type, headers=headers)

    def send(self, spans, resource=None):
        reply = self.post(request(spans, resource))
        assert reply.status_code == 200, reply.content
        return reply.json()


def wait(seconds=30):
    """As if so long had passed, with a worker running."""
    WaitingSpan.objects.update(received=F("received") - timedelta(seconds=seconds))
    finish_quiet_traces()
