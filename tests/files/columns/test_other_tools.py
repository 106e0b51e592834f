"""Exports of other evaluation tools and of people's scripts: their nesting, and failed scores."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import parse_mapping
from labeling.errors import InputError
from tests.files.reading import Read, written

ROW = {"question": "Q?", "contexts": ["C."], "answer": "A.", "reference": "R."}
USER, BOT = {"role": "user", "content": "Q?"}, {"role": "assistant", "content": "A."}


@pytest.fixture(params=["jsonl", "csv"])
def read(request, tmp_path):
    """Of rows as JSON Lines, and as a table whose lists and objects are JSON."""

    def cell(value):
        return value if isinstance(value, str | None) else json.dumps(value)

    def read(*rows, **options):
        if request.param == "jsonl":
            text = "\n".join(map(json.dumps, rows))
            return Read(written(tmp_path, text, "rows.jsonl"), **options)
        header = list({name: None for row in rows for name in row})
        cells = [[cell(row.get(name)) for name in header] for row in rows]
        return Read(written(tmp_path, [header, *cells]), **options)

    return read


def values(read, name):
    return [scores[name] for scores in read.scores]


@pytest.mark.parametrize(
    "row",
    [
        {
            "inputs.query": "Q?",
            "inputs.context": "C.",
            "inputs.response": "A.",
            "inputs.ground_truth": "R.",
        },
        {
            "inputs": {"question": "Q?"},
            "outputs": {"answer": "A.", "documents": ["C."]},
            "reference_outputs": {"answer": "R."},
        },
        {
            "input": {"query": "Q?"},
            "output": {"text": "A.", "contexts": ["C."]},
            "expected_output": {"text": "R."},
        },
        {
            "example": {"inputs": {"question": "Q?"}, "outputs": {"answer": "R."}},
            "run": {"outputs": {"answer": "A.", "context": "C."}},
        },
        {
            "inputs": {"messages": [USER]},
            "outputs": {"messages": [USER, BOT], "docs": ["C."]},
            "gold": "R.",
        },
        {"inputs": "Q?", "context": "C.", "outputs": "A.", "targets": "R."},
        {"query": "Q?", "knowledge": "C.", "assistant_response": "A.", "truth": "R."},
        {"Frage": "Q?", "Kontext": "C.", "Antwort": "A.", "Musterantwort": "R."},
        {"问题": "Q?", "上下文": "C.", "回答": "A.", "标准答案": "R."},
        {
            "input": [USER],
            "contexts": ["C."],
            "predictions": [{"text": "A."}],
            "targets": [{"speaker": "agent", "text": "R."}],
        },
        {
            "messages": [{"role": "system", "content": "Be kind."}, USER],
            "context": "C.",
            "output": BOT,
            "ideal": "R.",
        },
        {
            "input": {"messages": [{"type": "human", "content": [{"type": "text", "text": "Q?"}]}]},
            "context": "C.",
            "output": "A.",
            "expected": "R.",
        },
    ],
)
def test_the_fields_are_found_without_a_mapping(read, row):
    result = read(row)
    assert (result.rows, result.warnings, result.tags) == ([ROW], [], [{}])


def test_a_weak_name_gives_way_to_a_surer_one_and_to_its_value(read):
    result = read(ROW | {"document": "Handbook", "target": "staff"})
    assert (result.rows, result.tags) == ([ROW], [{"document": "Handbook", "target": "staff"}])
    result = read({"question": "Q?", "answer": "A.", "document": "handbook.pdf", "truth": True})
    assert (result.chunks, result.records[0].reference) == ([[]], None)


def test_an_answer_that_is_json_stays_whole(read):
    answer = '{"answer": "A.", "confidence": 0.5}'
    assert read(ROW | {"answer": answer}).records[0].answer == answer


def test_one_column_may_hold_two_fields_and_two_columns_the_chunks(read):
    mapping = parse_mapping(["contexts=a", "contexts=b", "reference=a"])
    (row,) = read({"question": "Q?", "answer": "A.", "a": "x", "b": "y"}, mapping=mapping).records
    assert (row.contexts, row.reference) == (["x", "y"], "x")


@pytest.mark.parametrize(
    "chunks",
    [
        {"page_content": "c", "metadata": {"page": 1}},
        [json.dumps({"text": "c", "doc_id": 7, "score": 0.5})],
        ["Document(metadata={'page': 1}, page_content='c')"],
        json.dumps(json.dumps([{"page_content": "c"}], indent=1)),
        json.dumps(json.dumps(json.dumps(["c"]))),
        ["deepeval_source=a, b.md,deepeval_context=c"],
    ],
)
def test_what_wraps_a_chunk_is_no_part_of_it(read, chunks):
    assert read(ROW | {"contexts": chunks}).chunks == [["c"]]


def test_a_chunk_that_is_json_stays_whole(read):
    chunk = '{"text": "Blue mug", "price": 3}'
    assert read(ROW | {"contexts": [chunk]}).chunks == [[chunk]]


@pytest.mark.parametrize("column", ["turns", "messages", "user_input"])
def test_a_conversation_gives_a_row_for_each_answer(read, column):
    later = [{"role": "user", "content": "R?"}, {"role": "assistant", "content": "B."}]
    turns = [USER, BOT | {"retrieval_context": ["c"]}, *later]
    result = read({"id": "chat", column: turns, "lang": "en", "coherence": 0.5})
    rows = [(row.id, row.question, row.answer, row.contexts) for row in result.records]
    assert rows == [("chat-1", "Q?", "A.", ["c"]), ("chat-2", "R?", "B.", [])]
    earlier = [[message.text for message in row.unscored_context] for row in result.records]
    assert (earlier, result.scores) == ([[], ["Q?", "A."]], [{}, {}])
    assert result.tags == [{"lang": "en"}] * 2
    assert "`coherence` was left out" in result.warnings[0]


def test_a_nul_and_half_an_emoji_do_not_spoil_the_file(tmp_path):
    line = json.dumps(ROW | {"contexts": ["a\0b"], "answer": "A\ud83d"})
    result = Read(written(tmp_path, line, "rows.jsonl"))
    assert (result.chunks, result.records[0].answer) == ([["ab"]], "A\ufffd")
    assert "A NUL was dropped" in result.warnings[0]


@pytest.mark.parametrize(
    "column", ["faithfulness", "Faithfulness Score", "faithfulness/v1/score", "mine"]
)
@pytest.mark.parametrize("sign", [-1, -999, "timeout", "ERROR", "RateLimitError: slow down"])
def test_a_sign_of_failure_is_a_nan(read, column, sign):
    result = read(*(ROW | {column: value} for value in (0.5, sign, 0)))
    assert values(result, column) == [0.5, None, 0]
    assert f"`{column}` was read as NaN" in " ".join(result.warnings)


@pytest.mark.parametrize(
    ("beside", "value"),
    [
        ({"toxicity_reason": "Error code: 500"}, None),
        ({"Toxicity Explanation": "Failed to parse the reply."}, None),
        ({"toxicity/rationale": "Fehler: keine Antwort"}, None),
        ({"toxicity_error": "The quota is used up."}, None),
        ({"toxicity_status": "error"}, None),
        ({"error": "openai.APITimeoutError"}, None),
        ({"invalid_result": True}, None),
        ({"toxicity_reason": "Factual error: it opens at seven."}, 0),
        ({"toxicity_reason": "Failed to mention the price."}, 0),
        ({"toxicity_reason": "Error in the second sentence."}, 0),
        ({"toxicity_status": "failed"}, 0),
        ({"toxicity_error": False}, 0),
        ({"bias_error": "Timed out."}, 0),
        ({"error": "0.00 is under the threshold of 0.8"}, 0),
    ],
)
def test_a_zero_beside_an_error_is_a_nan(read, beside, value):
    result = read(ROW | {"toxicity_score": 0.0} | beside)
    assert values(result, "toxicity_score") == [value]
    assert any("read as NaN" in warning for warning in result.warnings) == (value is None)


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (
            {"feedback_scores": [{"name": "hallucination", "value": 0.0, "scoring_failed": True}]},
            "hallucination",
        ),
        (
            {"scores": [{"key": "hallucination", "score": 0, "comment": "Error: 429"}]},
            "hallucination",
        ),
        (
            {"metricsData": [{"name": "Hallucination", "score": 0, "error": "No reply."}]},
            "Hallucination",
        ),
        (
            {"metrics": {"hallucination": {"score": 0, "error": "No reply."}}},
            "metrics.hallucination",
        ),
        (
            {"hallucination": {"value": 0, "explanation": "JSONDecodeError: line 1"}},
            "hallucination",
        ),
    ],
)
def test_a_result_that_says_it_failed(read, columns, name):
    (score,) = read(ROW | columns).records[0].external_scores
    assert (score.name, score.metric, score.value) == (name, "hallucination", None)


def test_promptfoo(tmp_path):
    def result(**component):
        component |= {"score": 0, "assertion": {"type": "context-faithfulness"}}
        return {
            "vars": {"query": "Q?", "context": "C.", "reference": "R."},
            "response": {"output": "A."},
            "score": 0,
            "error": component["reason"],
            "failureReason": 1,
            "gradingResult": {"componentResults": [component]},
        }

    results = [
        result(reason="0.00 is < 0.8"),
        result(reason="No output", metadata={"graderError": True}),
    ]
    read = Read(written(tmp_path, json.dumps({"results": {"results": results}}), "out.json"))
    assert read.rows == [ROW, ROW]
    assert read.scores == [
        {"score": value, "namedScores.faithfulness": value} for value in (0, None)
    ]


def test_a_rare_stray_value_does_not_turn_scores_into_a_tag(read):
    cells = [0.5] * 40 + ["see notes", 7]
    result = read(*(ROW | {"ragas_faithfulness": cell} for cell in cells))
    assert values(result, "ragas_faithfulness") == [0.5] * 40 + [None, None]


def test_minus_one_among_whole_numbers_is_a_class(read):
    result = read(*(ROW | {"sentiment": value} for value in (-1, 0, 1)))
    assert [tags["sentiment"] for tags in result.tags] == ["-1", "0", "1"]


@pytest.mark.parametrize(
    ("column", "metric"),
    [
        ("toxicity/v1/score", "toxicity"),
        ("metrics.bias.value", "bias"),
        ("feedback.hallucination", "hallucination"),
        ("outputs.noise_sensitivity.score", "noise_sensitivity"),
        ("toxicity/v1/justification", None),
    ],
)
def test_a_nested_score_keeps_its_metrics_name(column, metric):
    assert metric_named(column) == metric


def test_objects_and_short_lists_give_tags(read):
    result = read(
        ROW | {"metadata": {"topic": " fees ", "user": {"share": 0.5}}, "kinds": ["a", "b"]}
    )
    assert result.tags == [
        {"metadata.topic": "fees", "metadata.user.share": "0.5", "kinds": "a, b"}
    ]
    assert result.warnings == []


@pytest.mark.parametrize("label", ["Mittelwert", "Total général", "Среднее:", "平均", "Mean (n=1)"])
def test_a_line_of_totals_in_any_language(tmp_path, label):
    lines = [["question", "answer", "bias"], ["Total cost", "", "1"], [label, "", "1"]]
    assert [row.question for row in Read(written(tmp_path, lines)).records] == ["Total cost"]


@pytest.mark.parametrize(
    ("marks", "ratings"),
    [
        (["pass", "FAIL", "", "N/A"], [1, 0, None, None]),
        ([True, False, "Ja", "нет", "👍"], [1, 0, 1, 0, 1]),
        ([1, 0, 1], [1, 0, 1]),
        ([1, 1, 2, 5, "4,5"], [0, 0, 0.25, 1, 0.875]),
        (["4/5", "1 star", "★★★☆☆"], [0.75, 0, 0.5]),
        ([0.25, "50%", 1], [0.25, 0.5, 1]),
    ],
)
def test_marks_become_ratings(read, marks, ratings):
    result = read(*(ROW | {"mark": mark} for mark in marks), mapping={"rating": "mark"})
    stored = [[rating.value for rating in row.human_scores] for row in result.records]
    assert stored == [[] if rating is None else [rating] for rating in ratings]
    assert not any(result.tags + result.scores)


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ([1, 1], "every number in `mark` is 1"),
        ([3, 10], "`mark` is 10, and runs from 3 to 10"),
        ([0, 5], "`mark` is 0"),
        (["pass", "maybe"], "`mark` is maybe"),
    ],
)
def test_marks_of_an_unknown_scale_are_refused(read, marks, cause):
    with pytest.raises(InputError, match=cause):
        read(*(ROW | {"mark": mark} for mark in marks), mapping={"rating": "mark"})


def test_each_column_of_marks_is_one_person(read):
    mapping = parse_mapping(["rating=first", "rating=human_faithfulness"])
    (row,) = read(ROW | {"first": "pass", "human_faithfulness": 2}, mapping=mapping).records
    assert [(rating.annotator, rating.metric, rating.value) for rating in row.human_scores] == [
        ("first", "rating", 1),
        ("human_faithfulness", "faithfulness", 0.25),
    ]


def test_two_spellings_of_a_rag_version_are_named(read):
    versions = ["main", "MAIN", "v1.0", "v10"]
    (warning,) = read(*(ROW | {"rag_version": version} for version in versions)).warnings
    assert warning.startswith("`MAIN` and `main` are two RAG versions")


KEYS = [
    "id",
    "question",
    "answer",
    "contexts",
    "reference",
    "inputs",
    "outputs",
    "messages",
    "role",
    "content",
    "text",
    "score",
    "scores",
    "name",
    "error",
    "bias",
    "metricsData",
    "gradingResult",
    "componentResults",
    "mark",
]
PLAIN = st.sampled_from([None, True, 0, -1, 0.5, 3, "", "user", "Error:", "[{", USER, BOT])
NESTED = st.recursive(
    PLAIN,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(
    st.sampled_from([{}, ROW]),
    st.dictionaries(st.sampled_from(KEYS), NESTED, max_size=4),
    st.booleans(),
)
def test_any_nesting_is_read_or_refused_by_name(tmp_path_factory, base, more, is_table):
    row = base | more
    content = [list(row), list(map(json.dumps, row.values()))] if is_table else json.dumps(row)
    path = written(tmp_path_factory.getbasetemp(), content, "rows.csv" if is_table else "rows.json")
    try:
        assert Read(path, mapping={"rating": "mark"} if "mark" in row else {}).rows
    except InputError as error:
        assert str(error).startswith(path.name)
