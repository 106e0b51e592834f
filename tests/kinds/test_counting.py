import html
import re

import pytest

from evalapp.own_questions.changing import add_question
from labeling.annotation.leading.actions import exclude
from labeling.annotation.models import Exposure
from tests.api.program import Program
from tests.cast import Person, dataset_of, import_rows, ledger, row
from tests.comparison.deciding.rows import keys
from tests.comparison.rows import scored
from tests.kinds.scene import bad, counted, good, with_kinds

pytestmark = pytest.mark.django_db


def links_in(lead, section):
    """The words of each link to a list of rows, with the ids of the rows that it lists."""
    text = lead.get("compare/kinds/").text.split(f'id="{section}"')[1].split("</section>")[0]
    links = re.findall(r'href="([^"]*/kinds/rows/[^"]*)">([^<]*)<', text)
    return [
        (words, [entry.row.key for entry in lead.client.get(html.unescape(url)).context["listed"]])
        for url, words in links
    ]


def test_each_count_stands_beside_its_n_and_leads_to_its_rows():
    twice = with_kinds(bad("a", "wrong number", rag_version="v1"), "wrong number", claim=2)
    dataset = dataset_of(
        twice,
        bad("b", "wrong number", "old source", rag_version="v1"),
        bad("c", rag_version="v1"),
        bad("d", "wrong number"),
        good("e"),
        row("unlabelled", rag_version="v1"),
        bad("excluded", "old source", rag_version="v1"),
    )
    lead = Person("lead", dataset, "lead")
    exclude(dataset, lead.user, [ledger(dataset, "excluded").row.pk], "Broken.")
    assert lead.get("compare/kinds/").context["answer"] == (
        "The commonest kind of error is “wrong number”, in 3 of 5 labelled answers. "
        "1 bad answer has no kind."
    )
    assert [(words, "".join(rows)) for words, rows in links_in(lead, "counts")] == [
        ("3 labelled", "abc"),
        ("2 labelled", "de"),
        ("5 labelled", "abcde"),
        ("2 of 3", "ab"),
        ("1 of 2", "d"),
        ("3 of 5", "abd"),
        ("1 of 3", "b"),
        ("1 of 5", "b"),
        ("1 of 3", "c"),
        ("1 of 5", "c"),
    ]
    assert not Exposure.objects.exists()


@pytest.mark.embedded_only
def test_a_kind_is_counted_among_the_answers_that_were_asked_its_question(command):
    def on_tone(key, verdict, *kinds):
        label = {"annotator": "a1", "step": "tone", "verdict": verdict, "kinds": kinds}
        return row(key, rag_version="v2", row_labels=[label])

    dataset = dataset_of(bad("a", "wrong number", rag_version="v1"), good("b", rag_version="v1"))
    add_question(dataset, "tone", text="Does the tone fit?")
    import_rows([on_tone("c", "no", "rude"), on_tone("d", "no", "rude"), on_tone("e", "yes")])
    listed = command("kind", "list", "support", "--json")
    assert "“rude”, in 2 of 3 labelled answers" in listed["summary"]
    assert [
        [(count["answers"], count["n"]) for count in kind["versions"]] for kind in listed["kinds"]
    ] == [[(0, 0), (2, 3)], [(1, 2), (0, 0)]]
    links = links_in(Person("lead", dataset, "lead"), "counts")
    assert [words for words, _ in links[3:]] == ["2 of 3", "2 of 3", "1 of 2", "1 of 2"]


def test_blind_labels_alone_leave_out_a_kind_that_was_given_after_the_scores():
    swayed = bad("a", "wrong number")
    swayed["claims"][-1]["labels"].append(
        {"annotator": "lead", "verdict": "unsupported", "decision": True, "blind": False}
        | {"kinds": ["judge was right"]}
    )
    lead = Person("lead", dataset_of(swayed), "lead")
    assert counted(lead) == {"judge was right": 1}
    assert counted(lead, blind=1) == {"wrong number": 1}


