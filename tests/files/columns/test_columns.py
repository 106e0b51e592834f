"""Which column is what, and the spellings of chunks and scores."""

import json

import pytest

from evalapp.files.columns.metric_names import metric_named
from labeling.errors import InputError
from tests.files.reading import Read, written


@pytest.fixture
def read(tmp_path):
    """Of a CSV file with these columns beside a question and an answer."""

    def read(columns, **options):
        cells = zip(
            *(cell if isinstance(cell, list) else [cell] for cell in columns.values()),
            strict=True,
        )
        rows = [[f"Q{n}?", "A.", *more] for n, more in enumerate(cells)]
        return Read(written(tmp_path, [["question", "answer", *columns], *rows]), **options)

    return read


@pytest.mark.parametrize(
    "cell",
    [
        '["b", "a"]',
        "['b', \"a\",]",
        "['b' 'a']",
        "('b', 'a')",
        "array(['b', 'a'], dtype=object)",
        "[np.str_('b'), np.str_('a')]",
        "[{'text': 'b', 'score': -0.5, 'page': nan}, {'content': 'a', 'new': True}]",
        "[{'text': 'b'}\n {'text': 'a'}]",
        "[Document(metadata={'page': 1}, page_content='b'), Document(page_content='a')]",
        "[(Document(page_content='b'), 0.9), (Document(page_content='a'), 0.8)]",
        "[Document(metadata={'source': PosixPath('x')}, page_content='b'), {'text': 'a'}]",
        '[{"node": {"text": "b"}, "score": 0.2}, {"node": {"text": "a"}}]',
        json.dumps('["b", "a"]'),
    ],
)
def test_a_list_in_a_cell(read, cell):
    found = read({"contexts": cell})
    assert (found.chunks, found.warnings) == ([["b", "a"]], [])


@pytest.mark.parametrize("cell", ["[1] Smith said so.", "[Source: a.pdf] Text", '{"price": 3}'])
def test_a_plain_text_is_one_chunk(read, cell):
    found = read({"contexts": cell})
    assert (found.chunks, found.warnings) == ([[cell]], [])


def test_a_header_may_have_a_lesser_name_twice(tmp_path):
    rows = [["question", "answer", "context", "context"], ["Q?", "A.", "a", "a"]]
    assert Read(written(tmp_path, rows)).chunks == [["a"]]


@pytest.mark.parametrize("cell", ["", "[]", "nan", "None"])
def test_no_chunks(read, cell):
    found = read({"contexts": ["a", cell]})
    assert (found.chunks, found.warnings) == ([["a"], []], ["There are no chunks (1 row: line 3)."])


def test_a_cell_is_never_run(read, tmp_path):
    cell = f"['a', open({str(tmp_path / 'made')!r}, 'w').name]"
    with pytest.raises(InputError, match="a list written as text that cannot be read"):
        read({"contexts": cell})
    assert read({"contexts": cell}, chunk_separator="none").chunks == [[cell]]
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("column", "cell", "chunks", "said"),
    [
        ("retrieval_context", "b|a", ["b", "a"], "split at each `|`"),
        ("context", "b|||a", ["b", "a"], "split at each `|||`"),
        ("context", "b | a", ["b | a"], "kept as one chunk, though it has `|`"),
        ("context", "|b|c|\n|||", ["|b|c|\n|||"], "kept as one chunk"),
        ("context", "b\n\n---\n\na", ["b\n\n---\n\na"], r"`\n\n---\n\n`"),
        ("contexts", "[“b”, “a”]", ["[“b”, “a”]"], "not one of quoted texts"),
        ("contexts", "Found: ['b', 'a']", ["Found: ['b', 'a']"], "looks like a list"),
        ("contexts", '"b", "a"', ['"b", "a"'], "looks like a list"),
        ("contexts", "[['b', 'a']]", ["b", "a"], "a list of lists"),
        ("contexts", "7", ["7"], "is a number"),
        ("retrieval_context", "b;a", ["b;a"], "`;`"),
        ("contexts", "[\"['b', 'a']\"]", ["['b', 'a']"], "reads like a list"),
    ],
)
def test_what_may_be_joined_chunks_is_never_silent(read, column, cell, chunks, said):
    found = read({column: cell})
    assert (found.chunks, said in found.warnings[0]) == ([chunks], True)


@pytest.mark.parametrize("cell", ["[None, 'b', 'a']", '["b", null, "a"]'])
def test_an_empty_place_in_a_list_is_left_out_and_named(read, cell):
    found = read({"contexts": cell})
    assert (found.chunks, "an empty place" in found.warnings[0]) == ([["b", "a"]], True)


