"""A tool's result is a source for people and judges alike, and older work keeps its meaning."""

import json
import re
from importlib import import_module

import openpyxl
import pytest
from django.apps import apps

from evalapp.comparison.models import Control
from evalapp.comparison.trials.control_rows import get_or_make_controls
from evalapp.judging.models import Pin
from evalapp.portable.metric_module import as_module
from evalapp.snapshots.reading import as_of
from labeling.annotation.labels.ledger import load_one
from labeling.annotation.models import Label
from labeling.datasets.models import Row
from tests.cast import Person, dataset_of, filled, import_bytes, import_rows, jsonl, row
from tests.comparison.rows import RAGAS
from tests.files.exported import export

pytestmark = pytest.mark.django_db

CLAIM = "You are on Basis."
CALL = {"role": "tool", "name": "get_plan", "arguments": {"project": "p-17"}, "text": "Plan: Basis"}
AS_READ = 'get_plan(project="p-17") returned:\nPlan: Basis'
OLD = f"{RAGAS}:tool_results=false"


def agent(id="a", verdict=None, evidence=None, **fields):
    given = {"contexts": ["A chunk."], "answer": CLAIM, "unscored_context": [CALL]}
    if verdict:
        label = {"annotator": "a1", "verdict": verdict, "evidence": evidence}
        given["claims"] = [{"text": CLAIM, "labels": [label]}]
    return row(id, **given | fields)


def on_chunks(id="a", **fields):
    return agent(id, "unsupported", labelled_against="chunks", **fields)


def oracle(key="a"):
    return Row.objects.get(key=key).state.oracles.get("faithfulness")


def requests_with_result(endpoint):
    return [request for request in endpoint.requests if "Plan: Basis" in json.dumps(request)]


@pytest.mark.embedded_only
def test_a_judge_reads_the_result_unless_its_metric_ranks_chunks(score, endpoint):
    dataset = dataset_of(agent(reference=CLAIM), agent("b", contexts=[], reference=CLAIM))
    score(dataset, "ragas.context_precision", OLD)
    assert requests_with_result(endpoint) == []
    run = score(dataset, RAGAS)
    assert list(run.scores.values_list("outcome", flat=True)) == ["scored"] * 2
    assert len(requests_with_result(endpoint)) == 2
    assert [pin.reads_tool_results for pin in Pin.objects.order_by("pk")] == [False, False, True]


def test_only_rows_with_results_are_paid_for_again(score, endpoint, command):
    dataset = dataset_of(row("plain"))
    plain_pin = score(dataset, RAGAS).pins.get()
    assert "tool_results" not in plain_pin.definition
    import_rows([agent(), agent("b", unscored_context=[CALL | {"text": "Plan: Pluss"}])])
    run = score(dataset, RAGAS)
    reused = dict(run.scores.values_list("row__key", "reused"))
    assert (reused, run.pins.get() != plain_pin) == ({"plain": True, "a": False, "b": False}, True)
    assert [pin["spec"] for pin in command("report", "support", "--json")["pins"]] == [OLD, RAGAS]


def test_labels_measure_only_a_judge_that_read_the_same_sources(score, command):
    dataset = dataset_of(on_chunks("old"), agent("new", "supported", {"chunk": 1, "text": "Basis"}))
    score(dataset, OLD, RAGAS)
    report = command("report", "support", "--json")
    assert [
        [row["id"] for row in pin["rows"] if row["oracle"] is not None] for pin in report["pins"]
    ] == [["old"], ["new"]]
    assert sum("leave out 1 row" in warning for warning in report["warnings"]) == 2
    page = Person("lead", dataset, "lead").get(f"compare/rows/{Row.objects.get(key='old').pk}/")
    assert page.text.count("it read the results of tools, and people did not") == 1


@pytest.mark.embedded_only
def test_the_decision_says_to_label_again_if_the_labels_are_on_the_chunks_alone(score):
    dataset = dataset_of(on_chunks("a"), on_chunks("b"))
    score(dataset, RAGAS)
    page = Person("lead", dataset, "lead").get("compare/").text
    assert "on 2 rows, and people did not. Have them labelled again." in page
    assert "rows/?state=chunks_only" in page


