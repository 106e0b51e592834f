import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evalapp.api.urls import api
from evalapp.judging.pins.judge_form import add_judge
from labeling.datasets.models import Dataset, Import, Row
from tests.api.program import Program
from tests.cast import dataset_of, import_rows, labelled, row, start

LISTS = ["/datasets", "/judges", "labels", "pins", "rows", "runs", "scores"]
# The items of these are slow to make, so the tests of their own features list them.
SLOW_LISTS = ["alignments", "notes", "signatures"]
# These are paged by the same function, and the tests of a lead's routes list them.
OTHER_LISTS = ["/audit", "/question-sets", "audit", "disputes", "members"]


@pytest.fixture
def lead(judge, endpoint):
    """With at least twelve of everything."""
    scores = ([{"name": f"x{n}", "metric": "faithfulness", "value": 0.5}] for n in range(12))
    rows = (labelled(f"q{n}", external_scores=external) for n, external in enumerate(scores))
    lead = Program("lead", dataset_of(*rows), "lead")
    for n in range(12):
        Dataset.objects.create(name=f"d{n}").members.add(lead.user)
        its_judge = add_judge(name=f"j{n}", base_url=endpoint.url, model=f"m{n}")
        start(lead.dataset, its_judge, "ragas.faithfulness", by=lead.user)
    return lead


def test_every_paged_list_is_tried_here():
    paged = [
        path.removeprefix("/api/v1").removeprefix("/datasets/{dataset_id}/")
        for path, methods in api.get_openapi_schema()["paths"].items()
        if any(
            parameter["name"] == "limit"
            for parameter in methods.get("get", {}).get("parameters", ())
        )
    ]
    assert sorted(paged) == sorted(LISTS + SLOW_LISTS + OTHER_LISTS)


def test_the_pages_add_up_to_the_whole_list(lead):
    for path in LISTS:
        whole, pages = lead.get(path, limit=500), [lead.get(path, limit=4)]
        while after := pages[-1]["next"]:
            pages.append(lead.get(path, limit=4, after=after))
        assert [item for page in pages for item in page["items"]] == whole["items"], path
        assert {page["count"] for page in pages} == {len(whole["items"])}, path
        assert len(pages) >= 3 and all(page["items"] for page in pages), path


def test_a_longer_page_takes_no_more_queries(lead):
    def queries(path, limit):
        with CaptureQueriesContext(connection) as made:
            assert len(lead.items(path, limit=limit)) == limit
        return len(made)

    lead.get("/judges")  # notes the token's use, and makes the local judge
    for path in LISTS:
        assert queries(path, 2) == queries(path, 12), path


def test_rows_that_come_or_go_between_two_pages_shift_nothing(db):
    lead = Program("lead", dataset_of(*(row(f"q{n}") for n in range(4))), "lead")
    first = lead.get("rows", limit=2)
    Row.objects.filter(key__in=["q0", "q1"]).delete()
    import_rows([row("q4")])
    assert [item["id"] for item in lead.items("rows", after=first["next"])] == ["q2", "q3", "q4"]


def test_an_import_under_way_shows_in_no_list(lead):
    Import.objects.update(published=False)
    assert [lead.get(path)["count"] for path in ("rows", "labels", "scores")] == [0, 0, 0]
