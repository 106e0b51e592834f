"""What pandas, Ragas and DeepEval hand over, and what the frameworks get back."""

import json
import math
from datetime import date
from decimal import Decimal

import numpy as np
import pytest

from evalapp.judging.measurement.environment import seal
from evalapp_client import PushError
from evalapp_client.sources import rows_in
from evalapp_client.values import Converter
from labeling.datasets.models import Row
from tests.cast import CHUNKS, CLAIMS, FOUR, import_bytes, labelled, row

pytestmark = pytest.mark.embedded_only
ANSWER = " ".join(CLAIMS)


@pytest.fixture(autouse=True)
def sealed():
    seal()


def scores_of(dataset):
    return [(score["spec"], score["value"], score["outcome"]) for score in dataset.scores()]


def ragas_result(samples, scores):
    from ragas import EvaluationDataset
    from ragas.callbacks import ChainRun
    from ragas.dataset_schema import EvaluationResult

    root = ChainRun(run_id="1", parent_run_id=None, name="root", inputs={}, metadata={})
    return EvaluationResult(scores, EvaluationDataset(samples), ragas_traces={"1": root})


def test_the_values_of_numpy_and_pandas_become_plain():
    import pandas as pd

    pairs = [
        (np.float32(0.5), 0.5),
        (np.int64(3), 3),
        (np.bool_(True), True),
        (np.array([["a"], ["b"]]), [["a"], ["b"]]),
        (np.array([1, np.nan]), [1.0, None]),
        (np.datetime64("2026-01-02T03:04:05", "ns"), "2026-01-02T03:04:05"),
        (pd.Timestamp("2026-01-02 03:04", tz="UTC"), "2026-01-02T03:04:00+00:00"),
        ((pd.NaT, pd.NA, np.datetime64("NaT", "s"), math.nan), [None] * 4),
        ({1: date(2026, 1, 2), "b": {"y", "x"}}, {"1": "2026-01-02", "b": ["x", "y"]}),
        (Decimal("0.25"), 0.25),
        ("A\0B\ud83d", "AB\ufffd"),
    ]
    for given, plain in pairs:
        assert json.dumps(Converter().as_json(given)) == json.dumps(plain)


@pytest.mark.parametrize("given", ["rows.csv", {"question": ["Why?"]}, None])
def test_what_is_no_list_of_rows_is_refused(given):
    with pytest.raises(TypeError, match="takes a list of rows"):
        rows_in(given, (), [])


def test_a_data_frame_keeps_its_ids_its_arrays_and_its_failed_scores(dataset):
    import pandas as pd

    columns = {
        "id": [17, None],
        "question": ["When?", "Who?"],
        "contexts": [np.array(["A.", "B."]), np.array(["C."])],
        "answer": ["Now.", "We."],
        "ground_truth": ["Today.", None],
        "asked": pd.to_datetime(["2026-01-02", None]),
        "faithfulness": [0.0, np.nan],
    }
    frame = pd.DataFrame(columns).set_index("id")
    dataset.push(frame, "v4")
    first, second = dataset.rows()
    assert (first["id"], first["contexts"], first["reference"]) == ("17", ["A.", "B."], "Today.")
    assert (first["tags"], second["tags"]) == ({"asked": "2026-01-02T00:00:00"}, {})
    assert (second["reference"], second["rag_version"]) == (None, "v4")
    assert [score[1:] for score in scores_of(dataset)] == [(0, "scored"), (None, "unknown")]
    with pytest.raises(PushError, match="answer: Two columns"):
        dataset.push(frame.rename(columns={"asked": "answer"}))


def test_a_ragas_result_scores_the_rows_of_its_dataset(dataset):
    from ragas import SingleTurnSample

    samples = [
        SingleTurnSample(user_input=question, response=ANSWER, retrieved_contexts=CHUNKS)
        for question in ("When?", "Who?")
    ]
    scores = [{"is_polite": 1, "rubric": 4}, {"is_polite": np.nan, "rubric": 1}]
    result = ragas_result(samples, scores)
    assert dataset.push(result.dataset).added == 2
    pushed = dataset.push(result, batch_rows=1)
    assert (pushed.added, pushed.updated) == (0, 2)
    assert "`rubric` has values that are not from 0 to 1" in pushed.warnings[0]
    spec = "external.is_polite"
    assert scores_of(dataset) == [(spec, 1, "scored"), (spec, None, "unknown")]
    assert [row["tags"] for row in dataset.rows()] == [{"rubric": "4"}, {"rubric": "1"}]


def test_a_ragas_conversation_gives_a_score_only_to_an_answer_that_had_it_alone(evalapp, dataset):
    from ragas import MultiTurnSample
    from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage

    call = ToolCall(name="limit", args={"plan": "Basis"})
    first = [HumanMessage(content="Limit?"), AIMessage(content="", tool_calls=[call])]
    first += [ToolMessage(content="12 a day"), AIMessage(content="It is 12.")]
    longer = [HumanMessage(content="Hello?"), AIMessage(content="Hello."), *first]
    samples = [MultiTurnSample(user_input=turns) for turns in (first, longer)]
    result = ragas_result(samples, [{"tool_call_accuracy": math.nan}, {"tool_call_accuracy": 1.0}])
    for target, given in ((dataset, result), (evalapp.dataset("frame"), result.to_pandas())):
        pushed = target.push(given)
        assert [row["answer"] for row in target.rows()] == ["It is 12.", "Hello.", "It is 12."]
        assert scores_of(target) == [("external.tool_call_accuracy", None, "unknown")]
        assert any("about several answers" in warning for warning in pushed.warnings)


