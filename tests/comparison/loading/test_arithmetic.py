import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.comparison.disagreements.alignment import Match, align
from evalapp.comparison.loading.gaps.parts import (
    Gap,
    split,
)
from evalapp.judging.measurement.environment import seal
from evalapp.judging.metrics.formulas import NotContradicted, RagasCorrectness
from evalapp.stats.accuracy import Versus, accuracy
from labeling.oracle.formulas import supported_share
from labeling.oracle.steps import Step
from tests.comparison.rows import C, N, S, U

shares = st.integers(0, 8).map(lambda eighths: eighths / 8)


def versus(*pairs):
    scores, oracles = np.array(pairs, float).reshape(-1, 2).T
    return accuracy(scores, oracles, bad=(oracles < 1) * 1.0).values_only


def test_bias_keeps_its_sign_and_a_constant_has_no_correlation():
    assert versus((0.5, 1), (0.5, 0.25)) == Versus(2, 0.5, -0.125, 0.375, None, None)
    assert versus() == Versus(0, None, None, None, None, None)


def test_values_are_compared_at_nine_decimals():
    assert versus((0.9999999999, 1), (1, 1)) == Versus(2, None, 0, 0, None, None)


def deepevals_faithfulness(verdicts, unsupported_passes):
    options = {"penalize_ambiguous_claims": not unsupported_passes}
    return NotContradicted().on_labels(supported_share(verdicts), {Step.SUPPORT: verdicts}, options)


@pytest.mark.parametrize(
    ("verdicts", "unsupported_passes", "value"),
    [
        ([S, S, U, C], True, 0.75),
        ([S, S, U, C], False, 0.5),
        ([U, N], True, 1),
        ([S, "not_supported"], True, None),
        ([S, "not_supported"], False, 0.5),
        ([N], True, None),
    ],
)
def test_the_labels_under_a_pins_formula(verdicts, unsupported_passes, value):
    assert deepevals_faithfulness(verdicts, unsupported_passes) == value


@given(st.lists(st.sampled_from([S, U, C]), min_size=1))
def test_deepevals_definition_adds_the_share_of_unsupported_claims(verdicts):
    added = deepevals_faithfulness(verdicts, True) - deepevals_faithfulness(verdicts, False)
    assert added == pytest.approx(verdicts.count(U) / len(verdicts))


@given(shares, shares, shares, shares)
def test_the_three_parts_add_up_to_the_gap(oracle, defined, gold, value):
    assert sum(vars(split(oracle, defined, gold, value)).values()) == value - oracle
    assert split(oracle, defined, None, value) == Gap(defined - oracle, None, None)


@given(
    *[st.lists(st.sampled_from([S, U, C, N]), max_size=12)] * 2, st.sampled_from([0.5, 1.0, 2.0])
)
def test_factual_correctness_by_formula_is_ragass_own(in_reference, in_answer, beta):
    seal()
    from ragas.metrics.utils import fbeta_score

    wrong, missed = (side.count(U) + side.count(C) for side in (in_reference, in_answer))
    theirs = np.round(fbeta_score(in_reference.count(S), wrong, missed, beta), 2)
    verdicts = {Step.IN_REFERENCE: in_reference, Step.IN_ANSWER: in_answer}
    assert RagasCorrectness().on_labels(None, verdicts, {"beta": beta}) == theirs


def test_claims_are_aligned_by_their_words():
    ours = ["It is red.", "The limit is 20 requests a day.", "It is red."]
    theirs = ["it is red", "It is red.", "The daily limit is 20 requests.", "Einstein won."]
    assert align(ours, theirs) == [Match(0, True), Match(2, True), Match(1, False), None]
