"""A lead's own phrases: adding them, and all that must follow when they change."""

import json
from pathlib import Path

import pytest

from evalapp.comparison.declines.phrases import change_phrases, phrases_of
from evalapp.comparison.snapshots.changes import changes_since
from evalapp.snapshots.taking import take_snapshot
from labeling.errors import InputError
from tests.api.program import Program, checked, refused
from tests.cast import Person, dataset_of, import_bytes, import_rows, jsonl, row
from tests.files.exported import export

pytestmark = pytest.mark.django_db
PHRASE = "Jeg vet ikke"
PAGE = "compare/declines/"


def rows(rag_version="v2"):
    """Of 12 answers one is empty, one declines in German, and three with the phrase."""
    answers = ["", "Ich weiß es nicht.", *[f"{PHRASE}."] * 3, f"{PHRASE}. Grensen er 12."]
    answers += [f"It is {number}." for number in range(6)]
    scores = [{"name": "x", "metric": "faithfulness", "value": 1}]
    return [
        row(str(number), answer=answer, rag_version=rag_version, external_scores=scores)
        for number, answer in enumerate(answers)
    ]


@pytest.fixture
def dataset():
    return dataset_of(*rows())


@pytest.mark.embedded_only
def test_the_page_offers_a_repeated_answer_and_counts_what_it_finds(dataset):
    lead = Person("lead", dataset, "lead")
    page = lead.get(PAGE).text
    assert "2 of 12 answers decline" in page
    assert f'name="add" value="{PHRASE}."' in page
    for typed in (f"{PHRASE}.", "jeg  VET ikke"):
        lead.post(PAGE, add=typed)
    page = lead.get(PAGE).text
    assert phrases_of(dataset) == [f"{PHRASE}."]
    assert "5 of 12 answers decline" in page
    assert "1 answer with the phrase and more to say" in page
    for _ in range(2):
        lead.post(PAGE, remove=PHRASE)
    assert phrases_of(dataset) == []


@pytest.mark.embedded_only
@pytest.mark.parametrize("typed", ["?!", "x" * 501, "a\0b"])
def test_a_bad_phrase_is_refused_and_stays_in_its_field(dataset, typed):
    reply = Person("lead", dataset, "lead").post(PAGE, add=typed)
    assert (reply.status_code, phrases_of(dataset)) == (400, [])
    assert f'value="{typed[0]}' in reply.text


def test_the_command_and_the_api_give_the_same_counts(dataset, command):
    counts = command("declines", "support", "--add", PHRASE, "--add", "Unused", "--json")
    assert (counts["declining"], counts["empty"], counts["built_in"]["count"]) == (5, 1, 1)
    assert [own["declining"]["count"] for own in counts["phrases"]] == [3, 0]
    lead = Program("lead", dataset, "lead")
    assert lead.get("declines") == counts
    refused(lead.send("PATCH", "declines", {"add": ["Fine", ""]}))
    changed = checked(lead.send("PATCH", "declines", {"remove": ["unused"]}), 200)
    assert [own["phrase"] for own in changed["phrases"]] == [PHRASE]
    assert "5 of 12 answers" in command("declines", "support")


def test_a_cached_analysis_follows_the_phrases_and_a_snapshot_keeps_its_own(dataset):
    import_rows(rows("v1"))
    lead = Person("lead", dataset, "lead")

    def answered(**query):
        figures = lead.get("compare/versions/", **query).context["oracle_figures"]
        return figures.versions.answered_after.count

    without = take_snapshot(dataset, "without", "lead")
    assert answered() == 10
    change_phrases(dataset, add=[PHRASE])
    assert changes_since(without).phrases == ["the phrases that decline changed"]
    take_snapshot(dataset, "with", "lead")
    assert answered() == 7
    change_phrases(dataset, remove=[PHRASE])
    assert (answered(snapshot="without"), answered(snapshot="with")) == (10, 7)
    assert "10 of 24 answers" in lead.get(PAGE, snapshot="with").text
    assert not changes_since(without)


@pytest.mark.embedded_only
def test_they_travel_in_the_row_format_and_go_with_its_import(dataset, command):
    change_phrases(dataset, add=[PHRASE])
    copy = import_bytes(export(dataset), "copy").dataset
    assert phrases_of(copy) == [PHRASE]
    command("undo-import", "copy")
    assert phrases_of(copy) == []
    with pytest.raises(InputError, match="A phrase needs a word"):
        import_rows([row(dataset_decisions={"decline_phrases": ["?"]})], "other")


@pytest.mark.embedded_only
def test_a_gate_takes_them_from_its_dataset_and_then_from_its_file(dataset, command):
    Path("new.jsonl").write_text(jsonl(rows()))
    rule = ["--require", "answered>=80%"]
    change_phrases(dataset, add=[PHRASE])
    command("gate", "new.jsonl", *rule)
    against = ["--against", "support", "--save", "gate.json"]
    assert "7 of 12" in command("gate", "new.jsonl", *rule, *against, code=1)
    assert "7 of 12" in command("gate", "new.jsonl", "--config", "gate.json", code=1)


@pytest.mark.embedded_only
def test_a_new_phrase_is_no_drop_from_a_saved_baseline(dataset, command):
    command("gate", "support", "--require", "external.x>=baseline", "--save", "gate.json")
    change_phrases(dataset, add=[PHRASE])
    again = ["gate", "support", "--config", "gate.json"]
    assert "saved with fewer phrases" in command(*again, "--save", "gate.json")
    saved = json.loads(Path("gate.json").read_text())
    assert [value for *_, value in saved["requirements"][0]["baseline"]].count(0) == 5
    assert "saved with fewer phrases" not in command(*again)
