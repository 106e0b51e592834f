"""An oracle that is only entered in the table of oracles is compared like the built-in ones."""

import pytest

from evalapp.comparison.loading.pin_settings import possible_pairings
from labeling.annotation.models import Label
from labeling.oracle.catalogue import BUILT_IN, _cached_catalogue
from labeling.oracle.specs import ORACLES, OracleSpec
from labeling.oracle.steps import Step
from tests.cast import FOUR, Person, dataset_of, labelled, ledger
from tests.comparison.rows import board_of

pytestmark = pytest.mark.django_db

VALUES = {"covered": 1.0, "partly_covered": 0.5, "not_covered": 0.0}


@pytest.fixture(autouse=True)
def coverage_oracle(monkeypatch):
    spec = OracleSpec(
        steps=(Step.COVERAGE,),
        value=lambda tallies: VALUES.get(tallies[0].settled) if tallies else None,
        metric_names=("coverage",),
        bad_answer="one whose chunks do not cover the question",
    )
    monkeypatch.setitem(ORACLES, "coverage", spec)
    monkeypatch.setitem(BUILT_IN.oracles, "coverage", spec)
    _cached_catalogue.cache_clear()
    yield
    _cached_catalogue.cache_clear()


def covered(key, score, *verdicts):
    by = {f"a{number}": verdict for number, verdict in enumerate(verdicts)}
    labels = [{"annotator": name, "step": "coverage", "verdict": by[name]} for name in by]
    scores = [{"name": "x", "metric": "coverage", "value": score}]
    return labelled(key, dict.fromkeys(by, FOUR), row_labels=labels, external_scores=scores)


def asking_coverage(*rows):
    dataset = dataset_of(*rows)
    dataset.extra_steps = [Step.COVERAGE]
    dataset.save()
    for row in rows:
        ledger(dataset, row["id"]).save()
    return dataset


def test_its_figures_allow_for_its_disputes():
    dataset = asking_coverage(
        covered("good", 1, "covered", "covered"),
        covered("bad", 0.5, "not_covered", "not_covered"),
        covered("disputed", 1, "covered", "not_covered"),
    )
    figures = board_of(dataset).figures
    assert "coverage" in possible_pairings(dataset)
    assert (figures.oracle, figures.pins[0].accuracy.bias.value) == ("coverage", 0.25)
    assert figures.mean_range == pytest.approx((1 / 3, 2 / 3))
    assert figures.person_agreement.n == 3


def test_the_review_corrects_its_label():
    dataset = asking_coverage(covered("q1", 0.6, "not_covered"))
    lead = Person("lead", dataset, "lead")
    path = f"compare/rows/{ledger(dataset).row.pk}/"
    shown = lead.get(path).context
    assert shown["judges_verdict"] == "partly_covered"
    key = shown["current"].key
    lead.post(f"{path}review/", right="judge", difference=key, verdict="partly_covered")
    assert Label.objects.get(is_decision=True).verdict == "partly_covered"
