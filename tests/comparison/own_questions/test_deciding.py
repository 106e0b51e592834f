"""The decision, its gate, aligning and the review, for a team's own question."""

import html
import re
from pathlib import Path

import pytest
from django.utils.html import strip_tags

from evalapp.own_questions.changing import edit_question
from evalapp.signing.staleness import signed_decisions
from labeling.annotation.models import Label
from labeling.datasets.models import Dataset
from tests.aligning.scene import SMALL, instructions_and_row
from tests.cast import CLAIMS, Person, configure, jsonl, labelled, ledger, row
from tests.comparison.deciding.rows import keys
from tests.comparison.own_questions.scene import (
    CITED,
    KIND,
    answered,
    asking,
    drafted,
    reading_the_question,
    rows_in_halves,
    with_scores,
)
from tests.comparison.rows import board_of, listed, summary_of_page
from tests.judge import completion
from tests.own_questions.scene import said

pytestmark = pytest.mark.django_db
OF_FAITHFULNESS = re.compile(r"faithful|\bclaims?\b|support(?:ed|s)\b|gold run|overlap", re.I)


def home_step(lead):
    return lead.get("", analyse=1).context["step"].button


@pytest.mark.embedded_only
def test_a_signed_gate_runs_without_the_dataset_and_goes_stale_with_the_question(
    command, score, endpoint
):
    dataset = asking(*rows_in_halves(4, 40))
    lead = Person("lead", dataset, "lead")
    endpoint.behave = reading_the_question
    score(dataset, drafted(dataset, "tone"))
    assert home_step(lead) == "Review and sign"
    decide = ("decide", "support", "--oracle", "tone", "--sign", "--save", "gate.json", "--json")
    decision = command(*decide)["decision"]
    counts = [
        (decision[key]["count"], decision[key]["n"]) for key in ("bad_caught", "good_blocked")
    ]
    assert (decision["state"], counts) == ("use", [(20, 20), (0, 20)])
    assert home_step(lead) == "Draft its judge"

    edit_question(dataset, "tone", text="Is the tone kind ?", same_meaning=True)
    assert signed_decisions(dataset)[0].reasons == []
    edit_question(dataset, "tone", text="Is it formal?")
    (reason,) = signed_decisions(Dataset.objects.get())[0].reasons
    assert "meant for version 1" in reason
    Path("kind.jsonl").write_text(jsonl([row("a", answer="Thanks, it is 12.")]))
    Path("curt.jsonl").write_text(jsonl([row("a", answer="It is 12.")]))
    against = command("gate", "kind.jsonl", "--config", "gate.json", "--against", "support", code=2)
    assert "meant for version 1" in against

    Dataset.objects.update(name="renamed", own_questions=[])
    passed = command("gate", "kind.jsonl", "--config", "gate.json")
    assert "PASS  deepeval.g_eval:name=tone,question_version=1>=" in passed
    command("gate", "curt.jsonl", "--config", "gate.json", code=1)


@pytest.mark.embedded_only
def test_no_output_about_tone_speaks_of_faithfulness(command):
    rows = with_scores(rows_in_halves(), "mine", "tone")
    rows[1]["external_scores"][0]["value"] = 0.95
    lead = Person("lead", asking(*rows), "lead")
    row_page = f"rows/{ledger(lead.dataset, rows[1]['id']).row.pk}/"
    pages = ["", "why/", "threshold/", "review/", "figures/", "true-mean/", "report.html", row_page]
    outputs = {page: lead.get(f"compare/{page}", oracle="tone").text for page in pages}
    unread = re.compile(r'<style>.*?</style>|<select id="paired-with".*?</select>', re.DOTALL)
    outputs = {page: unread.sub("", text) for page, text in outputs.items()}
    outputs |= {"text": command("report", "support"), "workbook": summary_of_page(lead)}
    for name, output in outputs.items():
        assert not OF_FAITHFULNESS.findall(strip_tags(output)), name
    for name in ("", "report.html", "text", "workbook", row_page):
        assert KIND in outputs[name], name
    assert CITED in html.unescape(outputs[""])


