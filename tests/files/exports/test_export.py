import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from evalapp.comparison.loading.overview import overview
from evalapp.files.exports.exporting import FORMATS
from evalapp.judging.measurement.environment import seal
from labeling.annotation.models import RowState
from tests.cast import CLAIMS, Person, dataset_of, import_bytes, labelled, ledger, row
from tests.comparison.rows import report_of
from tests.files.exported import export, tables_of
from tests.judge import PROSE, completion

pytestmark = pytest.mark.django_db
SUPPORTED, UNSUPPORTED = "supported", "unsupported"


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
    more = {"recall": [SUPPORTED], "relevance": ["relevant"] * 3}
    row_id = ann.label(**more)["row"]
    ann.label([UNSUPPORTED], ann.sheet(row_id))
    score(dataset, "deepeval.faithfulness")
    endpoint.always(completion(PROSE))
    score(dataset, "ragas-legacy.faithfulness")
    lead.get(f"compare/rows/{row_id}/")
    lead.label(**more)
    first = ledger(dataset).claims[0].pk
    lead.post(
        f"rows/{row_id}/decide/",
        step="support",
        claim=first,
        verdict=SUPPORTED,
        reason="It says so",
    )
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
    assert report_of(imported.dataset) == report_of(dataset) | {"dataset": "copy"}
    states = [
        list(RowState.objects.of(source).order_by("pk").values("stage", "rank", "oracles"))
        for source in (dataset, imported.dataset)
    ]
    assert states[0] == states[1]
    assert import_bytes(exported).unchanged == 2
    assert export(dataset) == exported

    line = json.loads(exported.splitlines()[0])
    assert line["oracles"]["faithfulness"] == 2 / 3
    assert [(label["annotator"], label["verdict"]) for label in line["claims"][0]["labels"]] == [
        ("ann", UNSUPPORTED),
        ("lead", SUPPORTED),
    ]
    assert (line["pin_reviews"][0]["note"], line["dataset_decisions"]["bad_answer"]["bar"]) == (
        "Hm",
        0.7,
    )
    assert line["dataset_decisions"]["calibrations"][0]["threshold"] == 0.6
    assert [len(score["exchanges"]) for score in line["scores"]] == [4, 4]


storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)

shares = st.none() | st.floats(0, 1)


class TestAnyText(TestCase):
    @settings(max_examples=25)
    @given(storable.filter(str.strip), storable.filter(str.strip), storable, shares)
    def test_so_do_claims_labels_and_scores(self, claim, name, note, value):
        labels = [{"annotator": name, "verdict": SUPPORTED, "note": note}]
        scores = [{"name": name, "metric": "faithfulness", "value": value}]
        claims = [{"text": claim, "labels": labels}]
        exported = export(dataset_of(row(reference=note, claims=claims, external_scores=scores)))
        assert export(import_bytes(exported, "copy").dataset) == exported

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
    assert [json.loads(line)["id"] for line in export(dataset).splitlines()] == ["z", "a", "m"]
    assert [json.loads(line)["id"] for line in export(dataset, version="v1").splitlines()] == [
        "z",
        "m",
    ]


def test_ragas_and_deepeval_read_their_formats_with_the_chunks_intact(tmp_path):
    seal()
    from deepeval.dataset import EvaluationDataset as Goldens
    from ragas import EvaluationDataset

    chunks = ["a | b", 'Ça "va"\n\u2028', "['x']"]
    rows = row(contexts=chunks, reference="Yes."), row("bare", contexts=[]), row("flawed")
    lead = Person("lead", dataset := dataset_of(*rows), "lead")
    lead.post("rows/act/?q=flawed", action="exclude", text="Flawed", everything="on")
    for name in ("ragas", "deepeval"):
        (tmp_path / name).write_bytes(export(dataset, name))
        again = import_bytes(export(dataset, name))
        assert (again.added, again.unchanged) == (0, 2)
    samples = EvaluationDataset.from_jsonl(tmp_path / "ragas")
    (goldens := Goldens()).add_goldens_from_json_file(str(tmp_path / "deepeval"))
    expected = [(chunks, "Yes."), ([], None)]
    assert [(sample.retrieved_contexts, sample.reference) for sample in samples] == expected
    assert [
        (golden.retrieval_context, golden.expected_output) for golden in goldens.goldens
    ] == expected


def test_a_file_for_deepeval_cannot_make_it_read_local_files():
    exported = export(dataset_of(row(contexts=["See [DEEPEVAL:IMAGE:secret.png]"])), "deepeval")
    assert json.loads(exported)[0]["retrieval_context"] == ["See [DEEPEVAL :IMAGE:secret.png]"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_takes_the_current_filter(name):
    rows = (labelled(key, tags={"lang": key}, question=f"In {key}-land?") for key in ("en", "no"))
    lead = Person("lead", dataset_of(*rows), "lead")
    assert "export/?tag=lang%3Dno" in lead.get("rows/", tag="lang=no").text
    for query in ({"tag": "lang=no"}, {"slice": "tag:lang=no"}):
        data = lead.get(f"export/dataset.{name}", **query).getvalue()
        text = str(tables_of(data)[1]) if data.startswith(b"PK") else data.decode()
        assert ("no-land" in text, "en-land" in text) == (True, False)
    assert lead.get(f"export/dataset.{name}", q="nothing fits").status_code == 200
