"""Gold runs, and the three parts of the gap."""

import pytest

from evalapp.comparison.loading.overview import overview
from evalapp.judging.models import Score
from evalapp.judging.runs.progress import progress
from evalapp.judging.runs.replaying import replay
from tests.cast import CLAIMS, FOUR, Person, dataset_of, import_bytes, labelled, ledger, row
from tests.comparison.rows import DEEPEVAL, LEGACY, RAGAS, C, N, S, U, report_of
from tests.files.exported import export
from tests.judge import agree
from tests.judging.paths import CHATTING, HYBRID, SYSTEM_ONE, each, whole_row

pytestmark = pytest.mark.usefixtures("helpers")


def gaps(dataset):
    rows = [pin["rows"][0] for pin in report_of(dataset)["pins"]]
    return [
        tuple(None if part is None else round(part, 4) for part in listed["gap"].values())
        for listed in rows
    ]


@pytest.fixture
def fully_labelled(db):
    steps = ["relevance", "recall", "in_reference", "in_answer", "rating"]
    dataset = dataset_of(whole_row(), extra_steps=steps)
    relevance = ["relevant", "irrelevant", "relevant"]
    labels = {"recall": [S, S, S], "in_reference": [S, S, S, U], "in_answer": [S, U, U]}
    Person("ann", dataset).label(relevance=relevance, rating=["5"], **labels)
    return dataset


def test_the_gap_is_split_three_ways(db, score, endpoint):
    """The labels fail a claim that the judge passes, and the judge extracts only two claims."""
    dataset = dataset_of(labelled(by={"a1": [S, C, U, C]}))
    endpoint.at_step("claims", lambda reply: dict.fromkeys(reply, CLAIMS[:2]))
    run = score(dataset, RAGAS, LEGACY, DEEPEVAL, HYBRID[0], gold=True)
    assert (progress(run).outcomes, progress(run).gold_outcomes) == ({"scored": 4}, {"scored": 4})
    assert gaps(dataset) == [(0, 0.25, 0.5)] * 2 + [(0.25, 0.25, 0.25)] * 2
    assert [of_pin.values for of_pin in overview(dataset).pins] == [[1]] * 4
    page = Person("lead", dataset, "lead").get(f"compare/rows/{ledger(dataset).row.pk}/").text
    assert "gave 0.75 on the labelled claims" in page


def test_a_gold_run_asks_only_for_verdicts_on_the_real_claims_and_reuses_the_truths(
    db, score, endpoint
):
    dataset = dataset_of(labelled(by={"a1": [N, *FOUR[1:]]}), row("unlabelled"))
    endpoint.at_step("truths", lambda _: {"truths": ["A truth of the first run."]})
    score(dataset, DEEPEVAL)
    endpoint.behave, endpoint.requests = agree, []
    score(dataset, DEEPEVAL, gold=True)
    (sent,) = map(str, endpoint.requests)
    assert ("A truth of the first run." in sent, CLAIMS[0] in sent) == (True, False)
    assert gaps(dataset) == [(0.3333, 0, 0.0833)]
    assert replay(Score.objects.last()).value == 2 / 3
    assert (progress(score(dataset, DEEPEVAL, gold=True)).reused, len(endpoint.requests)) == (3, 1)


def test_a_gold_run_goes_stale_when_the_claims_change(db, score):
    from labeling.annotation.labels.claims import Wording, set_claims

    dataset = dataset_of(labelled())
    score(dataset, RAGAS, gold=True)
    set_claims(
        revised := ledger(dataset), "answer", [Wording(text=text) for text in CLAIMS[:3]], "lead"
    )
    revised.save()
    assert gaps(dataset) == [(0, None, None)]
    assert overview(dataset).pins[0].results[0].gold.is_stale
    score(dataset, RAGAS, gold=True)
    assert gaps(dataset) == [(0, 0, -0.1667)]


@each(["ragas.factual_correctness", "ragas-legacy.factual_correctness"])
def test_factual_correctness_has_a_gold_run_on_both_sides(fully_labelled, score, endpoint, spec):
    """The oracle is F1 of 3/4 and 1/3. Ragas makes 6/9 of those labels, and its judge 4/7."""
    score(fully_labelled, spec, gold=True)
    assert len(endpoint.requests) == 4 + 2
    assert gaps(fully_labelled) == [(round(0.67 - 6 / 13, 4), -0.1, 0)]


def test_the_other_metrics_have_no_gold_run_and_show_what_can_be_known(fully_labelled, score):
    whole = (None, None, None)
    expected = {
        "ragas.context_precision": (0, -0.25, 0),
        "deepeval.contextual_precision": (0, -0.25, 0),
        "deepeval.contextual_precision:strict_mode=true": (-0.8333, 0, 0),
        "ragas.context_recall": (0, None, None),
        "ragas.context_utilization": whole,
        "deepeval.answer_relevancy": whole,
        SYSTEM_ONE[0]: whole,
    }
    run = score(fully_labelled, *expected, gold=True)
    (warning,) = run.warnings
    assert (progress(run).total, warning.partition("for: ")[2].split("; ")) == (7, list(expected))
    assert gaps(fully_labelled) == list(expected.values())


def test_every_metric_shows_on_the_pages_and_survives_export(fully_labelled, score, endpoint):
    endpoint.at_step("score", lambda reply: reply | {"score": 85})
    score(fully_labelled, *CHATTING, *HYBRID, *SYSTEM_ONE, gold=True)
    lead = Person("lead", fully_labelled, "lead")
    pages = [f"compare/rows/{ledger(fully_labelled).row.pk}/", "pins/"]
    pages += [f"scores/{pk}/" for pk in Score.objects.values_list("pk", flat=True)]
    assert {lead.get(page).status_code for page in pages} == {200}
    for of_pin in overview(fully_labelled).pins:
        assert of_pin.pin.short in lead.get("compare/figures/", oracle=of_pin.oracle).text
    export(fully_labelled, "xlsx")
    copy = import_bytes(export(fully_labelled), "copy").dataset
    assert report_of(copy)["pins"] == report_of(fully_labelled)["pins"]
