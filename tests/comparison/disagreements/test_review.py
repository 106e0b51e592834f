"""The queue of disagreements, one row of it, and what the lead decides there."""

import re

import pytest

from evalapp.comparison.disagreements.matching import match
from evalapp.comparison.models import Review
from labeling.annotation.models import Label
from tests.cast import CLAIMS, FOUR, Person, dataset_of, import_bytes, labelled, ledger, row
from tests.comparison.rows import (
    DEEPEVAL,
    RAGAS,
    C,
    N,
    S,
    U,
    board_of,
    listed,
    report_of,
    scored,
    summary_of_page,
)
from tests.files.exported import export
from tests.judge import PROSE, completion
from tests.judging.paths import whole_row

pytestmark = pytest.mark.django_db


def causes(dataset):
    return [pin["rows"][0]["causes"] for pin in report_of(dataset)["pins"]]


def page(lead, key="q1", **query):
    return lead.get(f"compare/rows/{ledger(lead.dataset, key).row.pk}/", **query)


def decide(lead, right, key="q1", query="", **form):
    form.setdefault("difference", page(lead, key).context["current"].key)
    path = f"compare/rows/{ledger(lead.dataset, key).row.pk}/review/?{query}"
    return lead.post(path, right=right, **form)


@pytest.mark.parametrize(
    ("spec", "labels", "extracted", "expected"),
    [
        (RAGAS, FOUR, CLAIMS, []),
        (DEEPEVAL, FOUR, CLAIMS, ["definition"]),
        (RAGAS, [S, U, U, C], CLAIMS, ["passed_bad"]),
        (DEEPEVAL, [S, S, C, C], CLAIMS, ["passed_bad"]),
        (RAGAS, [S, S, S, C], CLAIMS, ["failed_good"]),
        (RAGAS, FOUR, CLAIMS[:3], ["extraction"]),
        (RAGAS, FOUR, [*CLAIMS, "Einstein won."], ["extraction"]),
        (RAGAS, [N, S, U, C], CLAIMS, ["extraction"]),
        (RAGAS, [S, U, S, C], CLAIMS, ["passed_bad", "failed_good", "same_score"]),
        (RAGAS, FOUR, CLAIMS[1:3], ["extraction", "same_score"]),
        (RAGAS, FOUR, [], ["no_usable_score"]),
    ],
)
def test_the_cause_of_a_disagreement(score, endpoint, spec, labels, extracted, expected):
    endpoint.at_step("claims", lambda reply: dict.fromkeys(reply, extracted))
    score(dataset := dataset_of(labelled(by={"a1": labels})), spec)
    assert causes(dataset) == [expected]
    lead = Person("lead", dataset, "lead")
    queues = [listed(lead, cause=cause) for cause in (*expected, "chunk")]
    assert queues == ["q1"] * len(expected) + [""]


def test_without_labels_two_equal_scores_from_different_claims_are_flagged(score, endpoint):
    score(dataset := dataset_of(row()), RAGAS)
    endpoint.at_step("claims", lambda _: {"claims": CLAIMS[::3]})
    score(dataset, DEEPEVAL)
    assert causes(dataset) == [["same_score"]] * 2


def points(ours, theirs):
    findings = {
        "claims": list(theirs),
        "verdicts": [{"verdict": verdict} for verdict in theirs.values()],
    }
    found = match("support", list(ours.items()), findings, None, False).points()
    return [(point.place, *point.cause.keys) for point in found]


def test_a_claim_that_the_judge_splits_or_joins_is_judged_as_a_whole():
    long = "Basis costs 9 euros a month, includes email support, and can be cancelled at any time."
    parts = {"Basis costs 9 euros a month.": "1", "Basis includes email support.": "0"}
    assert points({long: U}, parts) == []
    assert points({long: S}, parts) == [(0, "failed_good")]
    assert points(dict(zip(parts, (S, U), strict=True)), {long: "0"}) == []
    assert points(dict(zip(parts, (S, U), strict=True)), {long: "1"}) == [(1, "passed_bad")]


def test_the_queue_is_worst_first_and_every_count_leads_to_its_rows():
    values = {"near": 0.6, "far": 0.0, "same": 0.5, "nan": None, "high": 0.9}
    dataset = dataset_of(
        *(scored(key, 0.5, x=value) for key, value in values.items()), scored("new", None, x=1)
    )
    lead, short = Person("lead", dataset, "lead"), board_of(dataset).lines[0].pin.short
    assert listed(lead) == "far high near nan"
    assert listed(lead, rows="all") == "far high near nan same new"
    assert listed(lead, cause="lower") == "far"
    assert listed(lead, pin=short, outcome="unknown") == "nan"
    assert listed(lead, pin=short, rows="compared") == "far high near same"
    assert listed(lead, pin=short, spot="0.5,0.6") == "near"
    assert listed(lead, pin=short, wrong="bad_passed") == "high"
    assert listed(lead, pin=short, wrong="bad_passed", threshold=0.6) == "high near"
    assert (
        listed(lead, pin="nonsense")
        == listed(lead, cause="nonsense")
        == listed(lead, spot="x")
        == ""
    )
    assert f"/rows/{ledger(dataset, 'near').row.pk}/" in lead.get("compare/at/3/").url