def test_the_review_lists_a_score_only_if_another_label_is_nearer_and_corrects_that():
    rows = with_scores([answered("near", True), answered("far", False)], "mine", "tone")
    rows[1]["external_scores"][0]["value"] = 0.6
    lead = Person("lead", asking(*rows), "lead")
    assert listed(lead) == "far"
    path = f"compare/rows/{ledger(lead.dataset, 'far').row.pk}/"
    shown = lead.get(path).context
    assert shown["judges_verdict"] == "yes"
    (table,) = shown["tables"]
    assert (table.lines[0].verdict, table.whole_scores[0].result.value) == ("no", 0.6)
    lead.post(f"{path}review/", right="judge", difference=shown["current"].key, verdict="yes")
    corrected = Label.objects.get(is_decision=True)
    assert (corrected.step, corrected.verdict, listed(lead)) == ("tone", "yes", "")


def test_a_disputed_answer_may_still_be_good_or_bad():
    agreed = labelled("agreed", row_labels=[said("yes", step="tone")])
    both = [said("yes", step="tone"), said("no", "a2", step="tone")]
    rows = with_scores([agreed, labelled("disputed", row_labels=both)], "mine", "tone")
    grid = board_of(asking(*rows, tone={"text": KIND})).grid
    assert (grid.low.tolist(), grid.high.tolist()) == ([1, 0], [1, 1])


@pytest.mark.embedded_only
def test_marks_on_each_claim_give_a_miss_and_a_second_person():
    def marked(key, marks, value):
        claims = [
            {
                "text": text,
                "labels": [
                    {"annotator": name, "step": "clear", "verdict": str(mark)} for name in "ab"
                ],
            }
            for text, mark in zip(CLAIMS, marks, strict=False)
        ]
        scores = [{"name": "mine", "metric": "clear", "value": value}]
        return row(key, claims=claims, external_scores=scores)

    choosing, measuring = keys(True), keys(False)
    rows = [marked(choosing[0], (5, 4), 0.9), marked(choosing[1], (1, 2), 0.1)]
    rows += [marked(measuring[0], (4, 4), 0.9), marked(measuring[1], (5, 2), 0.95)]
    figures = board_of(
        asking(*rows, clear={"text": "Clear?", "scale": "1-5", "per": "claim"})
    ).figures
    assert figures.mean.value == pytest.approx((3.5 + 0.5 + 3 + 2.5) / 4 / 4)
    assert [(miss.text, miss.verdict) for miss in figures.decision.misses] == [
        (CLAIMS[1], "2 of 5")
    ]
    assert (figures.person_agreement.value, figures.person_agreement.n) == (1, 8)
    assert figures.decision.second_person.value == 1


@pytest.mark.embedded_only
def test_aligning_keeps_the_rubric_and_the_winner_answers_the_same_question(
    command, score, endpoint
):
    def rated(number):
        mark = {"annotator": "a1", "step": "tone", "verdict": "5" if number % 2 else "1"}
        words = "Thanks for" if number % 2 else "Stop"
        return row(f"plan{number}", answer=f"{words} asking {number}.", row_labels=[mark])

    def behave(step, reply, request):
        instructions, row_text = instructions_and_row(request)
        assert "between 1 and 5" in instructions
        assert "Check each number" not in instructions
        has_learnt = "Right score: low" in instructions
        return completion({"reason": "So.", "score": 1 if has_learnt and "Stop" in row_text else 5})

    dataset = asking(*map(rated, range(48)), tone={"text": KIND, "scale": "1-5"})
    configure(dataset, guidelines="Check each number against the chunks.")
    endpoint.behave = behave
    pin = score(dataset, drafted(dataset, "tone")).pins.get()
    options = (*SMALL, "--rows", 6, "--test-rows", 40, "--candidates", 1, "--wait", "--json")
    result = command("align", "support", "--pin", pin.short, *options)
    assert (result["verdict"], result["test"]["before"], result["test"]["after"]) == (
        "better",
        0.5,
        1,
    )
    command("run", "support", "--judge", "mock", "--metric", result["spec"], "--wait")
    assert (
        command("decide", "support", "--oracle", "tone", "--json")["decision"]["pin"]
        == (result["pin"])
    )
