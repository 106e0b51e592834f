import pytest

from tests.api.program import Program
from tests.cast import FOUR, Person, dataset_of, filled, import_bytes, row
from tests.files.exported import export, imported, tables_of

pytestmark = pytest.mark.django_db
NOTES = {"label": "Die STRASSE fehlt, 100%", "row": "Устаревший ИСТОЧНИК"}
NOTES |= {"skip": "ΛΆΘΟΣ γλώσσα", "flag": "价格不对"}


@pytest.fixture
def lead():
    dataset = dataset_of(row("q1"), row("q2"), row("q3"), row("q4"))
    ann = Person("ann", dataset)
    sheet = ann.sheet()
    work = filled(sheet, support=FOUR) | {"note": NOTES["row"]}
    label = work["answer"][2]["labels"]["support"]
    label["note"] = NOTES["label"]
    ann.send(sheet, "submit", work)
    label["kinds"] = ["invented"]  # A second label with the same note is still one note.
    ann.send(sheet, "submit", work)
    for action in ("skip", "flag"):
        ann.send(ann.sheet(), action, {"reason": NOTES[action]})
    return Person("lead", dataset, "lead")


def test_a_search_finds_every_sort_of_note_in_any_script_and_case(lead, command):
    program = Program("lead", lead.dataset, user=lead.user)
    searches = {"fehlt straße": "label", "%": "label", "источник": "row", "λάθος": "skip"}
    for words, on in (searches | {"价格": "flag"}).items():
        (note, _), *others = lead.get("notes/", q=words).context["listed"]
        assert (note.on, note.text, others) == (on, NOTES[on], [])
        assert [state.pk for state in lead.get("rows/", note=words).context["page"]] == [
            note.row_id
        ]
    assert lead.get("notes/", q="_").context["listed"] == []
    first = program.get("notes", limit=3)
    last = program.get("notes", limit=3, after=first["next"])
    assert (len(first["items"]), last["count"], last["next"]) == (3, 4, None)
    listed = first["items"] + last["items"]
    assert {note["on"]: note["text"] for note in listed} == NOTES
    listed = command("notes", "support", "--json")["notes"]
    assert [note["on"] for note in listed] == ["flag", "skip", "label", "row"]
    assert listed[2]["claim"] == "Unused requests roll over."
    assert NOTES["flag"] in command("notes", "support", "价格")


def test_the_count_of_rows_with_notes_is_that_of_its_link_after_an_import_too(lead):
    lead.dataset = import_bytes(export(lead.dataset), "copy", by=lead.user).dataset
    assert lead.get("notes/").context["row_count"] == 3
    assert lead.get("rows/", state="noted").context["page"].paginator.count == 3


def test_every_export_with_labels_has_the_notes(lead):
    for name in ("jsonl", "csv"):
        text = export(lead.dataset, name).decode()
        assert all(note in text for note in NOTES.values()), name
    csv = export(lead.dataset, "csv", no_names=True)
    assert f"annotator 1 (skip): {NOTES['skip']}" in csv.decode()
    copy = imported(export(lead.dataset, "csv"), "rows.csv", "copy").dataset
    assert NOTES["label"] in export(copy).decode() and '"all_notes"' not in export(copy).decode()
    _, tables = tables_of(export(lead.dataset, "xlsx", no_names=True))
    assert {line["on"]: line["note"] for line in tables["Notes"]} == NOTES
    assert {line["by"] for line in tables["Notes"]} == {"annotator 1"}
