"""A labelling sheet is an import like any other, by one expert however their name is spelled."""

import pytest

from evalapp.files.imports.losses import describe_losses
from evalapp.files.labelling_sheet.annotators import is_same_name, may_be_same_name
from labeling.annotation.models import Event, Label
from labeling.audit.models import Entry
from labeling.datasets.models import Import
from tests.cast import CLAIMS, Person, dataset_of, row
from tests.files.exported import export
from tests.files.test_labelling_sheet import as_csv, filled, preview, store

pytestmark = pytest.mark.django_db


@pytest.fixture
def lead():
    return Person("lead", dataset_of(row(rag_version="v1"), row(rag_version="v2")), "lead")


def one_version(lead, *words):
    return filled(lead.dataset, *words)[:5]


def test_it_is_listed_logged_and_undone_with_the_labels_that_it_carried(lead, command, tmp_path):
    before, rows = export(lead.dataset), Import.objects.get()
    (tmp_path / "filled.csv").write_bytes(as_csv(one_version(lead)))
    for _ in range(2):
        command(
            "import-labels", "filled.csv", "--dataset", "support", "--annotator", "Eva", "--store"
        )
    listed, _ = command("imports", "support", "--json")["imports"]
    assert (listed["file"], listed["annotator"], listed["updated"]) == ("filled.csv", "Eva", 1)
    assert (listed["changes"]["labels"], listed["changes"]["carried_labels"]) == (4, 4)
    assert "of filled.csv. Labels of Eva: 4 new" in Entry.objects.get(kind="decision").text
    assert describe_losses(rows) == [
        "Labels that later imports gave its rows: 4. They would be deleted."
    ]
    assert "0 removed, 2 restored" in command("undo-import", "support")
    assert export(lead.dataset) == before


def test_the_page_lists_it_under_its_file_and_its_lead(lead):
    shown = preview(lead, as_csv(one_version(lead))).context
    lead.post("import-labels/", annotator="Eva", lines=shown["lines"], file_name=shown["file_name"])
    listed = lead.get("imports/").context["imports"][0]
    assert (listed.of.file_name, listed.receipt.author) == ("sheet", "lead")


@pytest.mark.parametrize(
    ("first", "second", "is_same", "may_be"),
    [
        ("Dr. Åse Müller", "dr  ÅSE MULLER", True, True),
        ("Åse", "A\u030ase", True, True),
        ("Eva Berg", "Berg, Eva", True, True),
        ("Eva Berg", "evaberg", True, True),
        ("Eva Berg", "Dr. Eva Berg", False, True),
        ("Eva Berg", "E. Berg", False, True),
        ("Eva Berg", "Eva Breg", False, True),
        ("expert 1", "expert 2", False, False),
        ("expert 1.12", "expert 11.2", False, False),
        ("Eva", "Tom", False, False),
        ("राम", "रमा", False, False),
        ("?", "!", False, False),
    ],
)
def test_two_spellings(first, second, is_same, may_be):
    assert (is_same_name(first, second), may_be_same_name(first, second)) == (is_same, may_be)


def test_a_second_spelling_counts_no_second_expert(lead):
    data = as_csv(one_version(lead))
    store(lead, data, "Åse Berg")
    assert store(lead, data, "åse  BERG.").unchanged == 4
    assert (
        "stored this same sheet as the labels of Åse Berg" in preview(lead, data, "Åse Breg").text
    )
    assert set(Label.objects.values_list("annotator", flat=True)) == {"Åse Berg"}
    assert "Tom counts as another person" in store(lead, data, "Tom").warnings[0]


def test_a_note_without_a_verdict_is_kept_in_the_rows_history(lead, command):
    before, lines = export(lead.dataset), one_version(lead, {})
    lines[2][3] = "I cannot judge this"
    assert "Store these labels" in preview(lead, as_csv(lines)).text
    assert [store(lead, as_csv(lines)).remarks for _ in range(2)] == [1, 0]
    note = Event.objects.get()
    assert (note.author, note.text) == (
        "Expert",
        f"On the claim “{CLAIMS[1]}”: I cannot judge this",
    )
    assert "I cannot judge this" in lead.get(f"rows/{note.row_id}/").text
    command("undo-import", "support")
    assert export(lead.dataset) == before