@pytest.mark.embedded_only
def test_a_verdict_on_a_result_is_not_called_a_chunks(score):
    dataset = dataset_of(agent())
    score(dataset, "deepeval.hallucination")
    page = Person("lead", dataset, "lead").get(f"compare/rows/{Row.objects.get().pk}/").text
    assert re.findall("<strong>(Chunk .|A tool’s result)<", page) == ["Chunk 1", "A tool’s result"]


def test_a_lead_has_old_rows_labelled_again_and_a_snapshot_keeps_them(command):
    dataset = dataset_of(on_chunks())
    lead, ann = Person("lead", dataset, "lead"), Person("ann", dataset)
    stored = Row.objects.get()
    lead.post("rows/act/", action="assign", member=ann.user.pk, rows=stored.pk)
    old_sheet = ann.sheet()
    assert len(old_sheet["chunks"]) == 1
    assert "Have it labelled again" in lead.get("").content.decode()
    command("snapshot", "add", "support", "before")
    lead.post("rows/act/?state=chunks_only", action="label_again", everything="on")
    assert command("dataset", "label-again", "support", "--json")["queued"] == 0
    assert (oracle(), Row.objects.get().state.stage) == (None, "waiting")

    late = ann.send(old_sheet, "submit", filled(old_sheet, support=["supported"]))
    assert "went to its history" in late.content.decode()
    assert oracle() is None
    assert len(ann.label(["supported"], ann.sheet(stored.pk))["chunks"]) == 2
    assert oracle() == 1
    with as_of(dataset, "before") as then:
        ledger = load_one(then, stored.pk)
        ledger.settle()
        assert (ledger.state.oracles["faithfulness"], len(ledger.row.sources)) == (0, 1)
    copy = import_bytes(export(dataset), "copy").dataset
    assert export(copy) == export(dataset)


def test_a_file_of_labels_on_other_sources_never_counts(command):
    dataset_of(agent("a", "supported"), on_chunks("b"), agent("c"))
    evidence = {"chunk": 1, "text": "Basis"}
    imported = import_rows([on_chunks("a"), agent("b", "supported", evidence), on_chunks("c")])
    assert [oracle(key) for key in "abc"] == [1, 0, 0]
    assert "do not count" in " ".join(imported.warnings)
    command("undo-import", "support", Row.objects.first().dataset.imports.latest("pk").pk)
    assert (oracle("c"), Row.objects.get(key="c").chunks_only) == (None, False)


def test_an_upgrade_keeps_labelled_rows_on_their_chunks():
    dataset_of(agent("a", "unsupported"), agent("b"), row("c"))
    Row.objects.update(has_tool_results=False)
    module = "labeling.{}.migrations.{}_tools_as_sources".format
    import_module(module("datasets", "0004")).mark_rows_with_tool_results(apps, None)
    import_module(module("annotation", "0006")).keep_meaning_of_labels(apps, None)
    marks = Row.objects.order_by("key").values_list("has_tool_results", "chunks_only")
    assert list(marks) == [(True, True), (True, False), (False, False)]


@pytest.mark.embedded_only
def test_a_saved_gate_goes_on_without_the_results(judge, endpoint, command, tmp_path):
    (tmp_path / "plain.jsonl").write_text(jsonl([row()]))
    (tmp_path / "agent.jsonl").write_text(jsonl([agent()]))
    rule = ["--judge", "mock", "--require", f"{RAGAS}>=0"]
    command("gate", "plain.jsonl", *rule, "--save", "old.json")
    assert "against the chunks alone" in command("gate", "agent.jsonl", "--config", "old.json")
    assert requests_with_result(endpoint) == []
    command("gate", "agent.jsonl", *rule, "--save", "new.json")
    assert len(requests_with_result(endpoint)) == 1
    command("gate", "plain.jsonl", "--config", "new.json")


