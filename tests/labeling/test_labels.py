import pytest

from labeling.annotation.models import Claim, Label
from tests.cast import CLAIMS, FOUR, Person, configure, dataset_of, filled, ledger, row

pytestmark = pytest.mark.django_db
SUPPORTED, UNSUPPORTED, CONTRADICTED = "supported", "unsupported", "contradicted"


@pytest.fixture
def ann():
    return Person("ann", dataset_of(row()))


def test_labels_give_the_oracle(ann):
    ann.label()
    state = ledger(ann.dataset).state
    assert (state.stage, state.verdicts, state.oracles) == ("done", FOUR, {"faithfulness": 0.5})


def test_a_double_submit_stores_nothing_twice(ann):
    ann.label(sheet=ann.label())
    assert (Claim.objects.count(), Label.objects.count()) == (4, 4)


def test_a_change_of_mind_appends(ann):
    row_id = ann.label()["row"]
    assert ann.get("label/back/").url.endswith(f"/label/{row_id}/")
    sheet = ann.sheet(row_id)
    assert [claim["labels"]["support"]["verdict"] for claim in sheet["work"]["answer"]] == FOUR
    ann.label([None, None, SUPPORTED], sheet)
    history = Label.objects.filter(claim__text=CLAIMS[2]).order_by("pk")
    assert [label.verdict for label in history] == [UNSUPPORTED, SUPPORTED]
    assert Label.objects.count() == 5
    assert ledger(ann.dataset).state.oracles == {"faithfulness": 0.75}


def test_a_draft_that_arrives_after_its_submit_is_dropped(ann):
    sheet = ann.label()
    ann.send(sheet, "draft", {"submits": 0, "draft": {"work": {}, "at": 1}})
    assert ann.sheet(sheet["row"])["draft"] is None


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"verdict": "great"}, "is not a verdict"),
        ({"verdict": "relevant"}, "is not a verdict"),
        ({"verdict": CONTRADICTED}, "needs evidence"),
        ({"verdict": CONTRADICTED, "evidence": {"chunk": 7, "text": "x"}}, "has 3 chunks"),
        (
            {"verdict": CONTRADICTED, "evidence": {"chunk": 0, "start": 5, "end": 900}},
            "not a passage",
        ),
        ({"verdict": CONTRADICTED, "evidence": {"chunk": 0, "text": "Not in it"}}, "not a passage"),
        ({"verdict": SUPPORTED, "note": "a\0b"}, "U+0000"),
    ],
)
def test_a_bad_label_is_refused_with_the_whole_submit(ann, entry, message):
    sheet = ann.sheet()
    work = filled(sheet, support=FOUR)
    work["answer"][3]["labels"]["support"] = entry
    reply = ann.send(sheet, "submit", work)
    assert reply.status_code == 400
    assert message in reply.json()["error"]
    assert not Label.objects.exists()
    assert not Claim.objects.exists()


def test_a_claim_of_another_row_is_refused():
    ann = Person("ann", dataset_of(row("q1"), row("q2")))
    ann.label()
    sheet = ann.sheet()
    work = filled(sheet, support=FOUR)
    work["answer"][0]["id"] = Claim.objects.first().pk
    assert "another row" in ann.send(sheet, "submit", work).json()["error"]


def test_a_page_left_open_cannot_submit_as_the_next_person_who_signs_in(ann):
    sheet = ann.sheet()
    url = f"{sheet['url']}submit/?turn={sheet['turn'] + 1}"
    reply = ann.client.post(url, filled(sheet, support=FOUR), "application/json")
    assert "Someone else" in reply.json()["error"]


def test_evidence_counts_code_points():
    ann = Person(
        "ann", dataset_of(row(contexts=["👩‍👩‍👧 Cafe\u0301 is shut."], answer="It is open."))
    )
    sheet = ann.sheet()
    work = filled(sheet, support=[CONTRADICTED])
    work["answer"][0]["labels"]["support"]["evidence"] = {"chunk": 0, "start": 6, "end": 11}
    ann.send(sheet, "submit", work)
    assert Label.objects.get().evidence["text"] == "Cafe\u0301"


