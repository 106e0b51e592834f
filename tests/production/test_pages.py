"""The Traces page, and a row's earlier turns and tool calls."""

import json
from pathlib import Path

from evalapp.masking.models import Policy
from labeling.datasets.models import Dataset, Row
from tests.cast import Person, dataset_of, import_rows, ledger, row
from tests.production.spans import model, rag, span, wait

PAGE = "production/traces/"
CONTEXT = [
    {"role": "user", "text": "<b>Hello.</b>"},
    {"role": "tool", "name": "plan", "arguments": "{}", "text": "Basis"},
]


def test_the_page_says_how_to_send_traces_and_then_what_became_of_them(application):
    lead = Person("lead", Dataset.objects.create(name="my shop"), "lead")
    lead.dataset.members.add(application.user)
    assert "No trace has come yet" in (page := lead.get(PAGE).text)
    assert "ENDPOINT=http://testserver/v1/traces" in page and "name=my%20shop" in page

    resource = {"service.name": "my shop"}
    application.send([*rag(1), *rag(2), span(1, "CHAIN", trace=3, name="<small talk>")], resource)
    wait()
    application.send([model(20, 11), *rag(4)], resource)
    summary = (reply := lead.get(PAGE)).context["summary"]
    assert [(group.reason, group.traces) for group in summary.groups] == [
        (None, 2),
        ("no_retrieval", 1),
    ]
    assert (summary.waiting_traces, summary.waiting_spans, summary.feed.late_spans) == (1, 3, 1)
    for words in ("Nothing was retrieved", "&lt;small talk&gt;", "No worker is running"):
        assert words in reply.text


def test_a_lead_tries_patterns_and_then_saves_them(db):
    lead = Person("lead", Dataset.objects.create(name="shop"), "lead")
    tried = lead.post(PAGE, patterns=r"CUSTOMER=C-\d+", sample="Of C-12?", **{"try": ""})
    assert "Of [CUSTOMER_" in tried.text and "Masking is off" not in tried.text
    assert "is no regular expression" in lead.post(PAGE, patterns="A=(").text
    assert not Policy.objects.exists()
    lead.post(PAGE, patterns=r"CUSTOMER=C-\d+")
    assert "Masking is off" in lead.get(PAGE).text
    assert Policy.objects.get().patterns == r"CUSTOMER=C-\d+"


def test_the_command_changes_only_what_it_is_given(command):
    assert "no dataset named" in command("masking", "shop", code=2)
    command("masking", "shop", "--pattern", "A=a", "--pattern", "B=b")
    assert command("masking", "shop", "--no-traces", "--json") == {
        "traces": False,
        "patterns": ["A=a", "B=b"],
    }
    assert command("masking", "shop", "--pattern", "", "--json") == {
        "traces": False,
        "patterns": [],
    }


def test_context_is_shown_to_annotators_and_leads(db):
    dataset = dataset_of(row(unscored_context=CONTEXT))
    assert "Hello." in str(Person("ann", dataset).sheet()["context"])
    lead, pk = Person("lead", dataset, "lead"), ledger(dataset).row.pk
    for page in (lead.get(f"rows/{pk}/").text, lead.get(f"compare/rows/{pk}/").text):
        assert "&lt;b&gt;Hello.&lt;/b&gt;" in page and ">plan()</code>" in page and "Basis" in page


def test_context_survives_export_and_import_and_makes_another_row(command):
    dataset_of(row(unscored_context=CONTEXT), row())
    command("export", "support", "--format", "jsonl", "--out", "rows.jsonl")
    exported = list(map(json.loads, Path("rows.jsonl").read_text().splitlines()))
    assert [record.get("unscored_context") for record in exported] == [CONTEXT, None]
    assert import_rows(exported).unchanged == 2
    rows = Row.objects.of(import_rows(exported, "copy").dataset).order_by("pk")
    assert [stored.unscored_context for stored in rows] == [CONTEXT, []]
