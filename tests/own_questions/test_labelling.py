"""An own question on the labelling page, in the queue, in disputes and across RAG versions."""

import pytest

from evalapp.own_questions.changing import edit_question, restore_question, retire_question
from evalapp.snapshots.reading import as_of
from evalapp.snapshots.taking import take_snapshot
from labeling.annotation.leading.agreement import measure_agreement
from labeling.annotation.models import Label
from tests.cast import CHUNKS, FOUR, Person, dataset_of, filled, import_rows, labelled, ledger, row
from tests.own_questions.scene import CITES, ask, exported_rows, oracles, said, today

pytestmark = pytest.mark.django_db


def stage(dataset):
    return ledger(today(dataset)).state.stage


@pytest.fixture
def answered():
    """One row, on which Ann has given all labels and a no."""
    dataset = dataset_of(row())
    ask(dataset, guidelines="Open each cited chunk.")
    ann = Person("ann", dataset)
    ann.label(cites=["no"])
    return dataset, ann


def test_opposite_labels_on_two_questions_give_two_oracles():
    dataset = dataset_of(row(reference="It is 12."), extra_steps=["in_reference"])
    ask(dataset)
    ask(dataset, "tone", "Is the tone polite?")
    ann = Person("ann", dataset)
    sheet = ann.label(cites=["yes"], tone=["no"])
    assert [step["name"] for step in sheet["steps"]] == ["support", "cites", "tone", "in_reference"]
    assert oracles(dataset) == {"faithfulness": 0.5, "cites": 1, "tone": 0}


def test_a_finished_row_returns_for_the_new_question_alone_and_keeps_its_oracle():
    dataset = dataset_of(labelled())
    ask(dataset)
    assert (stage(dataset), oracles(dataset)) == ("waiting", {"faithfulness": 0.5})
    ann = Person("ann", dataset)
    assert [claim["spared"] for claim in ann.sheet()["work"]["answer"]] == [["support"]] * 4
    ann.label([], cites=["yes"])
    assert (stage(dataset), ann.sheet()) == ("done", None)


def test_a_new_version_asks_again_and_the_old_one_can_come_back(answered):
    dataset, ann = answered
    edit_question(dataset, "cites", guidelines="A missing citation is no fault.")
    assert (stage(dataset), "cites" in oracles(dataset)) == ("waiting", False)
    sheet = ann.sheet()
    assert sheet["work"]["row"][0]["labels"] == {}
    ann.label(sheet=sheet, **{"cites@2": ["yes"]})
    assert (stage(dataset), oracles(dataset)["cites"]) == ("done", 1)
    lead = Person("lead", dataset, "lead")
    for name, verdict in (("cites", "yes"), ("cites@1", "no")):
        assert lead.get("rows/", state=f"has_{name}_labels").context["page"].paginator.count == 1
        step = lead.get("agreement/", step=name).context["step"]
        assert Label.objects.get(step=step).verdict == verdict
    page = lead.get(f"rows/{sheet['row']}/").text
    assert f"{CITES} (cites, on version 1, which does not count)" in page
    assert "Cites, version 1:" in ann.get("my-labels/").text
    restore_question(dataset, "cites", 1)
    assert (stage(dataset), oracles(dataset)["cites"]) == ("done", 0)


def test_a_mended_typo_keeps_the_labels(answered):
    dataset, _ = answered
    edit_question(dataset, "cites", text="Is each citation right?", same_meaning=True)
    assert (stage(dataset), oracles(dataset)["cites"]) == ("done", 0)


def test_an_open_page_cannot_answer_the_new_wording():
    dataset = dataset_of(row())
    ask(dataset)
    ann = Person("ann", dataset)
    sheet = ann.sheet()
    edit_question(dataset, "cites", text="Is any citation wrong?", good="no")
    assert ann.send(sheet, "draft", {"submits": 0}).json()["asking"] != sheet["asking"]
    reply = ann.send(sheet, "submit", filled(sheet, support=FOUR, cites=["yes"])).json()
    assert "changed the meaning of a question" in reply["warnings"][0]
    assert oracles(dataset) == {"faithfulness": 0.5}
    assert reply["sheet"]["row"] == sheet["row"]
    assert reply["sheet"]["steps"][1]["prompt"] == "Is any citation wrong?"


