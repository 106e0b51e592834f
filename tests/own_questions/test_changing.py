"""Adding, editing, retiring and restoring an own question, by command, page and API."""

import pytest

from evalapp.own_questions.changing import edit_question
from labeling.errors import InputError
from tests.api.program import Program, checked, refused
from tests.cast import Person, dataset_of, import_rows, row
from tests.own_questions.scene import CITES, ask, said, today

pytestmark = pytest.mark.django_db


@pytest.fixture
def dataset():
    rating = {"annotator": "a1", "metric": "Helpful", "value": 1}
    return dataset_of(row(human_scores=[rating]))


def test_a_key_that_could_mean_something_else_is_refused(dataset):
    ask(dataset, "right_cites")
    causes = {
        "support": "built-in step support",
        "context-recall": "built-in oracle context_recall",
        "answerrelevancy": "metric answer_relevancy",
        "g_eval": "metric g_eval",
        "helpful": "imported ratings of helpful",
        "answer": "field answer",
        "right-cites": "question right_cites",
        "Right_Cites": "lower case",
        "rated:tone": "starts with a letter",
        "tone@2": "starts with a letter",
        "t" * 41: "at most 40",
    }
    for key, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            ask(dataset, key)
    assert list(today(dataset).catalogue.questions) == ["right_cites"]


def test_two_leads_do_not_undo_each_other(dataset):
    ask(dataset)
    other_leads = today(dataset)
    edit_question(dataset, "cites", text="Is each citation right?")
    ask(other_leads, "tone")
    assert [question.version for question in today(dataset).catalogue.questions.values()] == [2, 1]


@pytest.mark.embedded_only
def test_the_commands(dataset, command):
    add = ("question", "add", "support", "cites", "--text", CITES)
    assert command(*add, "--json") == command(*add, "--json")
    assert "already has a question cites" in command(*add, "--per", "claim", code=2)
    import_rows([row(row_labels=[said("yes")])])
    edit = ("question", "edit", "support", "cites")
    assert "Say what changes" in command(*edit, code=2)
    assert "new version" in command(*edit, "--scale", "1-5", "--same-meaning", code=2)
    for _ in range(2):
        assert "Version 1 keeps its labels on 1 row" in command(*edit, "--scale", "1-5")
    command("question", "retire", "support", "cites")
    (listed,) = command("question", "list", "support", "--json")["questions"]
    assert (listed["key"], listed["version"], listed["retired"]) == ("cites", 2, True)
    versions = [(version["scale"], version["labelled_rows"]) for version in listed["versions"]]
    assert versions == [("yes-no", 1), ("1-5", 0)]
    assert command("agreement", "support", "--step", "cites", "--json")["labels"] == 0
    assert command("agreement", "support", "--step", "cites@1", "--json")["labels"] == 1
    restore = ("question", "restore", "support", "cites", "--version")
    assert "no version 3" in command(*restore, 3, code=2)
    command(*restore, 1)
    assert "asked" in command("question", "list", "support")


@pytest.mark.embedded_only
def test_the_pages_keep_what_was_typed_and_notice_another_leads_edit(dataset):
    lead = Person("lead", dataset, "lead")
    form = {"text": "<b>Right?</b>", "guidelines": "One\r\ntwo", "per": "row", "scale": "yes-no"}
    form["good"] = "yes"
    page = lead.post("own-questions/", key="rating", **form).text
    assert "built-in step rating" in page
    assert "&lt;b&gt;Right?" in page
    lead.post("own-questions/", key="cites", **form)
    lead.post("own-questions/cites/", seen_version=1, **form)
    assert today(dataset).catalogue.questions["cites"].version == 1
    edit_question(dataset, "cites", text="Another lead's words?")
    page = lead.post("own-questions/cites/", seen_version=1, **form).text
    assert "Someone has changed the question meanwhile" in page
    assert 'name="seen_version" value="2"' in page
    lead.post("own-questions/cites/restore/", version=1)
    lead.post("own-questions/cites/retire/")
    page = lead.get("own-questions/").text
    assert "Ask it again" in page
    assert "&lt;b&gt;Right?" in page


@pytest.mark.embedded_only
def test_the_api(dataset):
    lead = Program("lead", dataset, "lead")
    new = {"key": "cites", "text": CITES}
    assert lead.post("questions", new, 201) == lead.post("questions", new)
    assert refused(lead.send("POST", "questions", new | {"key": "rating"}))[0] == "key"
    lead.post("rows", {"rows": [row(row_labels=[said("yes")])]})
    assert checked(lead.send("PATCH", "questions/cites", {"good": "no"}), 200)["version"] == 2
    (label,) = lead.items("labels", step="cites")
    assert (label["step"], label["question_version"], label["counts"]) == ("cites", 1, False)
    assert lead.items("labels", step="cites@2") == []
    assert lead.take()["steps"][1]["name"] == "cites@2"
    assert lead.post("questions/cites/retire")["retired"]
    assert lead.post("questions/cites/restore", {"version": 1})["labelled_rows"] == 1
    assert lead.get("questions") == {"questions": [lead.get("questions/cites")]}
    assert lead.get("agreement", step="cites")["labels"] == 1
    assert refused(lead.send("GET", "questions/tone"), 404)[0] == "key"
