"""The real Phoenix and instrumentations. docs/reference/traces.md says how to run these."""

import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from labeling.datasets.models import Row
from tests.installation import until
from tests.judge import completion
from tests.production.phoenix import KEY, round_trip
from tests.production.spans import as_protobuf

PYTHON, HERE = os.environ.get("PHOENIX_PYTHON"), Path(__file__).parent / "real"


class RealPhoenix:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx2.Client(base_url=self.url, headers={"Authorization": f"Bearer {KEY}"})

    def is_up(self):
        with suppress(httpx2.TransportError):
            return self.client.get("/healthz").is_success

    def spans(self, project):
        reply = self.client.get(f"/v1/projects/{project}/spans", params={"limit": 1000})
        return reply.json()["data"] if reply.is_success else []

    def receive(self, project, spans):
        body = as_protobuf(spans, {"openinference.project.name": project})
        headers = {"Content-Type": "application/x-protobuf"}
        self.client.post("/v1/traces", content=body, headers=headers).raise_for_status()
        until(lambda: len(self.spans(project)) == len(spans))

    def annotations(self, project, span_id):
        path = f"/v1/projects/{project}/span_annotations"
        return self.client.get(path, params={"span_ids": span_id}).json()["data"]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = int(os.environ.get("PHOENIX_PORT") or free.getsockname()[1])
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_WORKING_DIR": str(tmp_path_factory.mktemp("phoenix")),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        "PHOENIX_ENABLE_AUTH": "true",
        "PHOENIX_SECRET": KEY[::-1],
        "PHOENIX_ADMIN_SECRET": KEY,
    }
    with subprocess.Popen([PYTHON, HERE / "phoenix_server.py"], env=settings) as process:
        try:
            phoenix = RealPhoenix(port)
            until(lambda: process.poll() is not None or phoenix.is_up(), 180)
            yield phoenix
        finally:
            process.kill()


def test_the_round_trip(real, command, score, endpoint, monkeypatch):
    round_trip(real, command, score, endpoint, monkeypatch)


def test_each_instrumentation_gives_the_right_row(real, command, endpoint, monkeypatch, tmp_path):
    endpoint.behave = lambda *_: completion("The limit is 12.")
    settings = {
        "TOKEN": KEY,
        "HOME": str(tmp_path),
        "OPENAI_API_KEY": "none",
        "HAYSTACK_TELEMETRY_ENABLED": "false",
        "HAYSTACK_AUTO_TRACE_ENABLED": "false",
        "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    }
    arguments = [PYTHON, HERE / "applications.py", endpoint.url, f"{real.url}/v1/traces"]
    subprocess.run(arguments, env=settings, check=True)
    until(lambda: "POST /ask" in [span["name"] for span in real.spans("shop")])
    monkeypatch.setenv("PHOENIX_API_KEY", KEY)
    assert command("phoenix", "pull", "shop", "--url", real.url, "--json")["no_row"] == {}

    hello = ["Hello.", "How can I help?"]
    rows = list(Row.objects.all())
    assert {
        row.rag_version: [message["text"] for message in row.unscored_context] for row in rows
    } == {
        **{name: [] for name in ("langchain-plain", "llama_index", "haystack", "dspy")},
        "langchain": hello,
        "openai": [*hello, "Basis"],
    }
    for row in rows:
        assert row.question.startswith("What is the limit for [EMAIL_")
        assert row.contexts == [f"Chunk {number} is about the limit." for number in range(12)]
        assert row.answer == "The limit is 12."
        assert row.tags == ({} if row.rag_version == "langchain-plain" else {"topic": "limits"})
