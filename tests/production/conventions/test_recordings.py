"""Replays what the real instrumentations sent. record.py makes the recordings."""

import base64
import json
import re
from pathlib import Path

import pytest
from django.test import Client
from google.protobuf.json_format import ParseDict

from evalapp.masking.sealing import Seal
from evalapp.production.models import Trace, WaitingSpan
from labeling.datasets.models import Dataset
from tests.production.conventions.record import RECORDINGS, request_type
from tests.production.spans import wait

pytestmark = pytest.mark.embedded_only

QUESTION, ANSWER = "What is the limit for EMAIL?", "The limit is 12."
CHUNKS = [f"Chunk {number} says to write to EMAIL." for number in (2, 0, 1)]
HELLO = ["Hello.", "How can I help?"]
# A row is its question, chunks, earlier turns and tools' results. Each has the same answer.
PLAIN = [QUESTION, CHUNKS, [], []]
FOLLOW_UP = [QUESTION, CHUNKS, HELLO, []]
AGENT = [QUESTION, [], HELLO, ['plan(user="EMAIL") returned:\nBasis']]
LANGFUSE = [FOLLOW_UP, AGENT, "langfuse_retrieval", PLAIN, AGENT]
EXPECTED = {
    "genai": [FOLLOW_UP, AGENT, "genai_retrieval", PLAIN, AGENT, "bedrock_chunks"],
    "genai-logs": [FOLLOW_UP, AGENT, "genai_retrieval"],
    "genai-older": [FOLLOW_UP, AGENT, "genai_retrieval"],
    "genai-no-content": [*["genai_content"] * 5, "bedrock_chunks"],
    "openllmetry": [
        "not_openinference",  # Chroma is filled.
        *[FOLLOW_UP] * 3,
        AGENT,
        [QUESTION, CHUNKS, [*HELLO, QUESTION, ANSWER], []],  # It follows the agent in its session.
        "traceloop_retrieval",  # The agent is made.
        AGENT,
    ],
    "openllmetry-no-content": [
        "not_openinference",
        *["traceloop_content"] * 5,
        "traceloop_retrieval",
        "traceloop_content",
    ],
    "openllmetry-older": [
        "not_openinference",
        "traceloop_chunks",  # It records only the first of Chroma's three results.
        "traceloop_retrieval",  # It does not know this version of Pinecone.
        FOLLOW_UP,
        AGENT,
        "traceloop_retrieval",  # It gives LangChain's retriever no span.
        AGENT,
    ],
    "langfuse": LANGFUSE,
    "langfuse-older": LANGFUSE,
    "bedrock": [
        PLAIN,
        ["And for a team?", CHUNKS, [QUESTION, ANSWER], []],
        PLAIN,
        "bedrock_chunks",
        "no_answer",  # It only retrieves.
    ],
}


def replay(name, token, order=list):
    text = (Path(__file__).parent / "recordings" / f"{name}.jsonl").read_text(encoding="utf-8")
    for line in order(text.splitlines()):
        export = json.loads(line)
        scheme, _, secret = export["authorization"].partition(" ")
        if scheme == "Basic":
            keys = base64.b64decode(secret).replace(b"TOKEN", token.encode())
            secret = base64.b64encode(keys).decode()
        headers = {"Authorization": f"{scheme} {token if secret == 'TOKEN' else secret}"}
        body = ParseDict(export["request"], request_type(export["path"])()).SerializeToString()
        reply = Client().post(export["path"], body, "application/x-protobuf", headers=headers)
        assert (reply.status_code, reply.content) == (200, b"")


def outcome(trace):
    if trace.reason:
        return trace.reason
    row = trace.row
    assert row.answer == ANSWER
    parts = [
        row.question,
        row.contexts,
        [turn.text for turn in row.earlier_turns],
        row.tool_results,
    ]
    return json.loads(re.sub(r"\[EMAIL_\w+\]", "EMAIL", json.dumps(parts)))


def outcomes():
    return [outcome(trace) for trace in Trace.objects.order_by("started")]


@pytest.mark.parametrize("name", RECORDINGS)
def test_each_trace_makes_its_row_or_names_what_is_missing(application, name):
    replay(name, application.token)
    waiting = [Seal().open(stored.span) for stored in WaitingSpan.objects.all()]
    assert waiting and "example.com" not in json.dumps(waiting)
    wait()
    assert outcomes() == EXPECTED[name]
    assert Dataset.objects.get().name == name


def test_logs_may_come_before_or_after_their_spans_and_twice(application):
    replay("genai-older", application.token, order=lambda lines: [*reversed(lines), *lines])
    wait()
    assert outcomes() == EXPECTED["genai-older"]


@pytest.mark.parametrize(
    ("kept", "reason"), [("/v1/logs", "only_logs"), ("/v1/traces", "genai_content")]
)
def test_logs_or_spans_alone_say_that_the_others_are_missing(application, kept, reason):
    replay("genai-logs", application.token, lambda lines: [line for line in lines if kept in line])
    wait()
    assert outcomes() == [reason] * 3


@pytest.mark.parametrize("name", ["langfuse", "langfuse-older"])
def test_langfuse_gives_the_version_the_tags_and_the_conversation(application, name):
    replay(name, application.token)
    wait()
    first, *_, agent = Trace.objects.order_by("started")
    assert (first.name, first.row.rag_version, first.row.tags) == ("ask", "v4", {"topic": "limits"})
    assert first.session == agent.session != ""
    assert agent.row.tags == {}
