"""Ordinary values that look like a failed score, a message, a path or a field, and are none."""

import json

import pytest

from evalapp.files.imports.importing import import_file
from evalapp.files.rows.row_file import RowFile
from labeling.datasets.models import Row
from tests.cast import dataset_of, jsonl, row
from tests.files.reading import Read, workbook, written

PLAIN = {"question": "When?", "contexts": "It opens at seven.", "answer": "At seven."}


@pytest.fixture(params=["csv", "jsonl"])
def read(request, tmp_path):
    def read(given):
        content = [list(given), list(given.values())] if request.param == "csv" else jsonl([given])
        return Read(written(tmp_path, content, f"rows.{request.param}"))

    return read


@pytest.mark.parametrize(
    ("column", "text", "score"),
    [
        ("faithfulness_reason", "The answer contains an error about the date.", 0),
        ("faithfulness_reason", "Error: the answer says 5 but the context says 7.", 0),
        ("faithfulness_reason", "ValueError is not mentioned in the context.", 0),
        ("faithfulness_reason", "Error 404 is not covered by the context.", 0),
        ("faithfulness_reason", "Failed to call out the exception for minors.", 0),
        ("comment", "Error: wrong price", 0),
        ("message", "Error 500 when I log in", 0),
        ("faithfulness_error", "0.25", 0),
        ("faithfulness_error", "No error", 0),
        ("faithfulness_errors", "2", 0),
        ("skipped", "N", 0),
        ("faithfulness_reason", "Error: something went wrong", None),
        ("faithfulness_reason", "Error: the answer is empty", None),
        ("faithfulness_reason", "Error: it does not fit in the context window", None),
        ("faithfulness_reason", "Failed to parse: The answer says 5, so", None),
        ("faithfulness_error", "429", None),
    ],
)
def test_a_true_zero_is_told_from_a_failure(read, column, text, score):
    assert read(PLAIN | {"faithfulness": 0.0, column: text}).scores[0]["faithfulness"] == score


@pytest.mark.parametrize("field", ["question", "answer", "reference"])
@pytest.mark.parametrize(
    "text",
    [
        '{"query": "status:open", "size": 10}',
        '{"message": "Invalid token", "code": 401}',
        '{"from": "customer", "message": "Where is it?", "order": 17}',
        '{"type": "function", "value": "x"}',
        '[{"type": "model", "value": "X200"}]',
        '{"value": 12, "unit": "kg"}',
    ],
)
def test_a_text_that_is_json_stays_whole(read, field, text):
    assert read(PLAIN | {field: text}).rows[0][field] == text


@pytest.mark.parametrize("column", ["Input/Output", "Question/Answer", "result.value"])
def test_a_column_that_looks_like_a_path_is_a_tag_beside_the_answer(read, column):
    assert read(PLAIN | {column: "fine"}).tags == [{column: "fine"}]


def test_a_few_words_under_a_doubtful_name(read):
    file = read({"question": "When?", "answer": "Now.", "document": "Pricing FAQ", "gold": "Now"})
    assert (file.chunks, file.tags) == ([[]], [{"document": "Pricing FAQ"}])
    assert any(warning.startswith("`gold` was read as the reference") for warning in file.warnings)
    assert read({"问题": "几点?", "回答": "七点", "上下文": "泳池七点开门"}).chunks == [
        ["泳池七点开门"]
    ]


def test_a_sheet_that_is_named_for_a_topic_is_read(tmp_path):
    cells = [list(PLAIN), list(PLAIN.values())]
    path = workbook(tmp_path, **dict.fromkeys(["Notes", "IT Help", "Release notes", "FAQ"], cells))
    assert [tags["sheet"] for tags in Read(path).tags] == ["IT Help", "Release notes", "FAQ"]


@pytest.mark.parametrize("kind", ["jsonl", "csv", "xlsx", "ragas", "deepeval"])
def test_an_export_gives_back_texts_that_look_like_messages(command, tmp_path, kind):
    texts = {
        "question": json.dumps([{"role": "system", "content": "Be brief."}]),
        "contexts": [json.dumps({"title": "Refunds", "content": "30 days"})],
        "answer": json.dumps({"role": "assistant", "content": "Hello."}),
        "reference": json.dumps([{"text": "Hello."}]),
    }
    dataset_of(row())
    Row.objects.update(**texts)
    command("export", "support", "--format", kind, "--out", "out")
    copy = import_file(RowFile(tmp_path / "out", "out"), "copy").dataset
    assert Row.objects.of(copy).values(*texts).get() == texts
