import pytest

from labeling.annotation.models import Label, Turn
from tests.api.program import Program, filled, refused
from tests.cast import CHUNKS, CLAIMS, FOUR, Person, configure, dataset_of, ledger, row


@pytest.fixture
def ann(db):
    return Program("ann", dataset_of(row()))


def test_an_annotator_works_through_their_queue(db):
    ann = Program("ann", dataset_of(row(), row("q2")))
    sheet = ann.take()
    assert (sheet["contexts"], sheet["may_reword"]) == (CHUNKS, ["answer"])
    assert [claim["text"] for claim in sheet["submission"]["answer"]] == CLAIMS
    assert ann.take()["row_id"] == sheet["row_id"]
    done = [ann.label(), ann.label(["supported"] * 4)]
    assert [sheet["state"] for sheet in done] == ["submitted"] * 2
    assert ann.take() is None
    assert (ann.get("")["done"], ann.get("")["left"]) == (2, 0)
    oracles = [ledger(ann.dataset, key).state.oracles["faithfulness"] for key in ("q1", "q2")]
    assert sorted(oracles) == [2 / 4, 4 / 4]


def test_a_sheet_shows_the_earlier_turns(db):
    ann = Program("ann", dataset_of(row(unscored_context=[{"role": "user", "text": "Hello."}])))
    assert [message["text"] for message in ann.take()["unscored_context"]] == ["Hello."]


def test_the_same_labels_twice_are_stored_once_and_a_change_is_appended(ann):
    sheet = ann.take()
    ann.label(sheet=sheet), ann.label(sheet=sheet)
    assert Label.objects.count() == 4
    ann.label(["unsupported"], ann.get(f"queue/{sheet['row_id']}"))
    labels = ann.items("labels")
    assert [label["verdict"] for label in labels] == [*FOUR, "unsupported"]
    assert [label["counts"] for label in labels] == [False, True, True, True, True]
    assert labels[3]["claim"]["text"] == CLAIMS[3]
    assert (labels[3]["evidence"]["start"], labels[3]["evidence"]["end"]) == (33, 33 + 39)


def test_a_row_that_is_partly_labelled_comes_back(ann):
    assert ann.label(FOUR[:2])["state"] == "open"
    claims = ann.take()["submission"]["answer"]
    assert [bool(claim["labels"]) for claim in claims] == [True, True, False, False]


def test_a_sheet_says_where_the_answers_of_each_step_go(db):
    ann = Program("ann", dataset_of(row(reference="Twelve."), extra_steps=["relevance", "rating"]))
    sheet = ann.take()
    assert sheet["reference"] is None  # no step asks about it
    submission = filled(sheet)
    for step in sheet["steps"][1:]:
        for subject in submission[step["list"]]:
            subject["labels"][step["name"]] = {"verdict": next(iter(step["verdicts"]))}
    assert ann.post(f"queue/{sheet['row_id']}/labels", submission)["state"] == "submitted"
    expected = {"faithfulness": 2 / 4, "context_precision": 1, "rating": 0}
    assert ledger(ann.dataset).state.oracles == expected


@pytest.mark.parametrize(
    ("labels", "field"),
    [
        ({"support": {"verdict": "maybe"}}, "support.verdict"),
        ({"support": {"verdict": "contradicted"}}, "support.evidence"),
        ({"support": {"verdict": "supported", "evidence": {"chunk": 9}}}, "support.evidence"),
        ({"support": {"verdict": "supported", "nte": ""}}, "support.nte"),
        ({"rating": {"verdict": "5"}}, "rating"),
    ],
)
def test_a_bad_label_is_named_and_leaves_the_row_as_it_was(ann, labels, field):
    sheet = ann.take()
    submission = filled(sheet)
    submission["answer"][2]["labels"] = labels
    reply = ann.send("POST", f"queue/{sheet['row_id']}/labels", submission)
    assert refused(reply)[0] == f"answer[2].labels.{field}"
    assert ledger(ann.dataset).state.is_blank


def test_a_program_must_say_who_gave_the_verdicts(ann):
    sheet = ann.take()
    path, submission = f"queue/{sheet['row_id']}/labels", filled(sheet)
    del submission["source"]
    assert refused(ann.send("POST", path, submission)) == ("source", "Field required")
    field, why = refused(ann.send("POST", path, submission | {"source": "model"}))
    assert (field, "model-labelled" in why) == ("source", True)
    configure(ann.dataset, model_labelled=True)
    assert ann.label(sheet=sheet, source="model")["model_labelled"]
    assert [label["source"] for label in ann.items("labels")] == ["model"] * 4


def test_one_account_does_not_count_both_as_a_model_and_as_a_person(db):
    person = Person("ann", dataset_of(row(), model_labelled=True, labels_per_row=2))
    program = Program("ann", person.dataset, user=person.user)
    row_id = program.label(source="model")["row_id"]
    sheet = person.sheet(row_id)
    assert person.send(sheet, "submit", sheet["work"]).status_code == 400
    assert ledger(person.dataset).state.oracles == {}
    configure(person.dataset, model_labelled=False, labels_per_row=1)
    assert not any(claim["labels"] for claim in person.sheet(row_id)["work"]["answer"])
    person.label(sheet=person.sheet(row_id))
    assert ledger(person.dataset).state.oracles == {"faithfulness": 2 / 4}


def test_a_skipped_row_goes_to_the_others_and_a_flagged_one_to_nobody(ann):
    bob, cy = Program("bob", ann.dataset), Program("cy", ann.dataset)
    row_id = ann.take()["row_id"]
    assert refused(ann.send("POST", f"queue/{row_id}/skip", {"reason": " "}))[0] == "reason"
    ann.post(f"queue/{row_id}/skip", {"reason": "Not my language."}, 204)
    assert (ann.take(), bob.take()["row_id"]) == (None, row_id)
    bob.post(f"queue/{row_id}/flag", {"reason": "The chunks are cut off."}, 204)
    assert (cy.take(), ledger(ann.dataset).state.stage) == (None, "flagged")
    assert Turn.objects.get(user=ann.user).state == "skipped"


def test_a_lead_reads_everyones_labels_and_their_agreement(db):
    dataset = dataset_of(row(rag_version="v1"), labels_per_row=2)
    Program("ann", dataset).label()
    Program("bob", dataset).label(["supported", "supported", "unsupported", "unsupported"])
    lead = Program("lead", dataset, "lead")
    filters = ({"rag_version": "v1"}, {"annotator": "bob"}, {"verdict": "unsupported"})
    assert [lead.get("labels", **query)["count"] for query in filters] == [8, 4, 3]
    found = lead.get("agreement")
    assert (found["claims"], found["labels"], found["disputed"]) == (4, 8, 1)
    # Two of the eight pairings differ, where chance gives 2 * (4*3 + 4*1 + 3*1) / 7.
    assert (found["alpha"], found["alpha_binary"]) == (pytest.approx(1 - 2 / (38 / 7)), 1)