def test_later_annotators_label_the_claims_that_the_first_one_shaped(ann):
    bob = Person("bob", configure(ann.dataset, labels_per_row=2))
    sheet = ann.sheet()
    sheet["work"]["answer"] = [{"text": "Twice.", "labels": {}} for _ in range(2)]
    ann.label([SUPPORTED, UNSUPPORTED], sheet)
    sheet = bob.sheet()
    assert [claim["text"] for claim in sheet["work"]["answer"]] == ["Twice.", "Twice."]
    work = filled(sheet, support=[SUPPORTED, UNSUPPORTED])
    work["answer"][0]["text"] = "My own wording."
    assert "Flag the row" in bob.send(sheet, "submit", work).json()["error"]
    bob.label([SUPPORTED, UNSUPPORTED], sheet)
    assert ledger(ann.dataset).state.oracles == {"faithfulness": 0.5}


def test_a_dispute_holds_the_oracle_until_a_lead_decides(ann):
    dataset = configure(ann.dataset, labels_per_row=2)
    row_id = ann.label()["row"]
    Person("bob", dataset).label([SUPPORTED, UNSUPPORTED, UNSUPPORTED, CONTRADICTED])
    assert (ledger(dataset).state.stage, ledger(dataset).state.oracles) == ("disputed", {})
    lead = Person("lead", dataset, "lead")
    judging = lead.get("disputes/").context["judging"]
    assert [(label.annotator, label.verdict) for label in judging.labels] == [
        ("ann", SUPPORTED),
        ("bob", UNSUPPORTED),
    ]
    decision = {"step": "support", "claim": judging.item.claim_id, "verdict": UNSUPPORTED}
    assert lead.post(f"rows/{row_id}/decide/", **decision).status_code == 400
    lead.post(f"rows/{row_id}/decide/", **decision, reason="Only Pluss has it")
    assert ledger(dataset).state.oracles == {"faithfulness": 0.25}
    assert "Nothing is disputed" in lead.get("disputes/").text


def test_a_revision_keeps_the_unchanged_labels_and_returns_the_row(ann):
    row_id = ann.label()["row"]
    lead = Person("lead", ann.dataset, "lead")
    revised = [*CLAIMS[:2], "Requests roll over.", CLAIMS[3]]
    lead.post(
        f"rows/{row_id}/revise/", part="answer", claims="\r\n".join(revised), reason="Clearer"
    )
    assert (ledger(ann.dataset).state.claim_version, ledger(ann.dataset).state.oracles) == (2, {})
    sheet = ann.sheet()
    assert [bool(claim["labels"]) for claim in sheet["work"]["answer"]] == [True, True, False, True]
    ann.label([None, None, SUPPORTED], sheet)
    assert ledger(ann.dataset).state.oracles == {"faithfulness": 0.75}
    history = lead.get(f"rows/{row_id}/").context["history"]
    assert [entry.label.verdict for entry in history if entry.what == CLAIMS[2]] == [UNSUPPORTED]


def test_labels_sent_during_a_revision_are_kept(ann):
    row_id = (sheet := ann.sheet())["row"]
    lead = Person("lead", ann.dataset, "lead")
    lead.post(f"rows/{row_id}/revise/", part="answer", claims=f"{CLAIMS[0]}\nA new one.")
    ann.label(sheet=sheet)
    assert Label.objects.count() == 4
    assert [bool(claim["labels"]) for claim in ann.sheet()["work"]["answer"]] == [True, False]


def test_an_empty_answer_has_no_oracle_and_asks_for_no_label():
    dataset = dataset_of(row(answer=""))
    assert Person("ann", dataset).sheet() is None
    assert ledger(dataset).state.oracles == {}


def test_submit_and_next_reads_and_writes_nothing_twice(django_assert_max_num_queries):
    ann = Person("ann", dataset_of(row("q1"), row("q2")))
    sheet = ann.sheet()
    signed_in, read = 3, 6
    locking = 4  # savepoints, or locks and savepoints
    written = 1 + 1 + 1 + 2  # claims, their set, labels, and the row's state and turn
    next_row = 6
    with django_assert_max_num_queries(signed_in + read + locking + written + next_row):
        ann.label(sheet=sheet)
