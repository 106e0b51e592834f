"""Slices, RAG versions, and the stage at which the pipeline fails."""

import numpy as np
import pytest

from evalapp.comparison.analysis.sections.pipeline import sort_into_stages
from tests.cast import Person, dataset_of, labelled, row
from tests.comparison.rows import RAGAS, N, board_of, listed, scored
from tests.judging.paths import whole_row

pytestmark = pytest.mark.django_db
NAN = float("nan")


def test_a_small_slice_that_is_much_worse_is_named():
    healthy = [scored(n, 1, {"tags": {"lang": "en"}}, x=0.95) for n in range(94)]
    sick = [scored(f"no{n}", 0.25, {"tags": {"lang": "no"}}, x=0.9) for n in range(6)]
    dataset = dataset_of(*healthy, *sick)
    (alarm,) = board_of(dataset).figures.slices.alarms
    assert alarm.sentence == (
        "lang “no” is much worse than the rest: 0.25 on 6 rows against 1.00 by the human oracle."
    )
    assert board_of(dataset, slice=alarm.key).lines[0].figures.accuracy.bias.value == 0.65
    lead = Person("lead", dataset, "lead")
    assert listed(lead, slice=alarm.key) == "no0 no1 no2 no3 no4 no5"
    assert "No row is in the slice" in lead.get("compare/", slice="tag:lang=xx").text


