"""Suggestions in the sheet and the API, and which of them are stored as evidence."""

import pytest

from labeling.annotation.labelling.proposing import Proposal, propose_claims
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.models import Label
from labeling.oracle.steps import Verdict
from tests.api.program import Program, refused
from tests.cast import CLAIMS, FOUR, Person, dataset_of, labelled, ledger, row

pytestmark = [pytest.mark.django_db, pytest.mark.embedded_only]
INVOICES = {"chunk": 0, "start": 0, "end": 26}
DAILY_LIMIT = {"chunk": 1, "start": 0, "end": 32}
TWELVE = {"chunk": 1, "start": 33, "end": 72}
PHONE = {"chunk": 2, "start": 30, "end": 61}


def send_first_verdict(ann, sheet, verdict, evidence):
    submission = sheet["submission"] | {"source": "human"}
    submission["answer"][0]["labels"] = {"support": {"verdict": verdict, "evidence": evidence}}
    return ann.send("POST", f"queue/{sheet['row_id']}/labels", submission)


def test_the_sheet_has_a_list_for_each_claim_and_the_cited_chunk_first():
    answer = "Every project has a daily limit. Cats purr. The project has phone help [2]."
    first, second, third = Program("ann", dataset_of(row(answer=answer))).take()["suggestions"]
    assert (first, second) == ([DAILY_LIMIT, TWELVE], [])
    assert third[0]["chunk"] == 1
    assert PHONE in third


def test_an_edited_claim_is_ranked_for_the_api_and_the_page_alike():
    dataset = dataset_of(*(row(key, answer="It is so [3].") for key in ("q1", "q2")))
    claims = [{"text": "Invoices come monthly by phone", "start": 0, "end": 8}, {"text": "Cats"}]
    ann, bob = Program("ann", dataset), Person("bob", dataset)
    reply = ann.post(f"queue/{ann.take()['row_id']}/suggestions", {"claims": claims})
    assert reply == {"suggestions": [[PHONE, INVOICES], []]}
    assert bob.send(bob.sheet(), "suggest", {"claims": claims}).json()["suggestions"] == [
        {"passages": [PHONE, INVOICES], "cited": [2]},
        {"passages": [], "cited": []},
    ]
    assert bob.send(bob.sheet(), "suggest", {"claims": [{"text": " "}]}).status_code == 400


@pytest.mark.parametrize(
    ("passage", "origin", "is_stored"),
    [
        (DAILY_LIMIT, "suggested", True),
        (INVOICES, "selected", True),
        (INVOICES, "suggested", False),
    ],
)
def test_a_far_passage_is_evidence_only_if_it_was_selected(passage, origin, is_stored):
    ann = Program("ann", dataset_of(row()))
    reply = send_first_verdict(ann, ann.take(), "supported", passage | {"origin": origin})
    assert bool(Label.objects.get(verdict="supported").evidence) == is_stored
    assert ("1 verdict went without evidence" in reply.text) != is_stored


def test_a_contradiction_cannot_rest_on_a_far_suggestion():
    ann = Program("ann", dataset_of(row()))
    reply = send_first_verdict(ann, ann.take(), "contradicted", INVOICES | {"origin": "suggested"})
    field, message = refused(reply)
    assert field.endswith("labels.support.evidence")
    assert "Select the passage" in message
    assert not Label.objects.exists()


def test_a_label_that_has_a_far_suggestion_already_can_be_sent_again():
    ann = Program("ann", dataset_of(row()))
    sheet = send_first_verdict(ann, ann.take(), "contradicted", INVOICES).json()
    earlier = Label.objects.get().evidence | {"origin": "suggested"}
    Label.objects.update(evidence=earlier)
    assert send_first_verdict(ann, sheet, "contradicted", earlier).status_code == 200
    assert Label.objects.get().evidence == earlier


def test_a_judges_far_quote_is_dropped_and_its_verdict_stays():
    dataset = dataset_of(row())
    quotes = [Evidence(**passage, origin="suggested") for passage in (TWELVE, INVOICES)]
    proposals = [Proposal(f"{CLAIMS[3]} {q.chunk}", Verdict.CONTRADICTED, q) for q in quotes]
    propose_claims(dataset, ledger(dataset).row.pk, proposals, "judge", "Drafted")
    assert [bool(label.evidence) for label in ledger(dataset).history] == [True, False]


def test_a_lead_starts_from_no_evidence_where_no_passage_comes_close():
    disputed = labelled(by={"a1": FOUR, "a2": ["unsupported", *FOUR[1:]]}, contexts=["Cats purr."])
    page = Person("lead", dataset_of(disputed), "lead").get("disputes/").text
    assert page.index("None: no passage comes close") < page.index('value="0,0,10,selected"')
    assert ",suggested" not in page
