import io
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from evalapp.comparison.overview import overview
from evalapp.comparison.report import report
from evalapp.files import sheets
from evalapp.files.exporting import FORMATS
from labeling.annotation.models import RowState
from tests.cast import CLAIMS, Person, dataset_of, import_bytes, labelled, ledger, row
from tests.judge import PROSE, completion

pytestmark = pytest.mark.django_db
S, U = "supported", "unsupported"


def export(dataset, extension="jsonl", version=None):
    FORMATS[extension].write(dataset, version, out := io.BytesIO())
    return out.getvalue()


def workbook(dataset):
    book = openpyxl.load_workbook(io.BytesIO(export(dataset, "xlsx")))
    tables = {}
    for sheet in book:
        header, *lines = sheet.values
        tables[sheet.title] = [dict(zip(header, line, strict=True)) for line in lines]
    return book, tables


def test_a_dataset_with_a_history_moves_whole(score, endpoint):
    ratings = [{"annotator": "a", "metric": "faithfulness", "value": 0.5}]
    dataset = dataset_of(
        row(reference="It is 12.", tags={"lang": "en"}, rag_version="v1"),
        labelled("z", human_scores=ratings, faithfulness=None),
        labels_per_row=2,
        guidelines="Be strict.",
    )
    lead, ann = Person("lead", dataset, "lead"), Person("ann", dataset)
    lead.post("rows/act/?q=in+z", action="exclude", text="Flawed", everything="on")
    lead.post(
        "settings/",
        labels_per_row=2,
        overlap_percent=100,
        check_percent=5,
        extra_steps=["recall", "relevance"],
    )
    more = {"recall": [S], "relevance": ["relevant"] * 3}
    row_id = ann.label(**more)["row"]
    ann.label([U], ann.sheet(row_id))
    score(dataset, "deepeval.faithfulness")
    endpoint.always(completion(PROSE))
    score(dataset, "ragas-legacy.faithfulness")
    lead.get(f"compare/rows/{row_id}/")
    lead.label(**more)
    first = ledger(dataset).claims[0].pk
    lead.post(f"rows/{row_id}/decide/", step="support", claim=first, verdict=S, reason="It says so")
    lead.post(f"rows/{row_id}/revise/", part="answer", claims="\n".join(CLAIMS[:3]))
    lead.post("rows/act/", action="reference", text="Twelve.", rows=[row_id])
    legacy = overview(dataset).pins[-1].pin.short
    lead.post(f"compare/rows/{row_id}/review/", difference=f"{legacy}-", right="oracle", note="Hm")
    lead.post("compare/bad-answer/", kind="under", bar=0.7)
    lead.post(f"compare/threshold/save/?pin={legacy}&own=0.6")
    dataset.refresh_from_db()

    exported = export(dataset)
    imported = import_bytes(exported, "copy")
    assert imported.warnings == []
    assert export(imported.dataset) == exported
    assert report(overview(imported.dataset)) == report(overview(dataset)) | {"dataset": "copy"}
    states = [
        list(RowState.objects.of(one).values("stage", "rank", "oracles"))
        for one in (dataset, imported.dataset)
    ]
    assert states[0] == states[1]
    assert import_bytes(exported).unchanged == 2
    assert export(dataset) == exported

    line = json.loads(exported.splitlines()[0])
    assert line["oracles"]["faithfulness"] == 2 / 3
    assert [(one["annotator"], one["verdict"]) for one in line["claims"][0]["labels"]] == [
        ("ann", U),
        ("lead", S),
    ]
    assert (line["pin_reviews"][0]["note"], line["dataset_decisions"]["bad_answer"]["bar"]) == (
        "Hm",
        0.7,
    )
    assert line["dataset_decisions"]["calibrations"][0]["threshold"] == 0.6
    assert [len(one["exchanges"]) for one in line["scores"]] == [4, 4]


storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)


class TestAnyText(TestCase):
    @settings(max_examples=40)
    @given(storable.filter(str.strip), st.lists(storable, max_size=3), storable, storable)
    def test_it_comes_back_as_it_went_in(self, question, contexts, answer, tag):
        given = {"question": question, "contexts": contexts, "answer": answer, "tags": {"t": tag}}
        exported = export(dataset_of(given))
        (line,) = exported.decode().splitlines()
        assert json.loads(line).items() >= given.items()
        assert export(import_bytes(exported, "copy").dataset) == exported


def test_export_keeps_the_order_of_import_and_can_take_one_version():
    dataset = dataset_of(
        row("z", rag_version="v1"), row("a", rag_version="v2"), row("m", rag_version="v1")
    )
    assert [json.loads(one)["id"] for one in export(dataset).splitlines()] == ["z", "a", "m"]
    assert [json.loads(one)["id"] for one in export(dataset, version="v1").splitlines()] == [
        "z",
        "m",
    ]


def test_the_workbook_has_numbers_as_numbers_and_nan_as_nan(score, endpoint):
    dataset = dataset_of(labelled())
    score(dataset, "deepeval.faithfulness")
    endpoint.always(completion(PROSE))
    score(dataset, "ragas-legacy.faithfulness")
    _, tables = workbook(dataset)
    assert list(tables) == ["Rows", "Claims", "Scores", "Pins"]
    assert list(tables["Rows"][0].values())[-3:] == [0.5, 0.75, "NaN (invalid_json)"]
    assert [one["labels"] for one in tables["Claims"]][2:] == [
        "a1: unsupported",
        "a1: contradicted",
    ]
    scores = [(one["value"], one["outcome"], one["of it, definition"]) for one in tables["Scores"]]
    assert scores == [(0.75, "scored", 0.25), ("NaN", "invalid_json", None)]
    assert [(one["mean"], one["no usable score"]) for one in tables["Pins"]] == [
        (0.75, None),
        (None, "1 invalid_json"),
    ]


def test_text_stays_text_in_the_workbook():
    given = row("#N/A", question="=1+1", answer="a\fb", reference="😀" * 20_000)
    book, tables = workbook(dataset_of(given, model_labelled=True))
    assert {cell.data_type for cell in book["Rows"][2] if cell.value} == {"s"}
    (found,) = tables["Rows"]
    assert (found["id"], found["question"], found["answer"]) == ("#N/A", "=1+1", "a\\u000cb")
    assert len(found["reference"].encode("utf-16-le")) <= 2 * 32_767
    assert found["reference"].endswith("has the whole text]")
    assert "model-labelled oracle: faithfulness" in found


def test_a_full_sheet_goes_on_in_another(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 4)
    _, tables = workbook(dataset_of(labelled()))
    assert [len(tables[name]) for name in ("Claims", "Claims 2")] == [3, 1]
