import pytest

from labeling.annotation.models import RowState
from tests.cast import FOUR, Person, configure, dataset_of, import_rows, labelled, ledger, row
from tests.comparison.rows import DEEPEVAL, LEGACY, RAGAS, C, U, report_of
from tests.judge import PROSE, completion

pytestmark = pytest.mark.django_db


def external(value, name="x", metric="faithfulness"):
    return {"external_scores": [{"name": name, "metric": metric, "value": value}]}


def pins(dataset, **options):
    return report_of(dataset, **options)["pins"]


def test_the_report_puts_the_whole_gap_down_to_definition(score):
    dataset = dataset_of(labelled())
    score(dataset, RAGAS, DEEPEVAL, f"{DEEPEVAL}:penalize_ambiguous_claims=true")
    ragas, deepeval, penalized = pins(dataset)
    assert (
        deepeval.items()
        >= {
            "spec": DEEPEVAL,
            "judge": "mock",
            "framework_version": "4.3.1",
            "outcomes": {"scored": 1},
            "mean": 0.75,
            "tokens": {"input": 400, "output": 80},
            "vs_oracle": {
                "n": 1,
                "auc": None,
                "bias": 0.25,
                "mae": 0.25,
                "pearson": None,
                "spearman": None,
            },
        }.items()
    )
    (only,) = deepeval["rows"]
    assert (only["id"], only["returned"], only["value"], only["oracle"]) == (
        "q1",
        "number",
        0.75,
        0.5,
    )
    assert only["gap"] == {"definition": 0.25, "verdict": None, "extraction": None}
    assert [(pin["mean"], pin["rows"][0]["gap"]["definition"]) for pin in (ragas, penalized)] == [
        (0.5, 0)
    ] * 2


def test_a_judge_that_answers_in_prose_gives_no_mean(score, endpoint):
    endpoint.always(completion(PROSE))
    dataset = dataset_of(labelled())
    score(dataset, RAGAS, LEGACY, DEEPEVAL)
    assert [(pin["mean"], pin["outcomes"]) for pin in pins(dataset)] == [
        (None, {"invalid_json": 1})
    ] * 3
    lead = Person("lead", dataset, "lead")
    assert "1 NaN: invalid JSON" in lead.get("compare/figures/").text
    assert lead.get(f"compare/rows/{ledger(dataset).row.pk}/").text.count(f">{PROSE}</pre>") == 3


def test_a_number_that_failed_its_check_is_in_no_mean(score, endpoint):
    endpoint.at_step("claims", lambda _: {"claims": []})
    dataset = dataset_of(labelled())
    score(dataset, DEEPEVAL)
    (pin,) = pins(dataset)
    assert (pin["rows"][0]["value"], pin["mean"], pin["vs_oracle"]["n"]) == (1, None, 0)


def test_an_imported_nan_is_counted_beside_the_mean():
    (pin,) = pins(dataset_of(labelled("q1", **external(1)), labelled("q2", **external(None))))
    assert (pin["spec"], pin["mean"], pin["outcomes"]) == (
        "external.x",
        1,
        {"scored": 1, "unknown": 1},
    )
    assert [shown["gap"]["definition"] for shown in pin["rows"]] == [None, None]


def test_the_latest_score_counts():
    dataset = dataset_of(labelled(**external(0.1)))
    import_rows([labelled(**external(0.9))])
    assert pins(dataset)[0]["mean"] == 0.9


def test_ratings_stand_in_for_labels_and_are_never_pooled_with_them():
    ratings = [
        {"annotator": name, "metric": "faithfulness", "value": value}
        for name, value in [("a", 0), ("b", 0.5)]
    ]
    dataset = dataset_of(row("rated", human_scores=ratings, **external(1)))
    assert [shown["oracle"] for shown in pins(dataset)[0]["rows"]] == [0.25]
    import_rows([labelled(**external(1))])
    assert [shown["oracle"] for shown in pins(dataset)[0]["rows"]] == [None, 0.5]


def test_picked_and_excluded_rows_are_in_no_headline_figure():
    dataset = dataset_of(labelled("q1", **external(1)), labelled("flawed", **external(0)))
    import_rows([labelled("picked", **external(0))], picked=True)
    lead = Person("lead", dataset, "lead")
    lead.post("rows/act/?q=flawed", action="exclude", everything="on", text="Wrong chunks")
    found = report_of(dataset)
    assert (found["excluded"], found["pins"][0]["vs_oracle"]["bias"]) == (1, 0.5)
    assert [shown["id"] for shown in found["pins"][0]["rows"]] == ["q1", "picked"]


def test_open_disputes_make_the_figures_provisional():
    dataset = dataset_of(labelled("q1", {"a1": FOUR, "a2": [U, U, U, C]}), labelled("q2"))
    assert report_of(dataset)["faithfulness_range"] == (0.25, 0.5)
    assert "between 0.25 and 0.50" in Person("lead", dataset, "lead").get("compare/figures/").text


def test_a_models_labels_count_only_where_the_dataset_says_so():
    given = labelled(**external(1))
    for claim in given["claims"]:
        claim["labels"][0]["source"] = "model"
    imported = import_rows([given])
    assert "model-labelled" in imported.warnings[0]
    assert pins(imported.dataset)[0]["vs_oracle"]["n"] == 0
    lead = Person("lead", configure(imported.dataset, model_labelled=True), "lead")
    assert pins(lead.dataset)[0]["vs_oracle"]["n"] == 1
    assert "against the model-labelled oracle" in lead.get("compare/figures/").text
    assert "human" not in lead.get("compare/figures/").text


def test_rows_where_the_pins_disagree_can_be_labelled_first(score):
    dataset = dataset_of(row("apart"), row("alike", answer="Basis includes email support."))
    score(dataset, RAGAS, DEEPEVAL)
    Person("lead", dataset, "lead").post("compare/label-first/")
    assert [state.row.key for state in RowState.objects.filter(priority=1)] == ["apart"]
