"""`POST D/rows` under the frameworks' names, and ratings in a push."""

import pytest

from evalapp_client import ApiError, PushError
from labeling.annotation.models import Rating

pytestmark = pytest.mark.embedded_only
RAGAS = {"user_input": "Why?", "retrieved_contexts": ["A."], "response": "So.", "faithfulness": 0.5}
DEEPEVAL = {"input": "Who?", "retrieval_context": ["B."], "actual_output": "We."}


def post(dataset, *rows, **options):
    return dataset.request("POST", "rows", {"rows": list(rows), **options})


def test_the_plain_route_takes_the_names_of_ragas_and_deepeval(dataset):
    assert post(dataset, RAGAS, DEEPEVAL)["added"] == 2
    texts = [(row["question"], row["contexts"], row["answer"]) for row in dataset.rows()]
    assert texts == [("Why?", ["A."], "So."), ("Who?", ["B."], "We.")]
    assert [score["value"] for score in dataset.scores()] == [0.5]
    assert dataset.push([RAGAS, DEEPEVAL]).unchanged == 2


def test_nothing_is_guessed_about_a_row_in_the_row_format(dataset):
    post(dataset, {"question": "Why?", "answer": "So.", "response": "No.", "faithfulness": 0.5})
    assert ([row["answer"] for row in dataset.rows()], dataset.scores()) == (["So."], [])


@pytest.mark.parametrize(
    ("rows", "field"),
    [
        ([RAGAS, RAGAS | {"user_input": " "}], "rows[1].user_input"),
        ([RAGAS, "text"], "rows[1]"),
        ([{"question": "Why?"}], "rows[0].answer"),
    ],
)
def test_a_bad_row_is_named_as_it_was_sent(dataset, rows, field):
    with pytest.raises(ApiError) as refusal:
        post(dataset, *rows)
    assert [fault.field for fault in refusal.value.faults] == [field]
    assert dataset.rows() == []


def test_ratings_are_pushed_only_in_one_batch(dataset):
    rows = [RAGAS | {"stars": 4}, DEEPEVAL | {"stars": 1}]
    with pytest.raises(PushError, match="must be in one batch"):
        dataset.push([*rows[:1], *rows], map={"rating": "stars"}, batch_rows=2)
    assert dataset.rows() == []
    dataset.push(rows, map={"rating": "stars"})
    assert list(Rating.objects.order_by("row").values_list("value", flat=True)) == [0.75, 0]