def test_a_line_for_each_chunk_is_never_silent(read, tmp_path):
    assert "has `\\n` in it" in read({"contexts": "b\na"}).warnings[0]
    assert read({"context": "b\na"}).warnings == []
    lines = [["question", "answer", "context"], ["Q?", "A.", "b"], ["Q?", "A.", "a"]]
    (warning,) = Read(written(tmp_path, lines)).warnings
    assert ("with another chunk" in warning, "line 3" in warning) == (True, True)


def test_a_chunk_separator_settles_it(read):
    found = read({"context": "b|c\r\n\r\na"}, chunk_separator=r"\n\n")
    assert (found.chunks, found.warnings) == ([["b|c", "a"]], [])
    assert read({"retrieval_context": "b|a"}, chunk_separator="none").chunks == [["b|a"]]


@pytest.mark.parametrize(
    "name", ["context_{}", "Chunk {}", "contexts.{}", "retrieved_contexts[{}]"]
)
def test_numbered_columns_are_chunks_in_the_order_of_their_numbers(read, name):
    found = read({name.format(n): text for n, text in ((10, "c"), (1, "a"), (2, "b"), (3, ""))})
    assert (found.chunks, found.tags, found.warnings) == ([["a", "b", "c"]], [{}], [])


def test_a_numbered_column_is_one_chunk_whatever_it_holds(read):
    found = read({"context_1": "a|||b\n\nc", "context_2": "7"})
    assert (found.chunks, found.warnings) == ([["a|||b\n\nc", "7"]], [])


def test_a_list_with_real_line_breaks_in_its_texts(read):
    assert read({"contexts": "['a\nb\\t', 'c']"}).chunks == [["a\nb\t", "c"]]


def test_fields_inside_objects_are_mapped_by_their_paths(tmp_path):
    row = {"sent": {"q": "Q?"}, "got": {"a": ["A."], "search": {"hits": ["a"]}}}
    path = written(tmp_path, json.dumps(row), "rows.jsonl")
    with pytest.raises(InputError, match=r"The row has: sent\.q, got\.a"):
        Read(path)
    mapping = {"question": "sent.q", "answer": "got.a", "contexts": "got.search.hits"}
    (record,) = Read(path, mapping=mapping).records
    assert (record.question, record.answer, record.contexts) == ("Q?", "A.", ["a"])


def test_numbered_columns_of_any_name_can_be_mapped(read):
    assert read({"hit_1": "b", "hit_2": "a"}, mapping={"contexts": "hit_*"}).chunks == [["b", "a"]]


@pytest.mark.parametrize(
    ("columns", "field", "other"),
    [
        ({"contexts": "a", "retrieved_contexts": "b"}, "contexts", "retrieved_contexts"),
        ({"documents": "a", "passages": "b"}, "contexts", "passages"),
        ({"response": "b"}, "answer", "response"),
        ({"Answer": "b"}, "answer", "Answer"),
        ({"answer": "b"}, "answer", "answer (2)"),
        ({"generated_answer": "b"}, "answer", "generated_answer"),
    ],
)
def test_two_columns_for_one_field_are_named_and_a_mapping_settles_it(read, columns, field, other):
    with pytest.raises(InputError) as refusal:
        read(columns)
    assert f"` and `{other}` could each be the {field}" in str(refusal.value)
    assert read(columns, mapping={field: other}).rows[0][field] in ("b", ["b"])


def test_a_count_of_documents_is_no_chunk(read):
    found = read({"retrieved_docs": "5"})
    assert (found.chunks, found.tags) == ([[]], [{"retrieved_docs": "5"}])


@pytest.mark.parametrize("surer", ["contexts", "context"])
def test_a_lesser_name_beside_a_surer_one_is_a_warning(read, surer):
    found = read({surer: "a", "source_documents": "b.pdf"})
    assert (found.chunks, found.tags) == ([["a"]], [{"source_documents": "b.pdf"}])
    assert "`source_documents` could also be the contexts" in found.warnings[0]


