import pytest
from hypothesis import given
from hypothesis import strategies as st

from labeling.oracle import formulas
from labeling.oracle.tally import Tally

SUPPORTED, UNSUPPORTED, CONTRADICTED, NOT_A_CLAIM, UNSURE = (
    "supported",
    "unsupported",
    "contradicted",
    "not_a_claim",
    "unsure",
)


@pytest.mark.parametrize(
    ("verdicts", "verdict", "settled"),
    [
        ((SUPPORTED,), SUPPORTED, SUPPORTED),
        ((SUPPORTED, SUPPORTED, UNSUPPORTED), SUPPORTED, SUPPORTED),
        ((SUPPORTED, UNSUPPORTED), None, None),
        ((SUPPORTED, UNSURE, UNSURE), SUPPORTED, SUPPORTED),
        ((UNSURE,), None, None),
        ((UNSUPPORTED, CONTRADICTED), None, "not_supported"),
        ((SUPPORTED, SUPPORTED, UNSUPPORTED, CONTRADICTED, CONTRADICTED), None, "not_supported"),
        ((SUPPORTED, SUPPORTED, UNSUPPORTED, CONTRADICTED), None, None),
        ((NOT_A_CLAIM, UNSUPPORTED), None, None),
    ],
)
def test_a_verdict_takes_a_strict_majority(verdicts, verdict, settled):
    tally = Tally(verdicts)
    assert (tally.verdict, tally.settled, tally.disputed) == (verdict, settled, verdict is None)


def test_a_decision_outranks_the_labels_and_needs_none():
    assert Tally((SUPPORTED, SUPPORTED), decision=CONTRADICTED).verdict == CONTRADICTED
    assert Tally((), required=2, decision=UNSUPPORTED).verdict == UNSUPPORTED


def test_too_few_labels_are_no_dispute():
    tally = Tally((SUPPORTED,), required=2)
    assert (tally.missing, tally.settled, tally.disputed) == (1, None, False)


@pytest.mark.parametrize(
    ("verdicts", "share"),
    [
        ([SUPPORTED, SUPPORTED, UNSUPPORTED, CONTRADICTED], 0.5),
        ([SUPPORTED, NOT_A_CLAIM], 1),
        ([SUPPORTED, "not_supported"], 0.5),
        ([NOT_A_CLAIM], None),
        ([], None),
        ([SUPPORTED, None], None),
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
    assert formulas.factual_correctness(
        [SUPPORTED, UNSUPPORTED], [SUPPORTED, SUPPORTED, SUPPORTED, CONTRADICTED]
    ) == pytest.approx(0.6)
    assert formulas.factual_correctness([UNSUPPORTED], [UNSUPPORTED]) == 0
    assert formulas.factual_correctness([SUPPORTED], []) is None


def test_a_rating_is_the_scaled_median():
    assert formulas.rating([Tally(("2", "5", "4"))]) == 0.75
    assert formulas.rating([Tally(("1", "2"))]) == 0.125


@given(
    st.lists(
        st.tuples(st.sampled_from([SUPPORTED, UNSUPPORTED, CONTRADICTED]), st.booleans()),
        min_size=1,
    )
)
def test_any_settlement_lies_in_the_range_that_disputes_allow(claims):
    low, high = formulas.supported_range(
        [None if is_open else verdict for verdict, is_open in claims]
    )
    assert low <= formulas.supported_share([verdict for verdict, _ in claims]) <= high
