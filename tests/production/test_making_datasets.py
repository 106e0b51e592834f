"""A dataset that is made before its first trace, and one that a trace must not make again."""

import json
from pathlib import Path

import pytest
from django.test import Client

from evalapp.production.models import WaitingSpan
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset, Row
from tests.api.program import Program, checked, refused
from tests.production.spans import rag, request, wait

PATTERN = r"CUSTOMER=C-\d{4}"


def question_stored_for(application):
    application.send(rag(question="Is C-1234 on Basis?"))
    wait()
    return Row.objects.get().question


@pytest.mark.parametrize("name", ["shop", "account 20260101"])
def test_no_trace_makes_a_deleted_dataset_again(application, command, name):
    command("dataset", "add", name, "--member", "sender", "--pattern", PATTERN)
    command("dataset", "delete", name, "--confirm", name)
    sent = request(rag(), {"service.name": name})
    reply = application.post(sent)
    assert (reply.status_code, "was deleted" in reply.text) == (403, True)
    Path("traces.json").write_text(json.dumps(sent))
    assert "was deleted" in command("traces", "import", "traces.json", code=2)
    assert (Dataset.objects.count(), WaitingSpan.objects.count()) == (0, 0)


def test_a_deletion_that_an_earlier_release_logged_counts_until_a_lead_makes_the_name_again(
    application, command
):
    said = "Deleted the dataset, with 1 row, 0 labels and 0 scores."
    Entry.objects.create(actor="ann", kind="deletion", dataset_id=7, dataset_name="shop", text=said)
    assert application.post(request(rag())).status_code == 403
    for is_new in (True, False):
        adding = ["dataset", "add", "shop", "--member", "sender", "--pattern", PATTERN, "--json"]
        assert command(*adding)["new"] == is_new
    assert question_stored_for(application).startswith("Is [CUSTOMER_")


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--pattern", "A=("], "Pattern 1"), (["--member", "cy"], "nobody named")]
)
def test_a_refused_command_makes_no_dataset(command, flags, cause):
    assert cause in command("dataset", "add", "shop", *flags, code=2)
    assert not Dataset.objects.exists()


def test_the_api_makes_a_dataset_with_its_patterns_and_changes_them(application):
    lead, new = Program("", user=application.user), {"name": "shop", "patterns": [PATTERN]}
    assert refused(lead.send("POST", "/datasets", new | {"patterns": ["A=("]}))[0] == "patterns"
    lead.post("/datasets", new, 201), lead.post("/datasets", new, 200)
    assert refused(lead.send("POST", "/datasets", new | {"patterns": ["A=b"]}))[0] == "patterns"
    assert question_stored_for(application).startswith("Is [CUSTOMER_")
    lead.dataset = Dataset.objects.get()
    checked(lead.send("PATCH", "masking", {"traces": False}), 200)
    assert lead.get("masking") == {"traces": False, "patterns": [PATTERN]}
    assert checked(lead.send("PATCH", "masking", {"patterns": []}), 200)["patterns"] == []


def test_the_pages_of_an_empty_dataset_set_its_patterns(application, command):
    made = command("dataset", "add", "shop", "--member", "sender", "--json")
    client, pages = Client(), f"/d/{made['id']}/production/"
    client.force_login(application.user)
    for page in ("", "sampling/", "traces/"):
        assert client.get(pages + page).status_code == 200
    client.post(f"{pages}traces/", {"masks_traces": "on", "patterns": PATTERN})
    assert question_stored_for(application).startswith("Is [CUSTOMER_")