def test_printed_lists_and_objects_read_as_they_do_in_json(read):
    claims = [{"text": "A.", "labels": [{"annotator": "a1", "verdict": "supported"}]}]
    printed = {"ground_truths": ["R.", "S."], "tags": {"lang": "en"}, "claims": claims}
    cells = {name: repr(value) for name, value in printed.items()}
    found = read(cells | {"contexts": "a", "reference_contexts": "['x']", "events": "3"})
    (record,) = found.records
    assert (record.reference, record.tags) == ("R.\nS.", {"lang": "en", "events": "3"})
    assert record.claims[0].labels[0].verdict == "supported"
    assert found.warnings == [
        "`reference_contexts` was left out, since it is not a plain value. "
        "To keep it, read it as a tag (1 row)."
    ]


@pytest.mark.parametrize(
    ("column", "metric"),
    [
        ("Faithfulness Score", "faithfulness"),
        ("ragas_faithfulness", "faithfulness"),
        ("score_faithfulness", "faithfulness"),
        ("llm_context_precision_with_reference", "context_precision"),
        ("non_llm_context_recall", "non_llm_context_recall"),
        ("noise_sensitivity(mode=relevant)", "noise_sensitivity"),
        ("Contextual Recall", "contextual_recall"),
        ("answer_relevance", "answer_relevancy"),
        ("Faithfulness [GEval]", "g_eval"),
        ("faithfulness_reason", None),
    ],
)
def test_the_metric_that_a_column_is_named_for(column, metric):
    assert metric_named(column) == metric


def test_scores_as_spreadsheets_spell_them(read):
    cells = ["0,25", "50%", "1", "1e-1", " .5 ", "", "NaN", "#DIV/0!", "０．５"]
    values = [scores["faithfulness"] for scores in read({"faithfulness": cells}).scores]
    assert values == [0.25, 0.5, 1, 0.1, 0.5, None, None, None, 0.5]


def test_scores_as_python_prints_them(read):
    cells = ["[0.25]", "[np.float64(0.5)]", "MetricResult(value=1.0, reason='All.')", "[nan]"]
    values = [scores["faithfulness"] for scores in read({"faithfulness": cells}).scores]
    assert values == [0.25, 0.5, 1, None]


def test_a_column_is_a_score_by_its_values(read):
    columns = {
        "contexts": ["a", "b"],
        "mine": ["", "0.75"],
        "correct": ["1", "0"],
        "hallucination": ["", ""],
        "latency_s": ["0.5", "0.25"],
        "stars": ["0.5", "4"],
        "batch": ["1", "1"],
        "coherence": ["1", "5"],
    }
    found = read(columns)
    assert found.scores == [
        {"mine": None, "correct": 1, "hallucination": None},
        {"mine": 0.75, "correct": 0, "hallucination": None},
    ]
    assert list(found.tags[0]) == ["latency_s", "stars", "batch", "coherence"]
    assert [warning.split()[0] for warning in found.warnings] == [
        "`mine`",
        "`correct`",
        "`coherence`",
    ]


def test_roles_settle_what_a_column_is(read):
    columns = {"faithfulness": "4", "latency": "0.5", "secret": "x"}
    with pytest.raises(InputError, match=r"`faithfulness` is 4.*or read the column as a tag"):
        read(columns)
    found = read(columns, roles={"faithfulness": "tag", "Latency": "score", "secret": "ignore"})
    assert (found.scores, found.tags) == ([{"latency": 0.5}], [{"faithfulness": "4"}])


def test_a_deepeval_test_run_brings_its_scores(tmp_path):
    results = [
        {"name": "Faithfulness", "score": 0.5, "reason": "Half.", "threshold": 0.7},
        {"name": "Faithfulness", "score": 1.0, "evaluationModel": "another"},
        {"name": "Tone [GEval]", "error": "Timed out."},
    ]
    case = {"input": "Q?", "actualOutput": "A.", "metricsData": results, "runDuration": 0.2}
    run = {"testRunData": {"testCases": [case], "metricsScores": [{"metric": "Faithfulness"}]}}
    (record,) = Read(written(tmp_path, json.dumps(run), "run.json")).records
    assert [(score.name, score.metric, score.value) for score in record.external_scores] == [
        ("Faithfulness", "faithfulness", 0.5),
        ("Faithfulness (2)", "faithfulness", 1.0),
        ("Tone [GEval]", "g_eval", None),
    ]


def test_scores_gathered_in_an_object(tmp_path):
    row = {"question": "Q?", "answer": "A.", "ragas": {"faithfulness": 0.5}}
    row["deepeval"] = {"Faithfulness": {"score": 0.75, "reason": "Mostly."}}
    found = Read(written(tmp_path, json.dumps(row), "rows.json"))
    assert found.scores == [{"ragas.faithfulness": 0.5, "deepeval.Faithfulness": 0.75}]
