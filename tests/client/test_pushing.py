"""Batches are read as one file, are safe to repeat, and say what is stored when they fail."""

import json
import math
from contextlib import ExitStack

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.files.imports.locking import sole_importer
from evalapp.own_questions.changing import add_question
from evalapp_client import ApiError, PushError
from evalapp_client.batching import in_batches
from labeling.datasets.models import Dataset, Row
from tests.cast import import_rows


def sample(number, **more):
    texts = {"user_input": f"Question {number}?", "response": f"Answer {number}."}
    return texts | {"retrieved_contexts": ["A chunk."]} | more


def stored(name):
    rows = Row.objects.of(Dataset.objects.get(name=name)).order_by("pk")
    return list(rows.values_list("key", "digest", "tags"))


def failure_of(dataset, rows, **options):
    with pytest.raises(PushError) as raised:
        dataset.push(rows, **options)
    return raised.value


@pytest.mark.parametrize("batch_rows", [1, 2, 9])
def test_repeated_rows_are_stored_as_a_file_stores_them_in_batches_of_any_size(dataset, batch_rows):
    rows = [sample(1), sample(2, id="b"), sample(1, topic="x"), sample(2, id="b"), sample(1)]
    import_rows(rows, "file")
    assert dataset.push(rows, batch_rows=batch_rows).added == 5
    assert stored("support") == stored("file")
    again = dataset.push(rows, batch_rows=3)
    assert (again.added, again.updated, again.unchanged) == (0, 0, 5)


def test_all_batches_together_decide_whether_a_column_is_a_score(dataset):
    rows = [
        sample(0, helpful=math.nan, delay=0.5, reply="Yes."),
        sample(1, helpful=1, delay=0.25),
        sample(2, helpful=0.5, delay=7),
    ]
    pushed = dataset.push(rows, batch_rows=1, roles={"reply": "ignore"})
    assert [(score["spec"], score["value"], score["outcome"]) for score in dataset.scores()] == [
        ("external.helpful", None, "unknown"),
        ("external.helpful", 1, "scored"),
        ("external.helpful", 0.5, "scored"),
    ]
    assert [row["tags"] for row in dataset.rows()] == [{"delay": n} for n in ("0.5", "0.25", "7")]
    assert pushed.warnings == [
        "`helpful` holds only numbers from 0 to 1, so it was read as a score."
    ]


def test_warnings_count_the_rows_of_all_batches_and_name_them_by_their_index(dataset):
    rows = [sample(n, retrieved_contexts=[]) for n in range(3)] + [sample(3, response="")]
    assert dataset.push(rows, batch_rows=2).warnings == [
        "There are no chunks (3 rows).",
        "The answer is empty (1 row: 3).",
    ]


def test_a_map_names_columns_and_a_mistyped_one_stores_nothing(dataset):
    add_question(Dataset.objects.get(), "tone", text="Is the tone polite?")
    rows = [{"Asked": "When?", "Said": "Now.", "kind": "yes"}, {"Asked": "Who?", "Said": "We."}]
    names = {"question": "Asked", "answer": "Said", "tone": "kind"}
    error = failure_of(dataset, rows, map=names | {"reference": "Truht"}, batch_rows=1)
    assert "no row has `Truht`" in str(error) and str(error).endswith("Nothing was stored.")
    assert dataset.push(rows, map=names, batch_rows=1).added == 2
    assert [row["oracles"].get("tone") for row in dataset.rows()] == [1, None]


def test_an_export_with_own_questions_moves_to_another_dataset_in_batches(
    evalapp, dataset, tmp_path
):
    add_question(Dataset.objects.get(), "tone", text="Is the tone polite?")
    dataset.push([sample(0, kind="yes"), sample(1, kind="no")], map={"tone": "kind"})
    lines = dataset.export("jsonl", tmp_path / "all.jsonl").read_text().splitlines()
    copy = evalapp.dataset("copy")
    copy.push(map(json.loads, lines), batch_rows=1)
    assert [row["oracles"]["tone"] for row in copy.rows()] == [1, 0]


