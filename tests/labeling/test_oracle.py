import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.oracle import formulas
from labeling.oracle.tally import Tally

S, U, C, N, UNSURE = "supported", "unsupported", "contradicted", "not_a_claim", "unsure"


@pytest.mark.parametrize(
    ("verdicts", "verdict", "settled"),
    [
        ((S,), S, S),
        ((S, S, U), S, S),
        ((S, U), None, None),
        ((S, UNSURE, UNSURE), S, S),
        ((UNSURE,), None, None),
        ((U, C), None, "not_supported"),
        ((S, S, U, C, C), None, "not_supported"),
        ((S, S, U, C), None, None),
        ((N, U), None, None),
    ],
)
def test_a_verdict_takes_a_strict_majority(verdicts, verdict, settled):
    tally = Tally(verdicts)
    assert (tally.verdict, tally.settled, tally.disputed) == (verdict, settled, verdict is None)


def test_a_decision_outranks_the_labels_and_needs_none():
    assert Tally((S, S), decision=C).verdict == C
    assert Tally((), required=2, decision=U).verdict == U


def test_too_few_labels_are_no_dispute():
    tally = Tally((S,), required=2)
    assert (tally.missing, tally.settled, tally.disputed) == (1, None, False)


@pytest.mark.parametrize(
    ("verdicts", "share"),
    [
        ([S, S, U, C], 0.5),
        ([S, N], 1),
        ([S, "not_supported"], 0.5),
        ([N], None),
        ([], None),
        ([S, None], None),
    ],
)
def test_faithfulness(verdicts, share):
    assert formulas.supported_share(verdicts) == share


@pytest.mark.parametrize(
    ("marks", "precision"),
    [("10", 1), ("01", 1 / 2), ("101", (1 + 2 / 3) / 2), ("00", 0), ("", None)],
)
def test_context_precision(marks, precision):
    verdicts = ["relevant" if mark == "1" else "irrelevant" for mark in marks]
    assert formulas.context_precision(verdicts) == pytest.approx(precision)


def test_factual_correctness_is_an_f1():
    assert formulas.factual_correctness([S, U], [S, S, S, C]) == pytest.approx(0.6)
    assert formulas.factual_correctness([U], [U]) == 0
    assert formulas.factual_correctness([S], []) is None


def test_a_rating_is_the_scaled_median():
    assert formulas.rating([Tally(("2", "5", "4"))]) == 0.75
    assert formulas.rating([Tally(("1", "2"))]) == 0.125


@given(st.lists(st.tuples(st.sampled_from([S, U, C]), st.booleans()), min_size=1))
def test_any_settlement_lies_in_the_range_that_disputes_allow(claims):
    low, high = formulas.supported_range([None if is_open else one for one, is_open in claims])
    assert low <= formulas.supported_share([one for one, _ in claims]) <= high