def test_many_slices_of_one_population_raise_no_alarm():
    generator = np.random.default_rng(0)
    values = generator.choice([0, 1], 240, p=[0.2, 0.8])
    tags = ({"a": str(n % 40), "b": str(n // 8), "id": str(n)} for n in range(240))
    rows = [scored(n, None, {"tags": own}, x=int(values[n])) for n, own in enumerate(tags)]
    found = board_of(dataset_of(*rows)).figures.slices
    assert min(part.means[0].value for part in found.slices) <= 0.5
    assert (found.alarms, found.too_varied, len(found.slices)) == ([], ["id"], 70)


def test_answers_are_sliced_by_their_length_in_characters():
    rows = (scored(n, None, {"answer": "語" * n}, x=1) for n in (199, 200, 599, 1500))
    found = board_of(dataset_of(*rows)).figures.slices.slices
    assert [(part.key, part.rows) for part in found] == [
        ("length:short", 1),
        ("length:medium", 2),
        ("length:very-long", 1),
    ]


def version(name, key, value, answer=None, question=None):
    fields = {"rag_version": name, "answer": answer or f"Said by {name}."}
    return scored(key, None, fields | ({"question": question} if question else {}), x=value)


def test_versions_are_paired_by_id_and_else_by_the_question():
    old = [
        version("v1", "same-id", 1),
        version("v1", "a", 0.5, question="Why?"),
        version("v1", "gone", 1),
    ]
    new = [
        version("v2", "b", 0.75, question="Why?"),
        version("v2", "same-id", 0.25, question="Reworded?"),
    ]
    dataset = dataset_of(*old, *new)
    found = board_of(dataset).figures.versions
    change = found.changes[1]
    assert (found.before, found.after, found.unpaired) == ("v1", "v2", 1)
    assert (change.difference.value, change.worse, change.better) == (-0.25, 1, 1)
    lead = Person("lead", dataset, "lead")
    for query, values in [({}, [1, 0.25]), ({"before": "v2"}, [0.75, 0.5])]:
        (sides,) = lead.get("compare/versions/", **query).context["worse"]
        assert [side.value for side in sides] == values
    assert lead.get("compare/versions/", before="v1", after="v1").status_code == 400


@pytest.mark.parametrize(
    ("declines", "sentence"),
    [
        (0, "v2 is better by 0.20 where both answer."),
        (10, "v2 declines more often. v2 is 0.20 higher where both answer, but is not shown to be"),
    ],
)
def test_a_version_that_declines_more_does_not_look_better(declines, sentence):
    old = [version("v1", n, 0.8) for n in range(40)]
    new = [version("v2", n, 1, "I don't know." * (n < declines)) for n in range(40)]
    found = board_of(dataset_of(*old, *new)).figures.versions
    change = found.changes[1]
    assert change.sentence.startswith(sentence)
    assert (found.answered_after.count, change.worse) == (40 - declines, declines)
    assert change.with_declines.value == pytest.approx((40 - declines) / 40 - 0.8)


def test_few_questions_that_both_answer_make_no_verdict():
    old = [version("v1", n, 0.8, "I don't know." * (n > 5)) for n in range(40)]
    found = board_of(dataset_of(*old, *(version("v2", n, 0.7) for n in range(40)))).figures.versions
    assert found.changes[1].sentence.startswith("v2 answers more often. Too few questions")


def test_a_version_without_labels_or_scores_has_no_figure_from_its_declines():
    old = [scored(n, 0.5, {"rag_version": "v1"}, x=0.5) for n in range(40)]
    new = [
        row(str(n), rag_version="v2", answer="I don't know." if n < 6 else f"New {n}.")
        for n in range(40)
    ]
    by_oracle, by_pin = board_of(dataset_of(*old, *new)).figures.versions.changes
    for change, lack in ((by_oracle, "labels"), (by_pin, "usable scores")):
        assert (change.difference.value, change.with_declines.value, change.worse) == (
            None,
            None,
            0,
        )
        assert change.sentence == f"Nothing can be said: there are no {lack} for v2."


def test_declines_weigh_no_more_where_only_some_answers_are_scored():
    """Of 40 answers, 4 decline and lose 0.5. The other 36 gain 0.2, and 6 of those are scored."""
    old = [version("v1", n, 0.5) for n in range(40)]
    new = [version("v2", n, 0.7, "I don't know." * (n < 4)) for n in range(10)]
    new += [row(str(n), rag_version="v2", answer="Not scored.") for n in range(10, 40)]
    change = board_of(dataset_of(*old, *new)).figures.versions.changes[1]
    assert change.with_declines.value == pytest.approx((36 * 0.2 - 4 * 0.5) / 40)
    assert change.sentence.endswith("in both versions to say more: 6, and it takes 30.")


def test_labels_and_judges_tell_a_declining_answer_in_any_language(score, endpoint):
    no_claims = labelled("labelled", {"a1": [N] * 4}, rag_version="v2", contexts=["Other."])
    rows = [row(key, rag_version="v1") for key in ("labelled", "judged", "answers")]
    rows += [
        no_claims,
        row("judged", rag_version="v2", answer="Vet ikke."),
        row("answers", rag_version="v2"),
    ]
    endpoint.at_step("claims", lambda reply: {"statements": []} if "Vet" in str(reply) else reply)
    score(dataset := dataset_of(*rows), RAGAS)
    found = board_of(dataset).figures.versions
    assert (found.answered_before.count, found.answered_after.count) == (3, 1)


def test_a_row_counts_at_the_first_stage_that_fails():
    signals = {
        "context_recall": np.array([0.5, 1, 1, 1, 0, NAN]),
        "context_precision": np.array([0, 0.5, 0.9999999999, 1, 1, NAN]),
        "faithfulness": np.array([0, 0, 0.9, 0.9999999999, NAN, 1]),
    }
    found = sort_into_stages(signals, np.arange(6) < 5)
    assert {stage: np.flatnonzero(rows).tolist() for stage, rows in found.items()} == {
        "not_retrieved": [0, 5],
        "ranked_low": [1],
        "answered_wrongly": [2],
        "no_fault_found": [3],
    }
    assert sort_into_stages({"faithfulness": signals["faithfulness"]}, np.ones(6, bool)) == {}


def test_the_labels_and_each_framework_place_the_failure(score):
    dataset = dataset_of(whole_row(), extra_steps=["relevance", "coverage"])
    Person("ann", dataset).label(
        relevance=["irrelevant", "irrelevant", "relevant"], coverage=["covered"]
    )
    score(dataset, RAGAS, "ragas.context_precision", "deepeval.contextual_precision")
    found = {
        source.name: {
            stage: share.count for stage, share in source.stages.items() if share.count != 0
        }
        for source in board_of(dataset).analysis.figures.pipeline
    }
    assert found == {
        "Human oracle": {"ranked_low": 1},
        "Ragas (mock)": {"answered_wrongly": 1},
        "DeepEval (mock)": {"answered_wrongly": None, "no_fault_found": None},
    }
    assert listed(Person("lead", dataset, "lead"), among="stage.labels.ranked_low") == "q1"


def test_ratings_place_a_failure_only_where_no_row_has_such_labels():
    def rated(**values):
        ratings = [
            {"annotator": "a1", "metric": name, "value": value} for name, value in values.items()
        ]
        return {"human_scores": ratings}

    only_rated = row("rated", **rated(context_recall=1, faithfulness=0))
    dataset = dataset_of(scored("labelled", 1, rated(context_recall=1)), only_rated)
    (source,) = board_of(dataset).analysis.figures.pipeline
    assert source.name == "Human oracle and imported ratings"
    assert (source.stages["no_fault_found"].count, source.stages["no_fault_found"].n) == (1, 1)