@pytest.mark.embedded_only
def test_a_saved_threshold_keeps_its_pin_until_its_rows_are_labelled_again(score, command):
    rows = [on_chunks(f"bad {n}", answer="It is invented.") for n in range(6)]
    rows += [agent(f"good {n}", "supported", labelled_against="chunks") for n in range(6)]
    old_pin = score(dataset_of(*rows), OLD).pins.get()
    command("decide", "support", "--sign")
    gate = ["gate", "support", "--judge", "mock", "--require", f"{RAGAS}>=calibrated on 50%"]
    assert old_pin.short in command(*gate)
    command("dataset", "label-again", "support")
    assert "out of date" in command(*gate, code=2)


@pytest.mark.embedded_only
def test_a_gold_run_and_an_exported_metric_read_the_result(score, endpoint):
    run = score(dataset_of(agent("a", "supported")), RAGAS, gold=True)
    assert (run.scores.count(), len(requests_with_result(endpoint))) == (2, 2)
    module = {}
    exec(as_module(run.pins.get()), module)
    module["score"](question="Which?", answer=CLAIM, tool_results=[AS_READ])
    assert len(requests_with_result(endpoint)) == 3


def test_labels_carry_only_between_the_same_results_and_earlier_turns():
    asked = {"role": "user", "text": "About my other project."}
    dataset_of(
        agent("a", "supported", {"chunk": 1, "text": "Basis"}, rag_version="v1"),
        agent("a", rag_version="same", contexts=["A chunk."]),
        agent("a", rag_version="other result", unscored_context=[CALL | {"text": "Plan: Pluss"}]),
        agent("a", rag_version="other turns", unscored_context=[asked, CALL]),
    )
    carried = Label.objects.filter(origin="carried").values_list("row__rag_version", flat=True)
    assert list(carried) == ["same"]


@pytest.mark.embedded_only
def test_evidence_in_a_result_survives_masking(command, tmp_path):
    call = CALL | {"text": "ann@example.com has Basis"}
    given = agent("a", "supported", {"chunk": 1, "text": "Basis"}, unscored_context=[call])
    (tmp_path / "rows.jsonl").write_text(jsonl([given]))
    command("import", "rows.jsonl", "--dataset", "support", "--mask")
    evidence, result = Label.objects.get().evidence, Row.objects.get().sources[1].text
    assert ("@" in result, result[evidence["start"] : evidence["end"]]) == (False, "Basis")


@pytest.mark.parametrize("format", ["ragas", "deepeval", "csv", "xlsx"])
def test_an_export_has_the_result_and_imports_as_the_same_row(command, tmp_path, format):
    dataset_of(agent(conversation_id="c"))
    name = f"rows.{format if format in ('csv', 'xlsx') else 'json'}"
    command("export", "support", "--format", format, "--out", name)
    if name.endswith("json"):
        assert json.dumps(["A chunk.", AS_READ]) in (tmp_path / name).read_text()
    command("import", name, "--dataset", "copy")
    assert len(set(Row.objects.values_list("digest", "conversation"))) == 1


@pytest.mark.embedded_only
def test_the_labelling_sheet_shows_the_result_and_takes_evidence_from_it(command, tmp_path):
    dataset_of(agent())
    command("export", "support", "--format", "labelling", "--out", "sheet.xlsx")
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    cells = {heading.value: cell for heading, cell in book["Claims"].iter_cols(max_row=2)}
    assert cells["results of tools"].value == AS_READ
    cells["verdict"].value, cells["evidence"].value = "Supported", "plan: basis"
    book.save(tmp_path / "sheet.xlsx")
    command(
        "import-labels", "sheet.xlsx", "--dataset", "support", "--annotator", "expert", "--store"
    )
    assert Label.objects.get().evidence["chunk"] == 1


def test_control_rows_keep_the_results_or_swap_them():
    other = [CALL | {"text": "Plan: Pluss"}]
    dataset = dataset_of(
        agent("a", contexts=["One.", "Two."], unscored_context=other), agent("b", contexts=[])
    )
    get_or_make_controls(dataset, list(Row.objects.values_list("pk", flat=True)))
    made = {(item.source.key, item.kind): item.row.source_texts for item in Control.objects.all()}
    assert made == {
        ("a", "reordered"): ["Two.", "One.", "Plan: Pluss"],
        ("b", "swapped"): ["Plan: Pluss"],
    }
