from html import unescape

import pytest

from tests.cast import (
    FOUR,
    Person,
    configure,
    dataset_of,
    filled,
    import_rows,
    labelled,
    ledger,
    row,
)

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
    assert [judging.ledger.row.key for judging in page.context["listed"]] == ["bad", "split", "new"]
    assert "The project limit is 12 requests a day." in page.text


def keys_found(lead, **query):
    return [state.row.key for state in lead.get("rows/", **query).context["page"]]


def test_a_lead_finds_skips_notes_and_assignments(lead):
    ann, bob = Person("ann", lead.dataset), Person("bob", lead.dataset)
    assert [keys_found(lead, state=state) for state in ("skipped", "noted", "assigned")] == [[]] * 3
    ann.send(ann.sheet(), "skip", {"reason": "Not my field"})
    sheet = bob.sheet()
    bob.send(sheet, "submit", filled(sheet, support=GOOD) | {"note": "Odd"})
    good = ledger(lead.dataset, "good").row.pk
    lead.post("rows/act/", action="assign", member=bob.user.pk, rows=[good])
    assert keys_found(lead, state="skipped") == keys_found(lead, annotator="ann") == ["new"]
    assert keys_found(lead, state="noted") == ["new"]
    assert keys_found(lead, state="assigned") == ["good"]
    assert "skipped by <bdi>ann</bdi>" in lead.get("rows/").text


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ("assign", "3 of 4. The rest are excluded"),
        ("unassign", "0 of 4. The rest needed no change"),
        ("first", "4 of 4."),
        ("in_turn", "0 of 4."),
        ("exclude", "3 of 4."),
        ("include", "1 of 4."),
        ("unflag", "0 of 4."),
        ("check", "1 of 4. A check row needs all its labels"),
        ("uncheck", "0 of 4."),
    ],
)
def test_an_action_counts_the_rows_that_it_changed(lead, action, said):
    lead.post("rows/act/?q=bad", action="exclude", everything="on", text="Flawed")
    lead.get("rows/")
    lead.post("rows/act/", action=action, everything="on", text="Flawed", member=lead.user.pk)
    assert f"done for {said}" in lead.get("rows/").text


def test_one_reference_is_not_given_to_several_questions():
    dataset = dataset_of(row(rag_version="v1"), row(rag_version="v2"), row("q2"))
    lead = Person("lead", dataset, "lead")
    correction = {"action": "reference", "everything": "on", "text": "Twelve."}
    assert "these rows ask 2" in lead.post("rows/act/", **correction).text
    assert keys_found(lead, q="Twelve.") == []
    lead.post("rows/act/?q=q1", **correction)
    assert keys_found(lead, q="Twelve.") == ["q1", "q1"]


def test_a_dispute_about_the_chunks_hides_the_reference_and_marks_the_closest_passage():
    split = {"a1": GOOD, "a2": ["supported"] * 3 + ["unsupported"]}
    lead = Person("lead", dataset_of(labelled(by=split, reference="Twelve is the cap.")), "lead")
    page = lead.get("disputes/").text
    assert "is the cap" not in page
    assert "<mark>The project limit is 12 requests a day.</mark>" in page
    assert "No label has evidence" in page


def test_agreement_on_another_step_uses_that_steps_words():
    dataset = configure(dataset_of(row()), labels_per_row=2, extra_steps=["coverage", "rating"])
    lead = Person("lead", dataset, "lead")
    lead.label(coverage=["covered"], rating=["5"])
    Person("ann", dataset).label(coverage=["not_covered"], rating=["4"])
    assert (
        "<th>Fully</th><th>Partly</th><th>No</th>" in lead.get("agreement/", step="coverage").text
    )
    assert "against the rest" not in lead.get("agreement/", step="rating").text


def test_a_name_on_agreement_leads_to_the_rows_that_it_counts():
    dataset = dataset_of(*(row(f"q{number}", rag_version="v1") for number in range(5)))
    lead, ann = Person("lead", dataset, "lead"), Person("ann", dataset)
    counted, excluded, revised = (ann.label()["row"] for _ in range(3))
    ann.send(ann.sheet(), "skip", {"reason": "Not my field"})
    lead.post("rows/act/", action="assign", member=ann.user.pk, everything="on")
    lead.post("rows/act/", action="exclude", text="Flawed", rows=[excluded])
    lead.post(f"rows/{revised}/revise/", part="answer", claims="Something else.")
    import_rows([row(f"q{number}", rag_version="v2") for number in range(5)])  # gets her labels
    page = lead.get("agreement/")
    assert [annotator.rows for annotator in page.context["agreement"].annotators] == [1]
    for query in ("state=has_support_labels", "state=has_support_labels&amp;annotator=ann"):
        assert f'rows/?{query}"' in page.text
        listed = lead.get(f"rows/?{unescape(query)}").context["page"]
        assert [state.pk for state in listed] == [counted]