def test_deepevals_cases_dataset_and_result_are_the_same_rows(dataset):
    from deepeval.dataset import EvaluationDataset
    from deepeval.evaluate.types import EvaluationResult
    from deepeval.evaluate.utils import create_test_result
    from deepeval.test_case import LLMTestCase, RetrievedContextData
    from deepeval.test_case.api import create_api_test_case
    from deepeval.test_run import MetricData

    chunks = ["a | b", RetrievedContextData(context="Twelve.", source="faq")]
    cases = [
        LLMTestCase(input=question, actual_output=ANSWER, retrieval_context=chunks)
        for question in ("When?", "Who?")
    ]
    results = []
    for index, outcome in enumerate([{"score": 0.75}, {"score": 0.0, "error": "No quota."}]):
        tested = create_api_test_case(cases[index], index=index)
        tested.update_metric_data(MetricData(name="Faithfulness", success=False, **outcome))
        results.append(create_test_result(tested))
    (collected := EvaluationDataset()).test_cases = cases
    assert dataset.push(cases).added == 2
    assert dataset.push(collected).unchanged == 2
    result = EvaluationResult(test_results=results, confident_link=None, test_run_id=None)
    assert dataset.push(result).updated == 2
    assert [score[1:] for score in scores_of(dataset)] == [(0.75, "scored"), (None, "unknown")]
    rows = dataset.rows()
    assert [(row["contexts"], row["tags"]) for row in rows] == [(["a | b", "Twelve."], {})] * 2


def test_deepevals_result_finds_the_case_whose_tool_calls_it_has_dropped(dataset):
    from deepeval.evaluate.utils import create_test_result
    from deepeval.test_case import LLMTestCase, ToolCall
    from deepeval.test_case.api import create_api_test_case
    from deepeval.test_run import MetricData

    call = ToolCall(name="limit", output="12 a day")
    case = LLMTestCase(input="Limit?", actual_output="It is 12.", tools_called=[call])
    tested = create_api_test_case(case, index=0)
    tested.update_metric_data(MetricData(name="Tool Correctness", success=True, score=0.75))
    dataset.push([case])
    assert str(dataset.push([create_test_result(tested)])) == "0 added, 1 updated, 0 unchanged."
    assert dataset.push([create_test_result(tested)]).unchanged == 1
    assert [score["value"] for score in dataset.scores()] == [0.75]
    assert len(Row.objects.get().sources) == 1


def test_a_deepeval_conversation_and_its_result_make_a_row_for_each_answer(dataset):
    from deepeval.evaluate.utils import create_test_result
    from deepeval.test_case import ConversationalTestCase, ToolCall, Turn
    from deepeval.test_case.api import create_api_test_case

    call = ToolCall(name="limit", input_parameters={"plan": "Basis"}, output="12 a day")
    turns = [
        Turn(role="user", content="Limit?"),
        Turn(role="assistant", content="It is 12.", tools_called=[call]),
        Turn(role="user", content="Support?"),
        Turn(role="assistant", content="By email.", retrieval_context=["Email support."]),
    ]
    case = ConversationalTestCase(turns=turns)
    assert dataset.push([case]).added == 2
    assert dataset.push([create_test_result(create_api_test_case(case, index=0))]).unchanged == 2
    first, second = dataset.request("GET", "rows")["items"]
    assert first["unscored_context"][0]["text"] == "12 a day"
    assert (second["question"], second["contexts"]) == ("Support?", ["Email support."])


def test_the_frameworks_exports_carry_the_labels_and_still_load(dataset, tmp_path):
    from deepeval.dataset import EvaluationDataset as Goldens
    from ragas import EvaluationDataset

    dataset.push([labelled("q1"), row("q2")])
    for_ragas = dataset.export("ragas", tmp_path / "ragas.jsonl")
    for_deepeval = dataset.export("deepeval", tmp_path / "deepeval.json")
    assert [sample.response for sample in EvaluationDataset.from_jsonl(for_ragas)] == [ANSWER] * 2
    (goldens := Goldens()).add_goldens_from_json_file(str(for_deepeval))
    goldens_metadata = [golden.additional_metadata for golden in goldens.goldens]
    lines = [json.loads(line) for line in for_ragas.read_text().splitlines()]
    nameless = {"verdict": "supported", "source": "human", "decision": False}
    for first, second in (lines, goldens_metadata):
        labels = first["evalapp_labels"]
        assert (labels["kind"], labels["oracles"]["faithfulness"]) == ("human oracle", 0.5)
        assert [claim["text"] for claim in labels["claims"]] == CLAIMS
        assert [claim["verdict"] for claim in labels["claims"]] == FOUR
        assert labels["claims"][0]["labels"] == [nameless]
        assert "evalapp_labels" not in (second or {})
    for path in (for_ragas, for_deepeval):
        again = import_bytes(path.read_bytes())
        assert (again.unchanged, again.warnings) == (2, [])
