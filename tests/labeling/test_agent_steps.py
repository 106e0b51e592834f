"""The steps about conversations and tools, and the oracles that they make."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.oracle.formulas import noise_resistance
from tests.agents import PLAN, USAGE, WRONG_USAGE, turn
from tests.cast import FOUR, Person, dataset_of, import_rows, ledger, row

STEPS = ["addresses", "tool_use", "goal"]
S, U, C, N = "supported", "unsupported", "contradicted", "not_a_claim"


def asked(dataset, key):
    return [step for step in ledger(dataset, key).asked_steps() if step != "support"]


@pytest.mark.django_db
def test_tool_use_is_asked_only_where_a_call_was_made_or_expected():
    rows = [turn("calls", expected=None), turn("earlier", (), None), turn("expects", (), [PLAN])]
    dataset = dataset_of(*rows, row("plain"), extra_steps=STEPS)
    assert asked(dataset, "calls") == asked(dataset, "expects") == STEPS
    assert asked(dataset, "earlier") == asked(dataset, "plain") == ["addresses", "goal"]


@pytest.mark.django_db
def test_expected_tools_that_come_later_reopen_a_labelled_row():
    dataset = dataset_of(row(), extra_steps=["tool_use"])
    Person("ann", dataset).label()
    assert ledger(dataset).state.stage == "done"
    import_rows([row(expected_tools=["get_plan"])])
    assert ledger(dataset).state.stage == "waiting"


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("verdict", "oracles"),
    [
        ("right_calls", {"tool_calls": 1, "tool_choice": 1, "tool_arguments": 1}),
        ("wrong_arguments", {"tool_calls": 0, "tool_choice": 1, "tool_arguments": 0}),
        ("wrong_tools", {"tool_calls": 0, "tool_choice": 0}),
        ("unsure", {}),
    ],
)
def test_one_verdict_on_the_calls_gives_three_oracles(verdict, oracles):
    dataset = dataset_of(turn(), extra_steps=STEPS)
    Person("ann", dataset).label(FOUR, addresses=["yes"], goal=["no"], tool_use=[verdict])
    others = {"faithfulness": 0.5, "turn_relevancy": 1, "goal_reached": 0}
    assert ledger(dataset).state.oracles == others | oracles


@pytest.mark.django_db
def test_only_a_lead_sees_the_expected_calls():
    secret = {"name": "<b>refund</b>", "arguments": {"order": 4711}}
    dataset = dataset_of(turn(expected=[secret]), extra_steps=STEPS)
    ann = Person("ann", dataset)
    (step,) = (step for step in ann.sheet()["steps"] if step["name"] == "tool_use")
    assert step["guidelines"] == 'get_plan(project="p-17")\nget_usage(day="today", project="p-17")'
    page = ann.get("label/").text
    assert ("get_usage" in page, "refund" in page, "4711" in page) == (True, False, False)
    lead, row_id = Person("lead", dataset, "lead"), ledger(dataset).row.pk
    for path in (f"rows/{row_id}/", f"compare/rows/{row_id}/"):
        assert "&lt;b&gt;refund&lt;/b&gt;(order=4711)" in lead.get(path).text


@pytest.mark.django_db
def test_a_label_on_the_calls_carries_only_to_a_version_with_the_same_calls():
    versions = {"v1": (PLAN, USAGE), "v2": (PLAN, USAGE), "v3": (PLAN, WRONG_USAGE)}
    rows = [
        turn(calls=calls, rag_version=name, answer=f"It is {name}.")
        for name, calls in versions.items()
    ]
    rows[0]["row_labels"] = [{"annotator": "a1", "step": "tool_use", "verdict": "right_calls"}]
    dataset = dataset_of(*rows, extra_steps=["tool_use"])
    carried = [
        ledger(dataset, rag_version=name).state.oracles.get("tool_calls") for name in versions
    ]
    assert carried == [1, 1, None]


@pytest.mark.parametrize(
    ("support", "in_reference", "value"),
    [
        ([S, S, S, U], [S, U, C, U], 1 - 2 / 4),
        ([S, N], [U, U], 0),
        ([U], [U], 1),
        ([S], [None], None),
        ([S], [], None),
    ],
)
def test_noise_resistance_by_hand(support, in_reference, value):
    assert noise_resistance(support, in_reference) == value


@given(st.lists(st.sampled_from([S, U, C]), min_size=1))
def test_an_answer_that_the_reference_holds_in_full_is_never_misled(support):
    assert noise_resistance(support, [S] * len(support)) == 1
