"""Pins are ranked by how well they tell bad answers from good ones."""

import pytest
from sklearn.metrics import roc_auc_score

from tests.cast import Person, dataset_of
from tests.comparison.rows import board_of, scored

pytestmark = pytest.mark.django_db


def test_a_score_that_passes_everything_does_not_win(command):
    """35 answers are bad, with an oracle of 0.75. The harsh pin passes 6, and the lenient 33."""
    is_good = [n >= 35 for n in range(150)]
    scores = {
        "constant": [1] * 150,
        "lenient": [0.75] * 2 + [1] * 148,
        "harsh": [0.9] * 6 + [0.1] * 29 + [0.9] * 115,
    }
    dataset_of(
        *(
            scored(n, 1 if is_good[n] else 0.75, **{name: of[n] for name, of in scores.items()})
            for n in range(150)
        )
    )
    report = command("report", "support", "--json")
    expected = {name: roc_auc_score(is_good, values) for name, values in scores.items()}
    constant, _, harsh = (pin["vs_oracle"] for pin in report["pins"])
    assert [pin["vs_oracle"]["auc"] for pin in report["pins"]] == pytest.approx(
        [*expected.values()]
    )
    assert (constant["auc"], constant["mae"] < harsh["mae"]) == (0.5, True)
    (oracle,) = report["oracles"]
    places = oracle["ranking"]["places"]
    assert [place["name"] for place in places] == ["harsh", "lenient", "constant"]
    behind = places[1]["behind"]
    assert behind["value"] == pytest.approx(expected["harsh"] - expected["lenient"])
    assert 0 < behind["interval"][0] < behind["value"] < behind["interval"][1]
    assert oracle["finding"]["trust"].startswith("harsh tells bad answers from good ones well")
    assert "harsh ranks first" in command("report", "support")


def test_a_constant_with_little_bias_is_no_good_news():
    dataset = dataset_of(*(scored(n, 0.75 if n < 8 else 1, x=1) for n in range(100)))
    assert (
        board_of(dataset).finding.headline == "x is not shown to tell bad answers from good ones."
    )


def test_pins_are_ranked_on_the_rows_that_all_scored():
    """On its own rows `dodger` looks perfect, since it fails on the bad answers that are hard."""
    good = [scored(n, 1, steady=0.9, dodger=0.9 if n > 2 else 0.3) for n in range(20)]
    easy = [scored(f"e{n}", 0, steady=0.1, dodger=0.3) for n in range(10)]
    hard = [scored(f"h{n}", 0, steady=0.9, dodger=None) for n in range(10)]
    board = board_of(dataset_of(*good, *easy, *hard, scored("one", 1, rare=1)))
    assert [pin.accuracy.auc.value for pin in board.figures.pins] == [0.75, 0.925, None]
    ranking = board.figures.ranking
    assert (ranking.n, ranking.left_out) == (30, ["rare"])
    assert [(place.name, place.auc.value) for place in ranking.places] == [
        ("steady", 1),
        ("dodger", 0.925),
    ]
    lead = Person("lead", board.dataset, "lead")
    assert len(lead.get("compare/review/", among="ranked").context["entries"]) == 30


def test_without_a_bad_answer_there_is_no_ranking():
    board = board_of(dataset_of(*(scored(n, 1, a=1, b=0.5) for n in range(30))))
    assert board.figures.ranking is None
    assert board.finding.trust.endswith("is unknown: no bad answer has a usable score.")
