import pytest

from labeling.annotation.models import Label
from labeling.oracle.steps import STEPS, Step
from tests.cast import CHUNKS, CLAIMS, FOUR, Person, configure, dataset_of, import_rows, ledger, row

pytestmark = pytest.mark.django_db
SUPPORTED, UNSUPPORTED = "supported", "unsupported"
REFERENCE = "The limit is 12. It resets daily. Basis has email. Pluss has phone."
ALL = [step.value for step in Step if step != Step.SUPPORT]
ANSWERS = {
    "relevance": ["irrelevant", "relevant", "relevant"],
    "coverage": ["covered"],
    "decline": ["answered"],
    "addresses": ["yes"],
    "goal": ["no"],
    "rating": ["2"],
    "recall": [SUPPORTED, UNSUPPORTED, SUPPORTED, SUPPORTED],
    "in_reference": [SUPPORTED, SUPPORTED, UNSUPPORTED, UNSUPPORTED],
    "in_answer": [UNSUPPORTED, UNSUPPORTED, SUPPORTED, UNSUPPORTED],
}


@pytest.mark.parametrize("step", Step)
def test_a_step_and_its_verdicts_fit_the_columns_of_a_label(step):
    """SQLite would store a longer name, and PostgreSQL would refuse it."""
    assert len(step) <= Label._meta.get_field("step").max_length
    assert max(map(len, STEPS[step].verdicts)) <= Label._meta.get_field("verdict").max_length


def test_the_steps_together_give_every_oracle():
    dataset = dataset_of(row(reference=REFERENCE), extra_steps=ALL)
    Person("ann", dataset).label(**ANSWERS)
    assert ledger(dataset).state.stage == "done"
    assert ledger(dataset).state.oracles == pytest.approx(
        {
            "faithfulness": 2 / 4,
            "context_precision": (1 / 2 + 2 / 3) / 2,
            "context_recall": 3 / 4,
            "factual_correctness": 2 * (1 / 2) * (1 / 4) / (1 / 2 + 1 / 4),
            "rating": 1 / 4,
            "noise_resistance": 1,
            "turn_relevancy": 1,
            "goal_reached": 0,
        }
    )


def test_the_reference_is_not_sent_unless_a_step_needs_it():
    ann = Person("ann", dataset_of(row(reference=REFERENCE), extra_steps=["relevance"]))
    assert "It resets daily" not in ann.get("label/").text


def test_a_row_without_a_reference_is_not_asked_about_one():
    sheet = Person("ann", dataset_of(row(), extra_steps=["recall", "rating"])).sheet()
    assert [step["name"] for step in sheet["steps"]] == ["support", "rating"]


def test_a_step_switched_on_later_brings_the_row_back_for_just_that():
    ann = Person("ann", dataset_of(row()))
    ann.label()
    configure(ann.dataset, extra_steps=["rating"])
    assert ledger(ann.dataset).state.oracles == {"faithfulness": 0.5}
    ann.label([], rating=["5"])
    assert ledger(ann.dataset).state.oracles == {"faithfulness": 0.5, "rating": 1}
    assert Label.objects.count() == 5


def test_a_corrected_reference_outdates_only_the_labels_that_used_it():
    dataset = dataset_of(row(reference=REFERENCE), extra_steps=ALL)
    ann, lead = Person("ann", dataset), Person("lead", dataset, "lead")
    row_id = ann.label(**ANSWERS)["row"]
    lead.post("rows/act/", action="reference", text="The limit is 12.", rows=[row_id])
    kept = {"faithfulness", "context_precision", "rating", "turn_relevancy", "goal_reached"}
    assert set(ledger(dataset).state.oracles) == kept
    ann.label(
        [],
        recall=[SUPPORTED],
        in_reference=[SUPPORTED, SUPPORTED, UNSUPPORTED, UNSUPPORTED],
        in_answer=[UNSUPPORTED],
    )
    assert ledger(dataset).state.oracles["context_recall"] == 1
    assert ledger(dataset).state.stage == "done"


def test_labels_carry_over_to_a_new_version_with_the_same_text():
    dataset = dataset_of(row(rag_version="v1"), extra_steps=["relevance"])
    Person("ann", dataset).label(relevance=ANSWERS["relevance"])
    import_rows([row(rag_version="v2", contexts=[*CHUNKS[1:], CHUNKS[0]])])
    new = ledger(dataset, rag_version="v2")
    assert (new.state.stage, new.state.oracles) == (
        "done",
        {"faithfulness": 0.5, "context_precision": 1},
    )
    assert all("carried over" in label.marks for label in new.history)
    assert [label.evidence["chunk"] for label in new.history if label.evidence] == [0]


def test_only_a_changed_claim_is_labelled_again():
    ann = Person("ann", dataset_of(row(rag_version="v1")))
    ann.label()
    import_rows([row(rag_version="v2", answer=" ".join([*CLAIMS[:3], "The limit is 12."]))])
    sheet = ann.sheet()
    assert [bool(claim["labels"]) for claim in sheet["work"]["answer"]] == [True, True, True, False]
    ann.label([None, None, None, SUPPORTED], sheet)
    assert ledger(ann.dataset, rag_version="v2").state.oracles == {"faithfulness": 0.75}


def test_with_other_chunks_only_their_relevance_carries_over():
    dataset = dataset_of(row(rag_version="v1"), extra_steps=["relevance"])
    Person("ann", dataset).label(relevance=ANSWERS["relevance"])
    import_rows([row(rag_version="v2", contexts=[CHUNKS[1], "Something new."])])
    history = ledger(dataset, rag_version="v2").history
    assert [(label.step, label.chunk, label.verdict) for label in history] == [
        ("relevance", 0, "relevant")
    ]


def test_a_label_also_reaches_a_version_that_was_already_there():
    ann = Person("ann", dataset_of(row(rag_version="v1"), row(rag_version="v2")))
    ann.label()
    assert ann.sheet() is None
    assert all(
        ledger(ann.dataset, rag_version=version).state.verdicts == FOUR for version in ("v1", "v2")
    )
