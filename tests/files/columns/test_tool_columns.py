"""Tool calls in the files that DeepEval and Ragas save, and in those that we write for them."""

import pytest

from evalapp.judging.measurement.environment import seal
from labeling.datasets.models import Row
from tests.agents import PLAN, USAGE, made, turn
from tests.cast import dataset_of, jsonl, row
from tests.files.exported import export, imported
from tests.files.reading import Read, written

pytestmark = pytest.mark.embedded_only
CALLED = [("get_plan", {"project": "p-17"}, '{"limit": 12}')]


@pytest.fixture(autouse=True)
def sealed():
    seal()


def calls_in(path):
    (record,) = Read(path).records
    messages = [message.as_message() for message in record.unscored_context]
    calls = [(call.name, call.named_arguments, call.text) for call in messages]
    return calls, record.expected_tools_as_json


@pytest.mark.parametrize("kind", ["json", "csv", "jsonl"])
def test_the_calls_in_a_file_of_deepeval(tmp_path, kind):
    from deepeval.dataset import EvaluationDataset, Golden
    from deepeval.test_case import ToolCall

    plan = {"name": "get_plan", "input_parameters": {"project": "p-17"}}
    golden = Golden(
        input="What is my limit?",
        actual_output="It is 12.",
        tools_called=[ToolCall(**plan, output={"limit": 12}, reasoning="To see.")],
        expected_tools=[ToolCall(**plan), ToolCall(name="get_usage")],
    )
    EvaluationDataset(goldens=[golden]).save_as(kind, str(tmp_path), "saved")
    assert calls_in(tmp_path / f"saved.{kind}") == (CALLED, [PLAN, {"name": "get_usage"}])


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_the_calls_in_a_file_of_ragas(tmp_path, kind):
    from ragas import EvaluationDataset, MultiTurnSample
    from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

    call = ToolCall(name="get_plan", args={"project": "p-17"})
    messages = [
        HumanMessage(content="What is my limit?"),
        AIMessage(content="", tool_calls=[call]),
        ToolMessage(content='{"limit": 12}'),
        AIMessage(content="It is 12."),
    ]
    saved = EvaluationDataset([MultiTurnSample(user_input=messages, reference_tool_calls=[call])])
    getattr(saved, f"to_{kind}")(tmp_path / f"saved.{kind}")
    assert calls_in(tmp_path / f"saved.{kind}") == (CALLED, [PLAN])


def test_a_column_that_lists_no_calls_stays_a_tag(tmp_path):
    cells = [
        ["question", "answer", "tool_calls", "expected_tools"],
        ["Why?", "So.", "3", "none"],
        ["Why?", "So.", "", ""],
        ["Why?", "So.", "['search']", "[]"],
    ]
    read = Read(written(tmp_path, cells))
    assert read.tags == [{"tool_calls": "3", "expected_tools": "none"}, {}, {}]
    assert [record.expected_tools for record in read.records] == [None, None, []]
    assert "`expected_tools` was read as a tag" in " ".join(read.warnings)


def test_calls_as_openai_writes_them(tmp_path):
    call = {"type": "function", "function": {"name": "get_plan", "arguments": '{"project":"p-17"}'}}
    path = written(tmp_path, jsonl([row(tool_calls=[call], expectedTools=[call])]), "rows.jsonl")
    assert calls_in(path) == ([("get_plan", {"project": "p-17"}, "")], [PLAN])


def test_ragas_scores_an_export_as_we_do(db, tmp_path):
    import ragas
    from ragas.metrics.collections import ToolCallF1

    dataset = dataset_of(turn("right"), turn("half", expected=[PLAN]), row("plain"))
    path = written(tmp_path, export(dataset, "ragas-turns"), "rows.jsonl")
    right, half, plain = ragas.EvaluationDataset.from_jsonl(path)
    values = [
        ToolCallF1()
        .score(user_input=sample.user_input, reference_tool_calls=sample.reference_tool_calls)
        .value
        for sample in (right, half)
    ]
    assert (values, plain.reference_tool_calls) == ([1, 0.6667], None)


def test_expected_tools_leave_the_plain_export_for_ragas_single_turn(db, tmp_path):
    import ragas

    path = written(tmp_path, export(dataset_of(turn(), row("plain")), "ragas"), "rows.jsonl")
    assert ragas.EvaluationDataset.from_jsonl(path).get_sample_type() is ragas.SingleTurnSample


def test_a_masked_number_is_hidden_and_equal_in_a_call_and_an_expected_one(command, tmp_path):
    call = {"name": "ring", "arguments": {"phone": 4155550123, "tries": 2}}
    written(tmp_path, jsonl([row(tools_called=[call], expected_tools=[call])]), "rows.jsonl")
    command("import", "rows.jsonl", "--dataset", "support", "--mask")
    stored = Row.objects.get()
    (expected,) = stored.expected_calls
    assert (expected.arguments["phone"][:7], expected.arguments["tries"]) == ("[PHONE_", 2)
    assert stored.tool_calls == [expected]


def test_deepeval_reads_the_calls_of_an_export(db, tmp_path):
    from deepeval.dataset import EvaluationDataset

    path = written(tmp_path, export(dataset_of(turn(), row("plain")), "deepeval"), "rows.json")
    loaded = EvaluationDataset()
    loaded.add_goldens_from_json_file(str(path))
    with_tools, plain = loaded.goldens
    for calls in (with_tools.tools_called, with_tools.expected_tools):
        assert [{"name": call.name, "arguments": call.input_parameters} for call in calls] == [
            PLAN,
            USAGE,
        ]
    assert (plain.tools_called, plain.expected_tools) == (None, None)


@pytest.mark.parametrize("kind", ["ragas", "ragas-turns", "deepeval"])
def test_an_export_comes_back_as_the_same_rows(db, kind):
    with_result = turn(earlier=(), calls=()) | {"unscored_context": [made(PLAN, "Basis")]}
    dataset = dataset_of(with_result, turn("none", (), [], earlier=()), row("plain"))
    copy = imported(export(dataset, kind), "rows.json", "copy").dataset
    stored = [
        list(Row.objects.of(of).order_by("pk").values_list("digest", "expected_tools"))
        for of in (dataset, copy)
    ]
    assert stored[0] == stored[1]
