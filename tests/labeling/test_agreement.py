import random

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from labeling.annotation.leading.agreement import measure_agreement
from labeling.oracle.agreement import alpha, alpha_interval, kappa
from tests.cast import FOUR, Person, dataset_of, labelled, ledger, row

SUPPORTED, UNSUPPORTED, CONTRADICTED = "supported", "unsupported", "contradicted"


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=5), min_size=1, max_size=30))
def test_alpha_equals_an_independent_implementation(units):
    assume(len({verdict for unit in units if len(unit) > 1 for verdict in unit}) > 1)
    counts = np.array([[unit.count(value) for value in "abcd"] for unit in units])
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert alpha(units) == pytest.approx(expected, abs=1e-9)


def test_figures_without_variation_or_overlap_are_undefined():
    assert alpha([[SUPPORTED, SUPPORTED], [SUPPORTED, SUPPORTED]]) is None
    assert alpha([[SUPPORTED], [UNSUPPORTED]]) is None
    assert alpha([]) is None
    assert kappa([(SUPPORTED, SUPPORTED)]) is None
    assert alpha_interval([[[SUPPORTED, UNSUPPORTED]]]) is None


def test_kappa():
    # They agree on 35 of 50, and would on 25 by chance.
    pairs = (
        [(SUPPORTED, SUPPORTED)] * 20
        + [(SUPPORTED, UNSUPPORTED)] * 5
        + [(UNSUPPORTED, SUPPORTED)] * 10
        + [(UNSUPPORTED, UNSUPPORTED)] * 15
    )
    assert kappa(pairs) == pytest.approx(0.4)


def test_the_interval_resamples_rows_and_not_claims():
    pick = random.Random(1).choice
    units = [
        pick(
            [
                [SUPPORTED, SUPPORTED],
                [SUPPORTED, SUPPORTED],
                [UNSUPPORTED, UNSUPPORTED],
                [SUPPORTED, UNSUPPORTED],
            ]
        )
        for _ in range(30)
    ]
    low, high = alpha_interval([[unit] * 10 for unit in units])
    narrow_low, narrow_high = alpha_interval([[unit] for unit in units * 10])
    assert low < narrow_low < alpha(units * 10) < narrow_high < high
    assert high - low > 2.5 * (narrow_high - narrow_low)  # about the root of 10


def test_a_datasets_figures(db):
    dataset = dataset_of(
        labelled(
            by={
                "a1": FOUR,
                "a2": [SUPPORTED, UNSUPPORTED, UNSUPPORTED, UNSUPPORTED],
                "a3": ["unsure"] * 4,
            }
        )
    )
    found = measure_agreement(dataset)
    assert (found.claims, found.labels, found.disputed) == (4, 12, 2)
    # 8 labels: 3 supported, 4 unsupported, 1 contradicted; 4 of them meet another verdict.
    assert found.alpha == pytest.approx(1 - 7 * 4 / (64 - 9 - 16 - 1))
    assert found.alpha_binary == pytest.approx(1 - 7 * 2 / (64 - 9 - 25))
    assert [(pair.first, pair.second, pair.n) for pair in found.pairs] == [("a1", "a2", 4)]
    assert found.confusion[UNSUPPORTED] == {
        SUPPORTED: 1,
        UNSUPPORTED: 2,
        CONTRADICTED: 1,
        "not_a_claim": 0,
    }


def test_a_carried_label_is_not_counted_twice(db):
    first = labelled(by={"a1": FOUR, "a2": FOUR}, rag_version="v1")
    assert measure_agreement(dataset_of(first, row(rag_version="v2"))).labels == 8


def test_check_rows_are_mixed_in_and_measure_accuracy(db):
    dataset = dataset_of(labelled("gold"), row("q1"), row("q2"), row("q3"), check_percent=50)
    lead, ann = Person("lead", dataset, "lead"), Person("ann", dataset)
    gold = ledger(dataset, "gold").row.pk
    lead.post("rows/act/", action="check", rows=[gold])
    sheets = [ann.label([SUPPORTED, SUPPORTED, SUPPORTED, CONTRADICTED]) for _ in range(4)]
    assert [sheet["row"] == gold for sheet in sheets] == [False, True, False, False]
    assert all(not claim["spared"] and not claim["labels"] for claim in sheets[1]["work"]["answer"])
    (own,) = (
        annotator for annotator in measure_agreement(dataset).annotators if annotator.name == "ann"
    )
    assert (own.rows, own.correct, own.checked) == (4, 3, 4)
    assert ledger(dataset, "gold").state.oracles == {"faithfulness": 0.5}
    assert "3 of 4 (75%)" in lead.get("agreement/").text
