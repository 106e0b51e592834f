"""The routes for Langfuse's SDK and for logs."""

import base64
import json

import pytest
from django.test import Client

from evalapp.production.models import WaitingSpan
from labeling.datasets.models import Dataset, Row
from tests.production.spans import Application, pairs, rag, request, span

pytestmark = pytest.mark.embedded_only


def as_langfuse(keys, resource=None):
    headers = {"Authorization": f"Basic {base64.b64encode(keys.encode()).decode()}"}
    body = request(rag(), resource)
    return Client().post("/api/public/otel/v1/traces", body, "application/json", headers=headers)


@pytest.mark.parametrize(
    ("public_key", "resource", "dataset"),
    [
        ("support: billing", None, "support: billing"),
        ("pk-lf-1234", None, "shop"),
        ("support", {"openinference.project.name": "sales"}, "sales"),
    ],
)
def test_the_public_key_names_the_dataset(application, public_key, resource, dataset):
    assert as_langfuse(f"{public_key}:{application.token}", resource).status_code == 200
    assert Dataset.objects.get().name == dataset


def test_the_secret_key_has_to_be_a_leads_token(db):
    refused = as_langfuse("pk-lf-1234:sk-lf-1234")
    assert (refused.status_code, "LANGFUSE_SECRET_KEY" in refused.text) == (401, True)
    assert as_langfuse(f"shop:{Application('ann', 'annotator').token}").status_code == 403
    headers = {"Authorization": "Basic é"}
    assert Client().post("/api/public/otel/v1/traces", headers=headers).status_code == 401
    assert not Dataset.objects.exists()


def test_only_logs_with_a_spans_messages_are_kept(application):
    def send(*records):
        resource = {"attributes": pairs({"service.name": "shop"})}
        body = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}
        headers = {"Authorization": f"Bearer {application.token}"}
        return Client().post("/v1/logs", body, "application/json", headers=headers).json()

    ids = {"traceId": "1" * 32, "spanId": "2" * 16}
    said = {"eventName": "gen_ai.user.message", "attributes": pairs({"content": "Hello."})}
    system = said | {"eventName": "gen_ai.system.message"}
    assert send(ids | {"body": {"stringValue": "Signed in."}}, said, ids | system) == {}
    assert not Dataset.objects.exists()
    reply = send(ids | said, ids | said, ids | said | {"spanId": "22"})
    assert reply["partialSuccess"]["rejectedLogRecords"] == "1"
    assert WaitingSpan.objects.count() == 2


def test_a_file_of_logs_completes_a_file_of_spans(db, command, tmp_path):
    retrieval = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": "When?",
        "gen_ai.retrieval.documents": [{"content": "It opens at nine."}],
    }
    chat = span(3, "", 1, **{"gen_ai.operation.name": "chat"})
    reply = {
        "traceId": chat["traceId"],
        "spanId": chat["spanId"],
        "eventName": "gen_ai.choice",
        "body": {"stringValue": json.dumps({"message": {"content": "At nine."}})},
    }
    spans, logs = tmp_path / "spans.json", tmp_path / "logs.json"
    spans.write_text(json.dumps(request([span(1, ""), span(2, "", 1, **retrieval), chat])))
    logs.write_text(json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [reply]}]}]}))
    command("traces", "import", str(logs), str(spans), "--dataset", "shop")
    assert Row.objects.values_list("question", "answer").get() == ("When?", "At nine.")
