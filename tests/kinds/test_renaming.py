import random

import pytest

from evalapp.snapshots.taking import take_snapshot
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.leading.renaming import list_kinds, merge_kind, rename_kind, split_kind
from labeling.annotation.models import Label
from labeling.errors import InputError
from tests.api.program import Program, refused
from tests.cast import Person, dataset_of, row
from tests.kinds.scene import bad, counted, give

pytestmark = pytest.mark.django_db


@pytest.fixture
def lead():
    rows = bad("q1", "wrong number"), bad("q2", "bad figure"), bad("q3", "bad figure; Wrong Number")
    return Person("lead", dataset_of(*rows, row("q4")), "lead")


def test_a_merge_counts_an_answer_once_and_can_be_taken_back(lead):
    take_snapshot(lead.dataset, "before", "lead")
    for _ in range(2):
        assert lead.post("kinds/", name="bad figure", to="WRONG NUMBER").status_code == 302
        assert counted(lead) == {"wrong number": 3}
    assert counted(lead, snapshot="before") == {"wrong number": 2, "bad figure": 2}
    assert lead.get("rows/", kind="bad figure").context["page"].paginator.count == 3
    take_snapshot(lead.dataset, "merged", "lead")
    for _ in range(2):
        assert lead.post("kinds/", name="bad figure", split="on").status_code == 302
        assert counted(lead) == {"wrong number": 2, "bad figure": 2}
    assert counted(lead, snapshot="merged") == {"wrong number": 3}


def test_a_page_that_was_open_during_a_merge_loses_nothing_and_keeps_the_way_back(lead):
    ann = Person("ann", lead.dataset)
    sheet = ann.sheet()
    merge_kind(lead.dataset, "bad figure", "wrong number")
    give(ann, "bad figure", sheet=sheet)
    assert counted(lead) == {"wrong number": 4}
    labels, again = Label.objects.count(), ann.sheet(sheet["row"])
    assert again["work"]["answer"][-1]["labels"]["support"]["kinds"] == ["wrong number"]
    ann.send(again, "submit", again["work"])
    assert Label.objects.count() == labels
    split_kind(lead.dataset, "bad figure")
    assert counted(lead) == {"wrong number": 2, "bad figure": 3}


def test_a_kind_can_change_its_spelling_and_go_back_to_an_earlier_name(lead):
    for name, new in [("bad figure", "Bad Figure"), ("bad figure", "typo"), ("typo", "bad figure")]:
        rename_kind(lead.dataset, name, new)
        assert counted(lead) == {"wrong number": 2, new: 2}


def test_a_second_lead_with_an_old_page_is_told_what_has_happened(lead):
    rename_kind(lead.dataset, "bad figure", "typo")
    page = lead.post("kinds/", name="bad figure", to="slip")
    assert page.status_code == 400 and "“bad figure” has become “typo”" in page.text
    page = lead.post("kinds/", name="wrong number", to="bad figure")
    assert "is an earlier name of “typo”" in page.text and 'value="bad figure"' in page.text


@pytest.mark.embedded_only
def test_in_any_order_every_name_leads_to_a_listed_kind_and_all_can_be_split_again(lead):
    dataset, dice = lead.dataset, random.Random(7)
    names = ["wrong number", "Wrong number", "bad figure", "typo", "TYPO", "slip"]
    for _ in range(60):
        name, other = dice.choices(names, k=2)
        action = dice.choice([rename_kind, rename_kind, merge_kind, split_kind])
        try:
            action(dataset, name) if action is split_kind else action(dataset, name, other)
        except InputError:
            continue
        today, listed = KindNames(dataset), [kind.name for kind in list_kinds(dataset)]
        assert [today.present_name(name) for name in listed] == listed
        assert {today.present_name("wrong number"), today.present_name("bad figure")} <= {*listed}
    for name in names:
        if KindNames(dataset).key(name) != name.lower():
            split_kind(dataset, name)
    assert {name.lower(): n for name, n in counted(lead).items()} == {
        "wrong number": 2,
        "bad figure": 2,
    }


def test_commands_and_the_api_do_the_same(lead, command):
    program = Program("lead", lead.dataset, user=lead.user)
    assert "It has: “bad figure”" in command("kind", "merge", "support", "bad figure", "x", code=2)
    assert refused(program.send("POST", "kinds/rename", {"name": "x", "to": "y"}))[0] == "name"
    assert "Merged" in command("kind", "merge", "support", "bad figure", "wrong number")
    program.post("kinds/rename", {"name": "wrong number", "to": "figure"})
    document = program.get("kinds")
    assert document == command("kind", "list", "support", "--json")
    assert document["kinds"] == [
        {
            "name": "figure",
            "earlier_names": ["bad figure", "wrong number"],
            "labels": 3,
            "answers": 3,
            "versions": [{"rag_version": None, "answers": 3, "n": 3}],
        }
    ]
    command("kind", "split", "support", "wrong number")
    program.post("kinds/split", {"name": "bad figure"})
    assert counted(lead) == {"wrong number": 2, "bad figure": 2}
