import json

import pytest

from labeling.annotation.models import Label
from labeling.datasets.models import Dataset, Row
from tests.api.program import Program, checked, refused
from tests.cast import CHUNKS, FOUR, import_rows, labelled, row

EXTERNAL = [{"name": "x", "metric": "faithfulness", "value": 0.25}]


def add(lead, *rows, **options):
    added = lead.post("rows", {"rows": rows, **options})
    return added["added"], added["updated"], added["unchanged"]


def test_making_a_dataset_twice_gives_the_same_one(lead):
    assert lead.post("/datasets", {"name": " support "}, 200)["id"] == lead.dataset.pk
    assert [item["id"] for item in lead.items("/datasets", name="support")] == [lead.dataset.pk]
    other = Program("other", role="lead")
    assert refused(other.send("POST", "/datasets", {"name": "support"}))[0] == "name"
    assert (Dataset.objects.count(), other.items("/datasets")) == (1, [])


def test_a_dataset_says_where_its_rows_stand(lead):
    add(lead, labelled(rag_version="v1"), row("q2", rag_version="v2"), row("q3"))
    found = lead.get("")
    assert (found["rows"], found["done"], found["left"]) == (3, 0, 2)
    assert (found["stages"]["done"], found["stages"]["waiting"]) == (1, 2)
    assert found["rag_versions"] == ["v1", "v2"]


def test_the_same_rows_twice_add_nothing(lead):
    unnamed = {"question": "Why?", "answer": "Because."}
    rows = [labelled(external_scores=EXTERNAL), row("q2"), unnamed, unnamed]
    assert add(lead, *rows) == (4, 0, 0)
    assert add(lead, *rows) == (0, 0, 4)
    assert (Row.objects.count(), Label.objects.count(), lead.get("scores")["count"]) == (4, 4, 1)


def test_posted_rows_are_masked_on_request(lead):
    lead.post("rows", {"rows": [row(question="Is ann@example.com in?")], "mask": True}, 200)
    assert Row.objects.get().question.startswith("Is [EMAIL_")


def test_a_posted_row_is_the_row_that_a_file_gives(lead):
    add(lead, labelled(rag_version="v1", tags={"lang": "en"}), row(17))
    again = import_rows([labelled(rag_version="v1", tags={"lang": "en"}), row(17)])
    assert (again.added, again.updated, again.unchanged) == (0, 0, 2)


def test_a_stored_row_gains_labels_and_a_reference(lead):
    add(lead, row())
    assert add(lead, labelled(reference="Twelve.")) == (0, 1, 0)
    (found,) = lead.items("rows")
    assert (found["reference"], found["stage"]) == ("Twelve.", "done")
    assert found["oracles"] == {"kind": "human oracle", "faithfulness": 2 / 4}


def test_a_row_is_its_line_of_the_export_and_can_be_posted_back(lead):
    add(lead, row("first"), labelled(tags={"lang": "עברית 🙂"}))
    listed = lead.items("rows")[1]
    assert lead.get(f"rows/{listed['row_id']}") == listed
    line = json.loads(lead.send("GET", "export", format="jsonl").getvalue().splitlines()[1])
    assert listed == line | {"row_id": listed["row_id"], "stage": "done"}
    assert add(lead, listed) == (0, 0, 1)


def test_an_export_with_scores_can_be_posted_to_another_dataset(world):
    lead = Program("lead", world.dataset, "lead")
    rows = list(map(json.loads, lead.send("GET", "export", format="jsonl").getvalue().splitlines()))
    copy = lead.post("/datasets", {"name": "copy"}, 201)["id"]
    assert lead.post(f"/datasets/{copy}/rows", {"rows": rows})["added"] == 1
    assert lead.post(f"/datasets/{copy}/rows", {"rows": rows})["unchanged"] == 1
    assert lead.get(f"/datasets/{copy}/scores")["count"] == 2


def test_one_bad_row_stores_none_and_each_fault_is_named(lead):
    rows = [row(), {"answer": "No."}, row(contexts="one"), labelled(by={"a1": ["maybe"] * 4})]
    faults = checked(lead.send("POST", "rows", {"rows": rows}), 422)["errors"]
    assert [fault["field"] for fault in faults] == [
        "rows[1].question",
        "rows[2].contexts",
        "rows[3]",
    ]
    assert faults[2]["message"].startswith("claims[0]: 'maybe' is not a verdict")
    assert not Row.objects.exists()


def test_an_unknown_key_is_left_out_with_a_warning(lead):
    added = lead.post("rows", {"rows": [row(), row("q2", contxts=CHUNKS)]})
    assert added["warnings"] == ["The key `contxts` was left out (1 row: 2)."]


def test_numbers_keep_their_spelling_and_nan_is_no_score(lead):
    body = b"""{"rows": [{"question": "Q", "answer": "A", "rag_version": 3.10,
        "external_scores": [{"name": "x", "metric": "faithfulness", "value": NaN}]}]}"""
    lead.post("rows", body)
    (score,) = lead.items("scores")
    assert (score["rag_version"], score["returned"], score["value"]) == ("3.10", "nan", None)


def test_picked_rows_stay_out_of_the_headline_figures(lead):
    add(lead, labelled(external_scores=EXTERNAL), picked=True)
    assert lead.get("report")["pins"][0]["vs_oracle"]["n"] == 0


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ({"rag_version": "v2"}, ["q2"]),
        ({"state": "waiting"}, ["q2", "q3"]),
        ({"verdict": "contradicted"}, ["q1"]),
        ({"tag": "lang=de"}, ["q3"]),
        ({"annotator": "a1"}, ["q1"]),
        ({"q": "limit in q2"}, ["q2"]),
        ({"id": "q3"}, ["q3"]),
    ],
)
def test_rows_are_filtered_as_on_their_page(lead, query, keys):
    add(lead, labelled(), row("q2", rag_version="v2"), row("q3", tags={"lang": "de"}))
    assert [item["id"] for item in lead.items("rows", **query)] == keys


def test_marking_a_dataset_model_labelled_lets_a_models_labels_count_and_says_so(lead):
    given = labelled(by={"gpt": FOUR})
    for claim in given["claims"]:
        claim["labels"][0]["source"] = "model"
    add(lead, given)
    assert "oracles" not in lead.items("rows")[0]
    assert {label["counts"] for label in lead.items("labels")} == {False}
    checked(lead.send("PATCH", "settings", {"guidelines": "Be strict."}), 200)
    checked(lead.send("PATCH", "settings", {"model_labelled": True}), 200)
    assert lead.get("settings")["guidelines"] == lead.get("")["guidelines"] == "Be strict."
    kind = "model-labelled oracle"
    assert lead.items("rows")[0]["oracles"] == {"kind": kind, "faithfulness": 2 / 4}
    assert lead.get("report")["oracle"] == kind
    assert lead.get("")["model_labelled"] is lead.get("agreement")["model_labelled"] is True
