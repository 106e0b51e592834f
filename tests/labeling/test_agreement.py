import random

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from labeling.annotation.leading.agreement import agreement
from labeling.oracle.agreement import alpha, alpha_interval, kappa
from tests.cast import FOUR, Person, dataset_of, labelled, ledger, row

S, U, C = "supported", "unsupported", "contradicted"


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=5), min_size=1, max_size=30))
def test_alpha_equals_an_independent_implementation(units):
    assume(len({one for unit in units if len(unit) > 1 for one in unit}) > 1)
    counts = np.array([[unit.count(value) for value in "abcd"] for unit in units])
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert alpha(units) == pytest.approx(expected, abs=1e-9)


def test_figures_without_variation_or_overlap_are_undefined():
    assert alpha([[S, S], [S, S]]) is None
    assert alpha([[S], [U]]) is None
    assert alpha([]) is None
    assert kappa([(S, S)]) is None
    assert alpha_interval([[[S, U]]]) is None


def test_kappa():
    # They agree on 35 of 50, and would on 25 by chance.
    pairs = [(S, S)] * 20 + [(S, U)] * 5 + [(U, S)] * 10 + [(U, U)] * 15
    assert kappa(pairs) == pytest.approx(0.4)


def test_the_interval_resamples_rows_and_not_claims():
    pick = random.Random(1).choice
    units = [pick([[S, S], [S, S], [U, U], [S, U]]) for _ in range(30)]
    low, high = alpha_interval([[unit] * 10 for unit in units])
    narrow_low, narrow_high = alpha_interval([[unit] for unit in units * 10])
    assert low < narrow_low < alpha(units * 10) < narrow_high < high
    assert high - low > 2.5 * (narrow_high - narrow_low)  # about the root of 10


def test_a_datasets_figures(db):
    dataset = dataset_of(labelled(by={"a1": FOUR, "a2": [S, U, U, U], "a3": ["unsure"] * 4}))
    found = agreement(dataset)
    assert (found.claims, found.labels, found.disputed) == (4, 12, 2)
    # 8 labels: 3 supported, 4 unsupported, 1 contradicted; 4 of them meet another verdict.
    assert found.alpha == pytest.approx(1 - 7 * 4 / (64 - 9 - 16 - 1))
    assert found.alpha_binary == pytest.approx(1 - 7 * 2 / (64 - 9 - 25))
    assert [(one.first, one.second, one.n) for one in found.pairs] == [("a1", "a2", 4)]
    assert found.confusion[U] == {S: 1, U: 2, C: 1, "not_a_claim": 0}


def test_a_carried_label_is_not_counted_twice(db):
    first = labelled(by={"a1": FOUR, "a2": FOUR}, rag_version="v1")
    assert agreement(dataset_of(first, row(rag_version="v2"))).labels == 8


def test_check_rows_are_mixed_in_and_measure_accuracy(db):
    dataset = dataset_of(labelled("gold"), row("q1"), row("q2"), row("q3"), check_percent=50)
    lead, ann = Person("lead", dataset, "lead"), Person("ann", dataset)
    gold = ledger(dataset, "gold").row.pk
    lead.post("rows/act/", action="check", rows=[gold])
    sheets = [ann.label([S, S, S, C]) for _ in range(4)]
    assert [sheet["row"] == gold for sheet in sheets] == [False, True, False, False]
    assert all(not claim["spared"] and not claim["labels"] for claim in sheets[1]["work"]["answer"])
    (own,) = (one for one in agreement(dataset).annotators if one.name == "ann")
    assert (own.rows, own.correct, own.checked) == (4, 3, 4)
    assert ledger(dataset, "gold").state.oracles == {"faithfulness": 0.5}
    assert "3 of 4 (75%)" in lead.get("agreement/").text
