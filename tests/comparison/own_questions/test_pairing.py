"""Which pins are compared with a team's own question, and for how long."""

from pathlib import Path

import pytest

from evalapp.judging.models import Pin
from evalapp.own_questions.changing import add_question, edit_question, restore_question
from tests.api.program import Program, checked
from tests.cast import Person, dataset_of, row
from tests.comparison.own_questions.scene import (
    CITED,
    KIND,
    answered,
    asking,
    compared_with,
    drafted,
    reading_the_question,
    rows_in_halves,
    with_scores,
)
from tests.comparison.rows import board_of

pytestmark = pytest.mark.django_db


def test_two_opposite_questions_each_measure_their_own_judge(command, score, endpoint):
    dataset = asking(*rows_in_halves())
    endpoint.behave = reading_the_question
    by_hand = f"deepeval.g_eval:name=cited,evaluation_steps={CITED}"
    score(dataset, drafted(dataset, "tone"), by_hand)
    report = command("report", "support", "--json")
    asked = [(oracle["oracle"], oracle["question"]) for oracle in report["oracles"]]
    assert asked == [("tone", KIND), ("cited", CITED)]
    tone, cited = report["pins"]
    assert [(line["oracle"], line["value"]) for line in tone["rows"]] == [(1, 0.9), (0, 0.2)] * 4
    assert [(line["oracle"], line["value"]) for line in cited["rows"]] == [(0, 0.2), (1, 0.9)] * 4
    assert [pin["figures"]["accuracy"]["auc"]["value"] for pin in (tone, cited)] == [1, 1]

    command("pin", "support", tone["pin"], "--pair-with", "cited")
    assert board_of(dataset).line(tone["pin"]).figures.accuracy.auc.value == 0
    command("pin", "support", tone["pin"], "--pair-with", "default")
    assert compared_with(command) == ["tone", "cited"]

    command("pin", "support", tone["pin"], "--pair-with", "cited")
    edit_question(dataset, "cited", text="Is it short?")
    assert compared_with(command) == ["tone", "cited"]


def test_a_score_that_came_before_its_question_is_paired_only_in_that_dataset(command):
    rows = with_scores(with_scores([row()], "mine", "tone"), "Tone [GEval]", "g_eval")
    dataset, _ = dataset_of(*rows), dataset_of(*rows, name="other")
    unpaired = ["unpaired:tone", "unpaired:g_eval"]
    assert compared_with(command) == unpaired
    add_question(dataset, "tone", text=KIND)
    assert compared_with(command) == ["tone", "tone"]
    assert compared_with(command, dataset="other") == unpaired


@pytest.mark.embedded_only
def test_a_tables_column_of_scores_is_paired_by_its_name(command):
    asking(answered("q1", True))
    Path("scores.csv").write_text("question,answer,contexts,Tone\nWhy?,So.,Because.,0.4\n")
    command("import", "scores.csv", "--dataset", "support", "--score", "Tone")
    assert compared_with(command) == ["tone"]


def test_ratings_of_the_same_name_never_take_the_place_of_the_question(command):
    ratings = [{"annotator": "r", "metric": "tone", "value": 0.5}]
    asking(*with_scores([row(human_scores=ratings)], "mine", "tone"))
    assert compared_with(command) == compared_with(command, "--ratings") == ["tone"]


@pytest.mark.embedded_only
def test_a_draft_is_not_the_judge_of_a_new_version(command, score):
    dataset = asking(answered("q1", True))
    pin = score(dataset, drafted(dataset, "tone")).pins.get()
    edit_question(dataset, "tone", text="Is the tone kind ?", same_meaning=True)
    assert compared_with(command) == ["tone"]
    command("snapshot", "add", "support", "before")

    edit_question(dataset, "tone", text="Is it formal?")
    assert compared_with(command) == ["unpaired:tone@1"]
    assert compared_with(command, "--snapshot", "before") == ["tone"]
    meant = "was meant for version 1 of the question tone, which is now at version 2"
    assert meant in command("pin", "support", pin.short)
    assert meant in command("align", "support", "--pin", pin.short, code=2)
    assert "Draft its judge" in command("decide", "support", "--oracle", "tone")
    rule = f"{pin.spec}>=0"
    assert meant in command("gate", "support", "--judge", "mock", "--require", rule)

    command("pin", "support", pin.short, "--pair-with", "tone")
    assert compared_with(command) == ["tone"]
    edit_question(dataset, "tone", text="Is it brief?")
    assert compared_with(command) == ["unpaired:tone@1"]
    restore_question(dataset, "tone", 1)
    assert compared_with(command) == ["tone"]


@pytest.mark.embedded_only
def test_a_score_that_names_no_version_is_doubted_until_a_lead_vouches_for_it():
    dataset = asking(*with_scores([answered("q1", True)], "mine", "tone"), name="support")
    lead = Person("lead", dataset, "lead")

    def is_doubted():
        return "nothing says which version" in lead.get("compare/figures/", oracle="tone").text

    assert not is_doubted()
    edit_question(dataset, "tone", text="Is it formal?")
    assert is_doubted()
    lead.post("compare/questions/tone/pair/", pin=Pin.objects.get().short, action="pair", version=2)
    assert not is_doubted()
    edit_question(dataset, "tone", text="Is it brief?")
    assert is_doubted()


def test_any_pin_is_paired_on_the_page_or_by_the_api_and_for_one_version():
    dataset = asking(*with_scores([answered("q1", True)], "mine", "politeness"))
    lead, program = Person("lead", dataset, "lead"), Program("program", dataset, "lead")
    short = Pin.objects.get().short
    path = f"pins/{short}/settings"

    def on_page(action, version=1):
        return lead.post("compare/questions/tone/pair/", pin=short, action=action, version=version)

    on_page("pair")
    assert program.get(path)["compared_with"] == "tone"
    on_page("unpair")
    assert program.get(path)["compared_with"] == "unpaired:politeness"
    paired = checked(program.send("PATCH", path, {"pair_with": "tone"}), 200)
    assert paired["compared_with"] == "tone"

    edit_question(dataset, "tone", text="Is it formal?")
    assert program.get(path)["compared_with"] == "unpaired:tone@1"
    assert "Compare it anyway" in lead.get("compare/questions/tone/judge/").text
    on_page("unpair")
    from_an_old_page = on_page("pair", version=1)
    assert "is now at version 2" in from_an_old_page.text
    assert program.get(path)["compared_with"] == "unpaired:politeness"