@pytest.mark.parametrize(
    ("bad", "field", "words"),
    [
        (sample(9, user_input=" "), "user_input", "is empty"),
        ({"user_input": "Why?"}, "answer", "there is no answer"),
        (sample(9, faithfulness=4), "faithfulness", "Scale scores to 0..1"),
        (sample(9, faithfulness=math.inf), "faithfulness", "is infinite"),
        (sample(9, claims=[{"text": "A", "labels": [{}]}]), "claims[0].labels[0].annotator", "req"),
        (sample(9, retrieved_contexts=["A", b"B"]), "retrieved_contexts[1]", "bytes"),
        (sample(9, id=2**70), "id", "too large"),
        ("Why?", None, "a row is a dict"),
        ({}, None, "the row is empty"),
    ],
)
def test_a_bad_row_is_named_by_its_place_and_its_field_and_nothing_is_stored(
    dataset, bad, field, words
):
    error = failure_of(dataset, [sample(0), sample(1), sample(2), bad], batch_rows=2)
    assert (error.row, error.field, error.stored) == (3, field, 0)
    assert str(error).startswith("rows[3]") and words in str(error)
    assert stored("support") == []


def test_the_route_that_stores_names_bad_rows_too(dataset):
    with pytest.raises(ApiError, match=r"^rows\[1\]\.user_input: is empty$"):
        dataset.request("POST", "rows/batch", {"rows": [sample(0), sample(1, user_input="")]})
    assert stored("support") == []


def test_a_masked_push_stores_and_quotes_no_address(dataset):
    error = failure_of(dataset, [sample(0, faithfulness="kari@example.com")], mask=True)
    assert error.field == "faithfulness" and "kari@" not in str(error)
    dataset.push([sample(0, response="Write to kari@example.com.")], mask=True)
    assert "kari@" not in dataset.rows()[0]["answer"]


def test_a_batch_whose_reply_is_lost_is_stored_once(dataset, wire):
    def lose_second_reply(request, send):
        response = send(request)
        if request.url.path.endswith("/batch") and len(wire.sent_to("/batch")) == 2:
            raise httpx.ReadError("Connection reset")
        return response

    wire.meddle = lose_second_reply
    pushed = dataset.push([sample(0)] * 3, batch_rows=1)
    assert (pushed.added, pushed.unchanged, len(stored("support"))) == (2, 1, 3)
    assert "A reply was lost" in pushed.warnings[0]


def test_a_push_that_loses_its_server_says_what_is_stored_and_can_be_repeated(dataset, wire):
    def fail_after_first_batch(request, send):
        return httpx.Response(502) if len(wire.sent_to("/batch")) > 1 else send(request)

    rows = [sample(0)] * 5
    working, wire.meddle = wire.meddle, fail_after_first_batch
    error = failure_of(dataset, rows, batch_rows=2)
    assert (error.stored, error.in_doubt, len(stored("support"))) == (2, 2, 2)
    assert "rows[:2] are stored. It is not known whether rows[2:4] are stored." in str(error)
    wire.meddle = working
    assert str(dataset.push(rows)) == "3 added, 0 updated, 2 unchanged."


@pytest.mark.embedded_only  # PostgreSQL would give its lock to the same connection twice.
def test_a_push_waits_while_another_import_holds_the_dataset(dataset, wire, clock):
    with ExitStack() as other_import:
        other_import.enter_context(sole_importer(Dataset.objects.get()))
        clock.meanwhile = other_import.close
        assert dataset.push([sample(0)]).added == 1
    assert len(wire.sent_to("/batch")) == 2


def test_a_row_that_is_too_large_for_the_server_is_named(dataset, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2000
    rows = [sample(0), sample(1, response="Long. " * 500), sample(2)]
    assert failure_of(dataset, rows, batch_bytes=1000).row == 1
    assert "lower `batch_bytes`" in str(failure_of(dataset, rows))


def test_progress_is_shown_and_no_rows_are_no_error(dataset, capsys):
    dataset.push([sample(0), sample(1)], batch_rows=1)
    lines = ["Checked 0 of 2 rows.", "support: 2 added, 0 updated, 0 unchanged."]
    assert capsys.readouterr().err.splitlines() == lines
    assert dataset.push([]).added == 0


@given(st.lists(st.text('a"é', max_size=20)), st.integers(1, 5), st.integers(1, 80))
def test_batches_hold_every_row_in_order_and_keep_to_both_limits(texts, max_rows, max_bytes):
    batches = in_batches([json.dumps(text).encode() for text in texts], max_rows, max_bytes)
    bodies = [json.loads(batch.body({})) for batch in batches]
    assert [text for body in bodies for text in body["rows"]] == texts
    for body in bodies:
        rows = body["rows"]
        assert texts[body["first_index"] :][: len(rows)] == rows
        assert len(rows) == 1 or (len(rows) <= max_rows and len(json.dumps(rows)) <= max_bytes)