def test_a_row_shows_each_pins_claims_beside_the_labelled_ones(score, endpoint):
    score(dataset := dataset_of(labelled()), DEEPEVAL)
    extracted = ["Each project has a daily limit.", "An invented one."]
    endpoint.at_step("claims", lambda _: {"statements": extracted})
    score(dataset, RAGAS)
    shown = page(Person("lead", dataset, "lead"))
    (table,) = shown.context["tables"]
    assert [
        (line.verdict, *("".join(said.verdict for said in cell.said) for cell in line.cells))
        for line in table.lines
    ] == [(S, "yes", "1"), (S, "yes", ""), (U, "borderline", ""), (C, "no", ""), (None, "", "0")]
    assert [line.differs for line in table.lines] == [False, False, True, False, False]
    assert (shown.text.count("Fuzzy match"), shown.text.count("not extracted")) == (1, 3)


def test_chunks_and_the_references_claims_are_reviewed_too(score):
    dataset = dataset_of(whole_row(), extra_steps=["relevance", "recall"])
    Person("ann", dataset).label(relevance=["relevant", "relevant", "irrelevant"], recall=[U, S, S])
    score(dataset, "ragas.context_precision", "ragas.context_recall", "deepeval.contextual_recall")
    lead = Person("lead", dataset, "lead")
    assert causes(dataset)[0] == ["chunk"]
    found = [(shown.point.step, shown.point.place) for shown in page(lead).context["differences"]]
    assert found[:3] == [("relevance", 0), ("relevance", 2), ("recall", 0)]
    assert page(lead).context["judges_verdict"] == "irrelevant"
    lead.get("compare/figures/")
    assert page(lead, oracle="context_recall", at=1).context["current"].point.step == "recall"
    decide(lead, "judge", verdict="irrelevant")
    assert ledger(dataset).state.oracles["context_precision"] == 0.5


def test_deciding_every_difference_of_a_row_leads_to_the_next(score):
    rows = labelled("first", {"a1": [U, U, U, C]}), labelled("second", {"a1": [S, U, U, C]})
    score(dataset := dataset_of(*rows), RAGAS)
    lead = Person("lead", dataset, "lead")
    assert listed(lead) == "first second"
    ids = [ledger(dataset, key).row.pk for key in ("first", "second")]
    assert decide(lead, "oracle", "first", "at=1", note="Not in the chunks").url.endswith(
        f"/{ids[0]}/?at=1"
    )
    assert decide(lead, "both", "first", "at=1").url.endswith(f"/{ids[1]}/?at=2")
    assert (listed(lead), listed(lead, status="decided")) == ("second", "first")
    assert page(lead, "first", at=1).context["next"].endswith(f"/{ids[1]}/?at=2")
    assert list(Review.objects.values_list("subject", "right", "note")) == [
        (CLAIMS[0], "oracle", "Not in the chunks"),
        (CLAIMS[1], "both", ""),
    ]
    score(dataset, RAGAS, fresh=True)
    assert listed(lead) == "second"


def test_one_decision_can_close_all_that_is_open_on_a_row(score):
    score(dataset := dataset_of(labelled(by={"a1": [U, U, U, C]})), RAGAS, DEEPEVAL)
    lead = Person("lead", dataset, "lead")
    decide(lead, "oracle", for_all_open="on")
    assert (listed(lead), [pin["reviews"] for pin in report_of(dataset)["pins"]]) == (
        "",
        [{"oracle": 2}, {"oracle": 3}],
    )


def reviews(dataset, **scope):
    return [line.figures.reviews for line in board_of(dataset, **scope).lines]


@pytest.mark.parametrize(
    ("right", "form"), [("oracle", {}), ("judge", {"verdict": S}), ("flawed", {})]
)
def test_one_decision_counts_once_for_each_pin_that_said_the_same(score, right, form):
    """Both judges pass the second claim of q1, which is labelled as contradicted."""
    rows = labelled(by={"a1": [S, C, C, C]}, rag_version="v1"), labelled("q2", rag_version="v2")
    score(dataset := dataset_of(*rows), RAGAS, "ragas-legacy.faithfulness")
    lead = Person("lead", dataset, "lead")
    key = page(lead).context["current"].key
    path = f"compare/rows/{ledger(dataset).row.pk}/review/"
    for _ in range(2):  # as with a second Enter
        assert lead.post(path, right=right, difference=key, note="So", **form).status_code == 302
    assert (reviews(dataset), Review.objects.count()) == ([{right: 1}] * 2, 2)
    assert reviews(dataset, rag_version="v2") == [{}, {}]