@pytest.fixture
def lead():
    """The half that chooses gives the threshold 0.9, so 0.95 is missed and 0.5 is not."""
    choosing, measuring = keys(True), keys(False)
    rows = [
        *(with_kinds(scored(key, 0, x=0.2), "wrong number") for key in choosing[:3]),
        with_kinds(scored(choosing[3], 0, x=0.95), "only in the half that chooses"),
        *(scored(key, 1, x=0.9) for key in choosing[4:8]),
        with_kinds(scored(measuring[0], 0, x=0.95), "wrong number"),
        with_kinds(scored(measuring[1], 0, x=0.5), "wrong number", "old source"),
        with_kinds(scored(measuring[2], 0, x="NaN"), "wrong number"),
        with_kinds(scored(measuring[3], 0), "wrong number"),
        scored(measuring[4], 0, x=0.95),
        scored(measuring[5], 1, x=0.9),
    ]
    return Person("lead", dataset_of(*rows), "lead")


def test_misses_are_counted_on_the_half_that_measures_with_failures_beside_them(lead, command):
    (pin,) = command("kind", "list", "support", "--json")["pins"]
    decision = command("decide", "support", "--json")["decision"]
    assert pin["threshold"] == decision["threshold"] == 0.9
    counts = [
        [cell[name] for name in ("missed", "n", "failed", "unscored")]
        for cell in (*pin["kinds"], pin["without_kind"], pin["all_bad"])
    ]
    assert [kind["name"] for kind in pin["kinds"]] == ["wrong number", "old source"]
    assert counts == [[1, 2, 1, 1], [0, 1, 0, 0], [1, 1, 0, 0], [2, 3, 1, 1]]
    assert decision["bad_caught"]["count"] == 3 - 2
    assert "1 of 2" in command("kind", "list", "support")


@pytest.mark.embedded_only
def test_a_count_that_tells_how_each_of_its_answers_fared_ends_blindness_on_them(lead, command):
    program = Program("program", lead.dataset, "lead")
    reader = Person("reader", lead.dataset)
    lead.get("compare/kinds/")
    program.get("kinds")
    command("kind", "list", "support", "--seen-by", "reader")
    # The pin misses 0 of 1 with an old source. That it misses 1 of 2 wrong numbers names neither.
    seen = Exposure.objects.values_list("user", "row__key")
    assert set(seen) == {(person.user.pk, keys(False)[1]) for person in (lead, program, reader)}


@pytest.mark.embedded_only
def test_a_list_of_misses_shows_scores_and_records_that(lead):
    measuring = keys(False)
    assert links_in(lead, "misses")[:4] == [
        ("misses 1", measuring[:1]),
        ("2", measuring[:2]),
        ("1 failed judgement", measuring[2:3]),
        ("1 not scored", measuring[3:4]),
    ]
    seen = Exposure.objects.filter(user=lead.user).values_list("row__key", flat=True)
    assert set(seen) == {measuring[place] for place in (0, 1, 2, 4)}


@pytest.mark.embedded_only
def test_a_saved_threshold_takes_the_place_of_the_decisions(lead, command):
    short_id = lead.get("compare/kinds/").context["line"].pin.short
    lead.post(f"compare/threshold/save/?pin={short_id}&own=0.4")
    (pin,) = command("kind", "list", "support", "--json")["pins"]
    assert (pin["threshold"], pin["threshold_is_saved"]) == (0.4, True)
    assert (pin["all_bad"]["missed"], pin["all_bad"]["n"]) == (3, 3)


@pytest.mark.embedded_only
def test_a_pin_answers_only_for_the_kinds_on_its_own_question(command):
    def judged(key, verdict, *kinds):
        on_tone = {"annotator": "a1", "step": "tone", "verdict": verdict, "kinds": kinds}
        score = {"name": "tone judge", "metric": "tone", "value": 0.9}
        given = with_kinds(scored(key, 0, x=0.9), "wrong number") | {"row_labels": [on_tone]}
        return given | {"external_scores": [*given["external_scores"], score]}

    # With under ten questions, the halves would be drawn in another way than `keys` assumes.
    unlabelled = [row(f"unlabelled-{number}") for number in range(10)]
    add_question(dataset_of(*unlabelled), "tone", text="Does the tone fit?")
    first, second, third = keys(True)[:3]
    fine = scored(third, 1, x=0.9)
    import_rows(
        [judged(first, "yes"), judged(second, "no"), fine, judged(keys(False)[0], "no", "rude")]
    )
    pins = command("kind", "list", "support", "--json")["pins"]
    missed = {pin["oracle"]: [kind["name"] for kind in pin["kinds"]] for pin in pins}
    assert missed == {"faithfulness": ["wrong number"], "tone": ["rude"]}
