import pytest

from tests.cast import FOUR, Person, dataset_of, labelled, ledger, row

pytestmark = pytest.mark.django_db
GOOD = ["supported"] * 4


@pytest.fixture
def lead():
    dataset = dataset_of(
        labelled("bad", tags={"lang": "en", "turn": "1"}, rag_version="v1"),
        labelled("good", {"a2": GOOD}, tags={"lang": "ru", "7": "x"}, question="Сколько стоит?"),
        labelled("split", {"a1": FOUR, "a2": GOOD}),
        row("new", answer="It is 100% free.", rag_version="v2"),
    )
    return Person("lead", dataset, "lead")


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ({}, "bad good split new"),
        ({"q": "сколько"}, "good"),
        ({"q": "100%"}, "new"),
        ({"q": "%"}, "new"),
        ({"state": "waiting"}, "new"),
        ({"state": "disputed"}, "split"),
        ({"verdict": "contradicted"}, "bad"),
        ({"verdict": "unsupported"}, "bad"),
        ({"tag": "lang"}, "bad good"),
        ({"tag": "lang = ru"}, "good"),
        ({"tag": "turn=1"}, "bad"),
        ({"tag": "7=x"}, "good"),
        ({"tag": "a\"'.[b=c"}, ""),
        ({"rag_version": "v2"}, "new"),
        ({"annotator": "A2"}, "good split"),
        ({"annotator": "a1", "state": "done"}, "bad"),
        ({"state": "nonsense"}, ""),
    ],
)
def test_filters(lead, query, keys):
    assert [state.row.key for state in lead.get("rows/", **query).context["page"]] == keys.split()


def test_an_action_on_a_filter_touches_just_its_rows_and_can_be_undone(lead):
    assert lead.post("rows/act/?tag=lang", action="exclude", everything="on").status_code == 400
    lead.post("rows/act/?tag=lang", action="exclude", everything="on", text="Flawed")
    excluded = lead.get("rows/", state="excluded").context["page"]
    assert [state.row.key for state in excluded] == ["bad", "good"]
    lead.post("rows/act/", action="include", rows=[excluded[0].pk])
    assert [ledger(lead.dataset, key).state.stage for key in ("bad", "good")] == [
        "done",
        "excluded",
    ]


def test_an_action_cannot_reach_another_datasets_rows(lead):
    other = dataset_of(row(), name="other")
    lead.post("rows/act/", action="exclude", text="x", rows=[ledger(other).row.pk])
    assert ledger(other).state.stage == "waiting"


def test_contradictions_are_listed_with_their_evidence(lead):
    sheet = lead.sheet()
    lead.label(["contradicted"], sheet)
    page = lead.get("contradictions/")
    assert [one.ledger.row.key for one in page.context["listed"]] == ["bad", "split", "new"]
    assert "The project limit is 12 requests a day." in page.text
