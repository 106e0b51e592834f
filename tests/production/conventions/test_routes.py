"""The routes for Langfuse's SDK and for logs."""

import base64

import pytest
from django.test import Client

from evalapp.production.models import WaitingSpan
from labeling.datasets.models import Dataset
from tests.production.spans import Application, pairs, rag, request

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
