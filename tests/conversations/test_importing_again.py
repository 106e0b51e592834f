"""An answer is one row, whether a file gives it with its messages or without them."""

import json

import pytest

from labeling.datasets.models import Row
from tests.agents import EARLIER, PLAN, made
from tests.cast import dataset_of, import_rows, jsonl, row

pytestmark = pytest.mark.django_db

GOLDEN = {"input": "Which plan?", "actual_output": "Basis.", "retrieval_context": ["A chunk."]}
CALLS = {"tools_called": [PLAN | {"output": "Basis"}], "expected_tools": [PLAN]}


def counts(imported):
    return imported.added, imported.updated, imported.unchanged


@pytest.mark.parametrize("named", [{"id": "a"}, {}])
def test_a_file_whose_calls_were_once_left_out_adds_nothing(named):
    dataset_of(*[GOLDEN | named] * 2)
    imported = import_rows([GOLDEN | named | CALLS] * 2)
    assert counts(imported) == (0, 0, 2)
    assert "stays so" in " ".join(imported.warnings)
    # With expected tools and no calls, the metrics of tool calls would give these rows 0.
    assert list(Row.objects.values_list("expected_tools", flat=True)) == [None, None]


def test_further_copies_keep_their_calls_and_are_added_once():
    dataset_of(GOLDEN)
    runs = [GOLDEN | {"tools_called": [name]} for name in ("get_plan", "search")]
    assert [counts(import_rows(runs)) for _ in range(2)] == [(1, 0, 1), (0, 0, 2)]
    assert [call.name for call in Row.objects.latest("pk").tool_calls] == ["search"]


def test_without_an_id_the_same_words_after_other_turns_are_another_row():
    dataset_of(GOLDEN)
    assert counts(import_rows([GOLDEN | {"unscored_context": EARLIER}])) == (1, 0, 0)


@pytest.mark.embedded_only
@pytest.mark.parametrize("turns_first", [True, False])
def test_a_file_of_turns_doubles_no_row_in_either_order(command, tmp_path, turns_first):
    (tmp_path / "rows.jsonl").write_text(jsonl([row("a")]))
    (tmp_path / "turns.json").write_text(json.dumps({"a": [EARLIER[0], EARLIER[2]]}))
    for with_turns in (turns_first, not turns_first):
        flags = ["--turns", "turns.json"] if with_turns else []
        command("import", "rows.jsonl", "--dataset", "support", *flags)
    assert len(Row.objects.get().earlier_turns) == (2 if turns_first else 0)


def test_a_file_without_the_calls_gives_expected_tools_and_labels_on_the_chunks_alone():
    dataset_of(row("a", unscored_context=[made(PLAN, "Basis")]))
    claims = [{"text": "It is so.", "labels": [{"annotator": "a1", "verdict": "unsupported"}]}]
    assert counts(import_rows([row("a", expected_tools=[PLAN], claims=claims)])) == (0, 1, 0)
    stored = Row.objects.get()
    assert (stored.expected_tools, stored.chunks_only) == ([PLAN], True)
