"""A sheet for an expert who will not sign in, there and back."""

import csv
import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from evalapp.comparison.loading.overview import overview
from labeling.annotation.models import Claim, Label
from labeling.errors import InputError
from tests.cast import CLAIMS, FOUR, Person, dataset_of, labelled, ledger, row
from tests.comparison.rows import board_of
from tests.files.exported import export, imported, tables_of

pytestmark = pytest.mark.django_db
WORDS = dict(zip(CLAIMS, ["Supported", "supported. ", "UNSUPPORTED", "Contradicted"], strict=True))


@pytest.fixture
def lead():
    score = [{"name": "x", "metric": "faithfulness", "value": 0.8137}]
    return Person("lead", dataset_of(row(external_scores=score)), "lead")


def filled(dataset, words=WORDS):
    """The header and the lines."""
    header, *lines = map(list, tables_of(export(dataset, "labelling"))[0]["Claims"].values)
    for line in lines:
        line[1] = words.get(line[0])
    return [header, *lines]


def as_xlsx(lines):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    book.save(out := io.BytesIO())
    return out.getvalue()


def as_csv(lines):
    csv.writer(out := io.StringIO(), delimiter=";").writerows(lines)
    return out.getvalue().encode("utf-8-sig")


def preview(lead, data, annotator="Expert", **form):
    file = SimpleUploadedFile("sheet", data)
    return lead.post("import-labels/", file=file, annotator=annotator, **form)


def store(lead, data, annotator="Expert", **form):
    shown = preview(lead, data, annotator, **form).context
    lead.post("import-labels/", annotator=annotator, lines=shown["lines"], **form)
    return shown["changes"]


def test_the_sheet_has_drop_downs_and_is_blind():
    score = [{"name": "x", "metric": "faithfulness", "value": 0.8137}]
    dataset = dataset_of(labelled(by={"secret": FOUR}, external_scores=score, reference="secret"))
    book, tables = tables_of(export(dataset, "labelling"))
    (offer,) = book["Claims"].data_validations.dataValidation
    assert offer.formula1 == '"Supported,Unsupported,Contradicted,Not a claim,Unsure"'
    assert [(line["claim"], line["verdict"]) for line in tables["Claims"]] == [
        (claim, None) for claim in CLAIMS
    ]
    assert ("secret" in str(tables), "0.81" in str(tables)) == (False, False)
    with pytest.raises(InputError, match="this is a labelling sheet"):
        imported(export(dataset, "labelling"), "sheet.xlsx", "support")


@pytest.mark.parametrize(
    "save",
    [
        as_xlsx,
        as_csv,
        lambda lines: as_xlsx(sorted(lines, key=lambda line: line[0].lower())),
        lambda lines: as_xlsx([["For the expert"], [], *(line[::-1] for line in lines)]),
    ],
    ids=["xlsx", "csv", "sorted with its header", "a title, and the columns moved"],
)
def test_filled_in_it_becomes_that_persons_labels_after_a_preview(lead, save):
    data = save(filled(lead.dataset))
    assert (
        "4 new, 0 changed, 0 as before. Rows whose oracle changes: 1." in preview(lead, data).text
    )
    assert (Label.objects.count(), Claim.objects.count()) == (0, 0)
    store(lead, data)
    assert ledger(lead.dataset).state.verdicts == FOUR
    assert set(Label.objects.values_list("annotator", "blind")) == {("Expert", True)}
    (facts,) = overview(lead.dataset).rows.values()
    assert (facts.in_sample, facts.oracles["faithfulness"]) == (True, 0.5)
    assert (store(lead, data, "expert").unchanged, Label.objects.count()) == (4, 4)


def test_a_second_sheet_changes_only_what_it_says(lead):
    store(lead, as_xlsx(filled(lead.dataset)), picked="on")
    lines = filled(
        lead.dataset, {CLAIMS[0]: "not a claim", CLAIMS[2]: "Supported", CLAIMS[3]: "Contradicted"}
    )
    lines[3][2], lines[4][2] = "I remember it", "“the project limit\n is 12”"
    changes = store(lead, as_xlsx(lines))
    assert (changes.changed, changes.warnings) == (
        3,
        ["Evidence that is not in the chunks was kept as a note (1 row: 4 of `Sheet`)."],
    )
    *_, noted, evidenced = Label.objects.order_by("pk")
    assert (noted.note, evidenced.evidence["text"]) == (
        "Evidence: I remember it",
        "The project limit is 12",
    )
    assert ledger(lead.dataset).state.oracles == {"faithfulness": 2 / 3}
    assert board_of(lead.dataset).figures.out_of_turn == 1


def test_a_verdict_on_a_claim_that_was_revised_is_left_out_with_a_warning(lead):
    data = as_xlsx(filled(lead.dataset))
    revised = "\n".join([CLAIMS[3], "Something else."])
    lead.post(f"rows/{ledger(lead.dataset).row.pk}/revise/", part="answer", claims=revised)
    assert "revised since, so a verdict was left out (3 rows" in store(lead, data).warnings[0]
    assert list(Label.objects.values_list("claim__text", "verdict")) == [
        (CLAIMS[3], "contradicted")
    ]


def test_labels_of_someone_who_has_seen_the_scores_are_not_blind(lead):
    lead.get(f"compare/rows/{ledger(lead.dataset).row.pk}/")
    store(lead, as_xlsx(filled(lead.dataset)), "LEAD")
    assert set(Label.objects.values_list("annotator", "blind")) == {("lead", False)}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda lines: [*lines, [None, "maybe", *lines[1][2:]]],
            "line 6: &#x27;maybe&#x27; is not a verdict",
        ),
        (
            lambda lines: [*lines, [None, "Unsure", *lines[1][2:]]],
            "line 2 gives the same claim another",
        ),
        (lambda lines: [*lines, ["Mine", "Unsure"]], "is gone"),
        (lambda lines: [line[:-1] for line in lines], "under a header that has"),
        (lambda lines: [lines[0], [*lines[1][:-1], "k0-0"]], "Is it for another dataset?"),
        (lambda lines: [lines[0], [None, None, *lines[1][2:]]], "no claim has a verdict yet"),
    ],
)
def test_a_spoilt_sheet_is_refused_with_its_line(lead, spoil, message):
    assert message in preview(lead, as_csv(spoil(filled(lead.dataset)))).text
    assert not Label.objects.exists()


def test_a_sheet_in_which_only_some_columns_were_sorted_is_refused(lead):
    header, *lines = filled(lead.dataset)
    moved = [[*other[:2], *own[2:]] for own, other in zip(lines, lines[::-1], strict=True)]
    assert "Were only some columns sorted?" in preview(lead, as_xlsx([header, *moved])).text
    retyped = [[f" {line[0].upper().rstrip('.')}", *line[1:]] for line in lines]
    assert store(lead, as_xlsx([header, *retyped])).added == 4


@pytest.mark.embedded_only
def test_a_sheet_with_a_line_for_each_sentence_keeps_its_verdicts():
    answer = "Pluss has:\n- Phone support"
    words = {"Pluss has:": "Not a claim", "Phone support": "Supported"}
    by_sentence = row(answer=answer, claims=[{"text": text} for text in words])
    sheet = as_xlsx(filled(dataset_of(by_sentence, name="other"), words))
    lead = Person("lead", dataset_of(row(answer=answer)), "lead")
    store(lead, sheet)
    assert list(Label.objects.order_by("pk").values_list("claim__text", "verdict")) == [
        ("Pluss has:", "not_a_claim"),
        ("Phone support", "supported"),
    ]
