"""A lead's pages show a row as Markdown, with its claims and evidence in place."""

import lxml.html
import pytest

from tests.cast import Person, dataset_of, ledger, row

pytestmark = [pytest.mark.django_db, pytest.mark.embedded_only]
ANSWER = "| Plan | Seats |\n|-|-|\n| Basis | 3 |\n| Pluss | **20** <b> |"
CHUNK = "😀 Pluss has **25** seats."


def marks(page, within):
    found = lxml.html.fromstring(page.text).xpath(f"{within}//*[self::mark or @title]")
    return [(mark.text_content(), mark.get("title")) for mark in found]


def test_claims_and_evidence_are_marked_in_the_rendered_and_the_original_text():
    def label(name, verdict, **more):
        return {"annotator": name, "verdict": verdict, **more}

    evidence = {"chunk": 0, "text": "has **25** seats"}
    against = label("a2", "contradicted", evidence=evidence)
    claims = [
        {"text": "3", "labels": [label("a1", "supported"), label("a2", "supported")]},
        {"text": "**20** <b>", "labels": [label("a1", "supported"), against]},
    ]
    dataset = dataset_of(row(answer=ANSWER, contexts=[CHUNK], claims=claims))
    lead = Person("lead", dataset, "lead")
    row_id = ledger(dataset).row.pk
    for path in ("disputes/", f"rows/{row_id}/", f"compare/rows/{row_id}/"):
        page = lead.get(path)
        in_cells = marks(page, "//*[@id='answer']//td")
        assert in_cells == [("3", "Supported"), ("20", "Disputed"), (" <b>", "Disputed")]
        original = marks(page, "//*[@id='answer']/*[@class='markdown original']")
        assert original == [("3", "Supported"), ("**20** <b>", "Disputed")]
        if path != f"compare/rows/{row_id}/":
            assert '“<bdi class="text">has 25 seats</bdi>”' in page.text
    assert "Chunk 1: &#8296;has 25 seats&#8297;</option>" in lead.get("disputes/").text
    in_chunk = marks(lead.get("disputes/"), "//*[@id='chunks']//*[@class='markdown rendered']")
    assert [text for text, _ in in_chunk] == ["has ", "25", " seats"]


def test_a_revision_keeps_the_places_of_the_drafts_that_it_leaves_alone():
    dataset = dataset_of(row(answer=ANSWER))
    revised = {"part": "answer", "claims": "Basis · Seats: 3\nPluss has 20 seats."}
    Person("lead", dataset, "lead").post(f"rows/{ledger(dataset).row.pk}/revise/", **revised)
    places = [(claim.start, claim.end) for claim in ledger(dataset).current_claims("answer")]
    assert places == [(33, 34), (None, None)]