def test_retiring_frees_the_rows_that_waited_for_it_and_keeps_its_labels(answered):
    dataset, ann = answered
    ask(dataset, "tone", "Is the tone polite?")
    assert stage(dataset) == "waiting"
    retire_question(dataset, "tone")
    retire_question(dataset, "cites")
    assert (stage(dataset), oracles(dataset)["cites"], ann.sheet()) == ("done", 0, None)
    restore_question(dataset, "tone")
    assert [step["name"] for step in ann.sheet()["steps"]] == ["support", "tone"]


def test_people_label_blind_and_a_lead_settles_their_dispute():
    dataset = dataset_of(row(), labels_per_row=2)
    ask(dataset)
    ask(dataset, "clear", "How clear is it?", scale="1-5")
    Person("ann", dataset).label(cites=["yes"], clear=["5"])
    sheet = Person("bob", dataset).label(cites=["no"], clear=["2"])
    assert sheet["work"]["row"][0]["labels"] == {}
    assert (stage(dataset), oracles(dataset)) == ("disputed", {"faithfulness": 0.5, "clear": 0.625})
    agreement = measure_agreement(today(dataset), "cites")
    assert (agreement.labels, agreement.disputed, agreement.confusion["yes"]["no"]) == (2, 1, 1)
    lead = Person("lead", dataset, "lead")
    assert CITES in lead.get("disputes/").text
    assert CITES in lead.get("agreement/", step="cites").text
    decide = f"rows/{sheet['row']}/decide/"
    assert lead.post(decide, step="cites", verdict="unsure", reason="Hm.").status_code == 400
    assert lead.post(decide, step="nothing", verdict="no", reason="Hm.").status_code == 400
    lead.post(decide, step="cites", verdict="no", reason="[2] says otherwise.", at=1)
    assert (stage(dataset), oracles(dataset)["cites"]) == ("done", 0)


@pytest.mark.embedded_only
def test_marks_that_are_one_apart_nearly_agree(command):
    dataset = dataset_of(row())
    ask(dataset, scale="1-5")
    import_rows(
        row(key, row_labels=[said(mark), said(mark + 1, "a2")])
        for key, mark in (("q1", 1), ("q2", 4))
    )
    # The squared distance is 1 within each row, and 80 / 12 between any two of 1, 2, 4 and 5.
    figures = command("agreement", "support", "--step", "cites", "--json")
    assert (figures["alpha_of_marks"], figures["alpha"]) == (pytest.approx(1 - 12 / 80), 0)
    assert "interval scale: 0.85" in command("agreement", "support", "--step", "cites")
    assert ">0.85<" in Person("lead", dataset, "lead").get("agreement/", step="cites").text


def test_a_label_carries_only_to_a_version_with_the_same_answer_calls_and_order_of_chunks():
    dataset = dataset_of(
        row(rag_version="first"),
        row(rag_version="same"),
        row(rag_version="calling", unscored_context=[{"role": "tool", "name": "delete_plan"}]),
        row(rag_version="reordered", contexts=CHUNKS[::-1]),
        row(rag_version="reworded", answer="Every project has a daily limit."),
    )
    ask(dataset)
    lead = Person("lead", dataset, "lead")
    first = ledger(today(dataset), rag_version="first").row.pk
    lead.post("rows/act/", action="assign", member=lead.user.pk, rows=[first])
    lead.label(cites=["yes"])
    versions = Label.objects.filter(step="cites").values_list("row__rag_version", flat=True)
    assert sorted(versions) == ["first", "same"]


def test_a_snapshot_keeps_the_question_as_it_was(answered):
    dataset, ann = answered
    take_snapshot(today(dataset), "before", "lead")
    before = exported_rows(dataset)
    edit_question(dataset, "cites", text="Is each citation right?", same_meaning=True)
    edit_question(dataset, "cites", scale="1-5")
    ann.label(**{"cites@2": ["5"]})
    assert exported_rows(dataset, snapshot="before") == before
    with as_of(dataset, "before") as then:
        assert then.catalogue.steps["cites"].prompt == CITES
        assert ledger(then).state.oracles["cites"] == 0


def test_a_question_adds_no_query_to_a_submit(django_assert_max_num_queries):
    counts = []
    for name, keys in (("plain", []), ("asking", ["cites", "tone"])):
        dataset = dataset_of(row(), row("q2"), name=name)
        for key in keys:
            ask(dataset, key)
        person = Person(name, dataset)
        sheet = person.sheet()
        with django_assert_max_num_queries(100) as queries:
            person.label(sheet=sheet, cites=["yes"], tone=["no"])
        counts.append(len(queries))
    assert counts[0] == counts[1]
