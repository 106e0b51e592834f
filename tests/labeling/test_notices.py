"""An annotator is told when their work does not count, and when the row changes under them."""

import pytest

from labeling.annotation.labels.claims import draft_wordings, length_warning
from labeling.oracle.steps import Part
from tests.api.program import Program
from tests.cast import (
    CLAIMS,
    FOUR,
    Person,
    configure,
    dataset_of,
    filled,
    import_rows,
    labelled,
    ledger,
    row,
)

pytestmark = pytest.mark.django_db
SUPPORTED, UNSUPPORTED = "supported", "unsupported"


@pytest.fixture
def ann():
    return Person("ann", dataset_of(row(reference="It is 12.")))


@pytest.fixture
def lead(ann):
    return Person("lead", ann.dataset, "lead")


def heartbeat(person, sheet):
    return person.send(sheet, "draft", {"submits": sheet["submits"]}).json()


def warnings_of(person, sheet, **verdicts):
    return person.send(sheet, "submit", filled(sheet, **verdicts)).json()["warnings"]


def test_a_submit_that_counts_has_no_warning(ann):
    sheet = ann.sheet()
    assert heartbeat(ann, sheet)["asking"] == sheet["asking"]
    assert warnings_of(ann, sheet, support=FOUR) == []


def test_verdicts_on_claims_that_another_fixed_first_are_explained(ann, lead):
    sheet = ann.sheet()
    lead.post(f"rows/{sheet['row']}/revise/", part="answer", claims=f"{CLAIMS[0]}\nA new one.")
    assert heartbeat(ann, sheet)["asking"] != sheet["asking"]
    (warning,) = warnings_of(ann, sheet, support=FOUR)
    assert "Someone else fixed the claims" in warning
    assert "3 of your 4 verdicts" in warning


def test_verdicts_on_a_corrected_reference_are_explained(ann, lead):
    configure(ann.dataset, extra_steps=["recall"])
    sheet = ann.sheet()
    lead.post("rows/act/", action="reference", text="It is 13.", rows=[sheet["row"]])
    assert heartbeat(ann, sheet)["asking"] != sheet["asking"]
    (warning,) = warnings_of(ann, sheet, support=FOUR, recall=[SUPPORTED])
    assert "corrected the reference" in warning
    assert "1 of your 5 verdicts" in warning


def test_changed_guidelines_reach_an_open_page(ann):
    sheet = ann.sheet()
    configure(ann.dataset, guidelines="Be strict.")
    assert heartbeat(ann, sheet)["guidelines"] == "Be strict." != sheet["guidelines"]


def test_an_excluded_row_says_so_and_is_counted_alike_everywhere(ann, lead):
    row_id = ann.label()["row"]
    lead.post("rows/act/", action="exclude", text="The judge gave 0.1", rows=[row_id])
    sheet = ann.sheet(row_id)
    assert sheet["excluded"]
    assert "The judge gave" not in ann.get(f"label/{row_id}/").text
    assert "excluded the row" in warnings_of(ann, sheet, support=[UNSUPPORTED])[0]
    assert "1 row, 1 of them excluded · you have labelled 0" in ann.client.get("/").text
    assert "Excluded, so it does not count" in ann.get("my-labels/").text
    assert "Nothing on this row counts" in lead.get(f"rows/{row_id}/").text
    assert not lead.get("rows/", verdict="contradicted").context["page"]
    assert lead.get("rows/", verdict="contradicted", state="excluded").context["page"]
    program = Program("ann", ann.dataset, user=ann.user)
    assert program.get(f"queue/{row_id}")["excluded"]
    assert {label["counts"] for label in program.items("labels")} == {False}
    lead.post("rows/act/", action="include", rows=[row_id])
    assert "1 row · you have labelled 1" in ann.client.get("/").text


@pytest.mark.parametrize("differs", [True, False])
def test_my_labels_marks_a_change_that_was_not_submitted(ann, differs):
    sheet = ann.sheet(ann.label()["row"])
    draft = {"work": sheet["work"], "differs": differs, "at": 1}
    ann.send(sheet, "draft", {"submits": 1, "draft": draft})
    assert ("is not submitted" in ann.get("my-labels/").text) == differs


def test_a_verdict_given_again_after_a_file_changed_it_counts(ann):
    sheet = ann.label()
    import_rows([labelled(by={"ann": [UNSUPPORTED] * 4})])
    ann.label(sheet=sheet)
    assert ledger(ann.dataset).state.verdicts == FOUR


def test_back_opens_the_row_that_was_finished_last():
    ann = Person("ann", dataset_of(*(row(f"q{number}") for number in range(3))))
    first, second, third = (ann.label()["row"] for _ in range(3))

    def back(query):
        return int(ann.get("label/back/", **query).url.split("/")[-2])

    ann.label([UNSUPPORTED], ann.sheet(first))
    assert (back({}), back({"from": first}), back({"from": third})) == (first, third, second)
    assert (back({"besides": second}), back({"besides": first})) == (first, third)


def test_every_sentence_of_a_very_long_answer_is_in_a_claim():
    answer = " ".join(f"Depot {number} stores grain." for number in range(2500))
    lead = Person("lead", dataset_of(row(answer=answer)), "lead")
    sheet = lead.sheet()
    claims = sheet["work"]["answer"]
    assert len(claims) == 1250
    assert " ".join(claim["text"] for claim in claims) == answer
    assert all(answer[claim["start"] : claim["end"]] == claim["text"] for claim in claims)
    (warning,) = sheet["warnings"]
    assert "2,500 sentences" in warning
    assert "2 sentences each" in warning
    assert warning in lead.get(f"rows/{sheet['row']}/").text


def test_stored_claims_that_stop_at_the_limit_are_pointed_out():
    sentences = [f"Depot {number} stores grain." for number in range(2001)]
    at_limit = row("fits", answer=" ".join(sentences[:2000]))
    cut = row(answer=" ".join(sentences), claims=[{"text": text} for text in sentences[:2000]])
    dataset = dataset_of(at_limit, cut)
    assert len(draft_wordings(ledger(dataset, "fits"), Part.ANSWER)) == 2000
    assert length_warning(ledger(dataset, "fits"), Part.ANSWER, 2000) == ""
    assert "stop at sentence 2,000" in length_warning(ledger(dataset), Part.ANSWER, 2000)
