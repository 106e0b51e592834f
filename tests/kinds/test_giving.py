import pytest

from labeling.annotation.models import Label
from tests.api.program import Program, refused
from tests.api.program import filled as filled_for_api
from tests.cast import FOUR, Person, dataset_of, filled, import_rows, ledger, row
from tests.kinds.scene import S, U, bad, counted, give, offered

pytestmark = pytest.mark.django_db


def cast(*rows, **settings):
    dataset = dataset_of(*rows, **settings)
    return Person("lead", dataset, "lead"), Person("ann", dataset), Person("bob", dataset)


def decide(lead, verdict, kinds=""):
    stored = ledger(lead.dataset)
    form = {"step": "support", "claim": stored.claims[-1].pk, "verdict": verdict, "kinds": kinds}
    return lead.post(f"rows/{stored.row.pk}/decide/", reason="Read again.", **form)


def test_several_kinds_show_wherever_the_label_does():
    lead, ann, _ = cast(row())
    sheet, warnings = give(ann, "wrong number", "<b>old</b> source")
    assert warnings == []
    assert counted(lead) == {"wrong number": 1, "<b>old</b> source": 1}
    again = ann.sheet(sheet["row"])["work"]["answer"][-1]["labels"]["support"]
    assert again["kinds"] == ["<b>old</b> source", "wrong number"]
    pages = [ann.get("my-labels/"), lead.get(f"rows/{sheet['row']}/"), lead.get("kinds/")]
    for page in [*pages, lead.get("compare/kinds/"), lead.get("compare/kinds/rows/")]:
        assert "&lt;b&gt;old&lt;/b&gt; source" in page.text and "<b>old" not in page.text


def test_a_verdict_that_turns_good_loses_its_kinds_and_the_list_forgets_them():
    lead, ann, _ = cast(row())
    sheet, _ = give(ann, "tpyo")
    _, warnings = give(ann, "tpyo", verdicts=[S] * 4, sheet=ann.sheet(sheet["row"]))
    assert "left off 1 of your verdicts" in warnings[0]
    assert counted(lead) == {} and offered(ann, sheet) == []
    assert Label.objects.filter(kinds__isnull=False).count() == 1  # The history keeps it.


def test_two_people_who_type_one_new_kind_at_once_make_one_kind():
    lead, ann, bob = cast(row("q1"), row("q2"))
    first, second = ann.sheet(), bob.sheet()
    give(ann, "Falsche Größe", sheet=first)
    give(bob, "FALSCHE  GRÖSSE", sheet=second)
    assert counted(lead) == {"Falsche Größe": 2}


def test_a_dispute_counts_no_kind_until_it_is_decided_as_bad():
    lead, ann, bob = cast(row(), labels_per_row=2)
    give(ann, "wrong number")
    bob.label([S, S, U, S])
    assert counted(lead) == {}
    assert "Kind of error: </span><bdi>wrong number" in lead.get("disputes/").text
    decide(lead, S, "ignored")
    assert counted(lead) == {}
    decide(lead, U)
    assert counted(lead) == {"wrong number": 1}
    decide(lead, U, "invented; old source")
    assert counted(lead) == {"invented": 1, "old source": 1}
    too_long = decide(lead, U, "x" * 81)
    assert too_long.status_code == 400 and "x" * 81 in too_long.text


def test_the_list_tells_nothing_of_a_row_that_may_still_come():
    _, ann, bob = cast(row("q1"), row("q2"), row("q3"), labels_per_row=2)
    first, _ = give(ann, "says 20 for 12", "wrong number")
    second, _ = give(ann, "wrong number")
    assert offered(ann, second) == ["says 20 for 12", "wrong number"]
    bobs = bob.sheet()
    assert bobs["row"] == first["row"] and "says 20" not in str(bobs)
    assert offered(bob, bobs) == ["wrong number"]
    bob.label(FOUR, bobs)
    assert offered(bob, bobs) == ["wrong number"]
    assert offered(bob, bob.sheet()) == ["says 20 for 12", "wrong number"]


def test_kinds_are_carried_to_another_rag_version_with_their_label():
    lead, ann, _ = cast(row(rag_version="v1"))
    sheet, _ = give(ann, "wrong number")
    import_rows([row(rag_version="v2")])
    assert counted(lead, rag_version="v2") == {"wrong number": 1}
    give(ann, "old source", sheet=ann.sheet(sheet["row"]))
    assert counted(lead) == {"old source": 2}


def test_a_row_takes_kinds_on_a_built_in_step_and_on_an_own_question():
    questions = [{"key": "rude", "versions": [{"text": "Is it rude?", "good": "no"}]}]
    lead, ann, _ = cast(row(), extra_steps=["rating"], own_questions=questions)
    sheet = ann.sheet()
    work = filled(sheet, support=[S] * 4, rating=["2"], rude=["yes"])
    work["row"][0]["labels"]["rating"]["kinds"] = ["too long"]
    work["row"][0]["labels"]["rude"]["kinds"] = ["sarcasm"]
    assert ann.send(sheet, "submit", work).json()["warnings"] == []
    assert counted(lead) == {"too long": 1, "sarcasm": 1}


def test_a_program_gives_kinds_and_reads_them_back():
    program = Program("ann", dataset_of(bad("q0", "old source"), row()))
    sheet = program.take()
    path = f"queue/{sheet['row_id']}"
    assert sheet["steps"][0]["verdicts_with_kinds"] == ["unsupported", "contradicted"]
    assert program.get(f"{path}/kinds") == {"kinds": ["old source"]}
    submission = filled_for_api(sheet)
    label = submission["answer"][3]["labels"]["support"]
    label["kinds"] = ["x" * 81]
    field, _ = refused(program.send("POST", f"{path}/labels", submission))
    assert field == "answer[3].labels.support.kinds"
    label["kinds"] = ["Old Source"]
    program.post(f"{path}/labels", submission)
    assert [item["kinds"] for item in program.items("labels")] == [[], [], [], ["old source"]]


def test_a_lead_names_the_kind_of_a_labelled_answer_and_is_back_at_the_list():
    lead, _, _ = cast(bad("q1"))
    stored = ledger(lead.dataset)
    path = f"rows/{stored.row.pk}/decide/"
    form = {"step": "support", "claim": stored.claims[2].pk, "naming": "group=without_kind"}
    assert "Give a reason" in lead.post(path, verdict=S, kinds="invented", **form).text
    reply = lead.post(path, verdict=U, kinds="invented", **form)
    assert reply["Location"].endswith("/compare/kinds/rows/?group=without_kind")
    assert lead.client.get(reply["Location"]).context["listed"] == []
    assert counted(lead) == {"invented": 1} and lead.get("notes/").context["listed"] == []