def test_a_change_of_mind_holds_for_both_pins(score):
    score(
        dataset := dataset_of(labelled(by={"a1": [S, C, C, C]})), RAGAS, "ragas-legacy.faithfulness"
    )
    lead = Person("lead", dataset, "lead")
    for right in ("oracle", "both", "oracle", "both"):
        decide(lead, right)
        assert reviews(dataset) == [{right: 1}] * 2


def test_a_corrected_label_is_marked_and_both_oracles_are_reported(score):
    score(dataset := dataset_of(labelled(by={"a1": [S, U, U, C]})), RAGAS)
    lead = Person("lead", dataset, "lead")
    assert decide(lead, "judge", verdict=U).status_code == 400
    assert not Review.objects.exists()
    decide(lead, "judge", verdict=S, note="Chunk 3 says so")
    assert Label.objects.last().marks == ["decision", "not blind"]
    board = board_of(dataset)
    figures = board.lines[0].figures
    assert (figures.accuracy.bias.value, figures.blind.bias.value, board.figures.corrected) == (
        0,
        0.25,
        1,
    )
    assert board_of(dataset, blind=True).lines[0].figures.accuracy == figures.blind
    assert (listed(lead), listed(lead, blind=1, status="any")) == ("", "q1")
    assert "against the blind labels" in lead.get("compare/figures/").text
    biases = re.findall(r"less the oracle[^']*', ([^,]+),", summary_of_page(lead, blind=1))
    assert biases == ["0.25"]


def test_corrections_cannot_make_a_pin_look_unbiased(score):
    rows = [labelled(str(n), {"a1": [S, U, U, C]}, question="Same?") for n in range(30)]
    for record in rows:
        late = {"annotator": "lead", "verdict": S, "decision": True, "blind": False}
        record["claims"][1]["more_labels"] = [late]
    score(dataset := dataset_of(*rows), RAGAS)
    found = board_of(dataset).finding
    assert found.headline.startswith("Too few labels to tell whether")
    assert "Against the blind labels it is +0.25" in found.detail


def test_a_revision_after_seeing_scores_is_not_in_the_blind_oracle():
    lead = Person("lead", dataset := dataset_of(scored("q1", 0.5, x=1)), "lead")
    revise = f"rows/{ledger(dataset).row.pk}/revise/"
    lead.post(revise, part="answer", claims="\n".join(CLAIMS[:3]))
    page(lead)
    lead.post(revise, part="answer", claims="\n".join(CLAIMS[:2]))
    for either in (dataset, import_bytes(export(dataset), "copy").dataset):
        assert [board_of(either, blind=blind).figures.mean.value for blind in (False, True)] == [
            1,
            2 / 3,
        ]


@pytest.mark.parametrize(("more", "blind"), [("", [False, False]), (" More.", [True, False])])
def test_having_seen_scores_follows_a_label_into_another_rag_version(more, blind):
    new = {"rag_version": "v2", "answer": " ".join(CLAIMS) + more}
    dataset = dataset_of(scored("q1", 0.5, {"rag_version": "v1"}, x=1), scored("q1", 0.5, new))
    lead, (old, new) = (
        Person("lead", dataset, "lead"),
        (ledger(dataset, rag_version=version) for version in ("v1", "v2")),
    )
    lead.get(f"compare/rows/{old.row.pk}/")
    lead.post(
        f"rows/{new.row.pk}/decide/", step="support", claim=new.claims[2].pk, verdict=S, reason="So"
    )
    assert [label.blind for label in Label.objects.filter(is_decision=True).order_by("pk")] == blind


def test_a_flawed_row_is_excluded_and_counted(score, endpoint):
    endpoint.always(completion(PROSE))
    score(dataset := dataset_of(labelled(), labelled("q2")), RAGAS)
    lead = Person("lead", dataset, "lead")
    key = page(lead).context["current"].key
    decide(lead, "flawed", note="Wrong chunks")
    assert (ledger(dataset).state.exclusion, listed(lead)) == ("Wrong chunks", "q2")
    assert "excluded after their scores were seen: 1." in lead.get("compare/figures/").text
    path = f"compare/rows/{ledger(dataset).row.pk}/review/"
    assert "This difference is gone" in lead.post(path, right="oracle", difference=key).text


def test_labels_without_evidence_get_the_closest_passage_marked(score):
    score(dataset := dataset_of(labelled(by={"a1": [U, S, U, C]})), RAGAS)
    shown = page(Person("lead", dataset, "lead"))
    assert (shown.text.count("<mark>"), "No label has evidence" in shown.text) == (1, True)
