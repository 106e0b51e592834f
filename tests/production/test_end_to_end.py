"""The real OpenTelemetry SDK and exporter, against the real server and worker."""

import json
import re

from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.installation import until
from tests.production.spans import documents

KIND = "openinference.span.kind"
EMAIL = "zoë.private@example.com"


def answer_a_question(url, token):
    """Each span goes out as it ends, in a request of its own, with the root last."""
    provider = TracerProvider(resource=Resource({"service.name": "shop", "service.version": "v3"}))
    headers = {"Authorization": f"Bearer {token}"}
    exporter = OTLPSpanExporter(f"{url}v1/traces", headers=headers, compression=Compression.Gzip)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("shop")
    asked = {
        KIND: "CHAIN",
        "input.value": json.dumps({"question": f"What is the limit for {EMAIL}?"}),
        "input.mime_type": "application/json",
        "metadata": json.dumps({"question_type": "limits", "owner": EMAIL}),
        "user.id": EMAIL,
    }
    found = {KIND: "RETRIEVER"} | documents([f"{EMAIL} is on Basis.", "Basis allows 12 a day."])
    called = {KIND: "TOOL", "input.value": json.dumps({"who": EMAIL}), "output.value": "tool-said"}
    with tracer.start_as_current_span(f"ask {EMAIL}", attributes=asked) as root:
        tracer.start_span("search", attributes=found).end()
        tracer.start_span("plan", attributes=called).end()
        root.record_exception(ValueError(EMAIL))
        root.set_attribute("output.value", f"{EMAIL} is on Basis. Unused requests roll over.")
    provider.shutdown()


def test_a_trace_is_masked_sampled_and_scored_and_the_address_is_nowhere(
    install, endpoint, monkeypatch
):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    (temporary := install.folder / "tmp").mkdir()
    install.environment |= {"EVALAPP_TRACE_QUIET": "2", "TMPDIR": str(temporary)}
    install.prepare("judge", "add", "mock", "--base-url", endpoint.url, "--model", "mock")
    install.prepare("masking", "shop", "--traces")  # which makes the dataset
    install.prepare("user", "add", "lead", "--role", "lead", "--dataset", "shop")
    token = install.prepare("token", "add", "lead")
    install.prepare("sampling", "shop", "--judge", "mock", "--metric", "ragas.faithfulness")
    _, url = install.serve()

    answer_a_question(url, token.strip())
    until(lambda: install.query("SELECT id FROM judging_score"), 120)
    assert install.query("SELECT reason, chance, is_sampled FROM production_trace") == [("", 1, 1)]

    install.prepare("export", "shop", "--format", "jsonl", "--out", "rows.jsonl")
    row = json.loads((install.folder / "rows.jsonl").read_text())
    who = re.fullmatch(r"What is the limit for (\[EMAIL_\w{8}\])\?", row["question"])[1]
    assert row["contexts"] == [f"{who} is on Basis.", "Basis allows 12 a day."]
    assert row["answer"] == f"{who} is on Basis. Unused requests roll over."
    assert (row["rag_version"], row["tags"]) == ("v3", {"question_type": "limits"})
    assert row["unscored_context"] == [
        {"role": "tool", "name": "plan", "arguments": f'{{"who": "{who}"}}', "text": "tool-said"}
    ]
    assert [(score["outcome"], score["value"]) for score in row["scores"]] == [("scored", 0.5)]

    sent_to_judge = json.dumps(endpoint.requests)
    assert who in sent_to_judge and "tool-said" in sent_to_judge
    assert "private" not in sent_to_judge
    files = [path for path in install.folder.rglob("*") if path.is_file()]
    assert {"db.sqlite3", "db.sqlite3-wal", "log"} <= {path.name for path in files}
    assert [path for path in files if re.search(rb"\.private", path.read_bytes())] == []
    assert install.query("SELECT * FROM production_waitingspan") == []
