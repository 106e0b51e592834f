"""Which traces are scored and labelled, and what that may cost."""

from collections import Counter
from datetime import date, timedelta

import pytest
from django.db.models import F
from scipy.stats import binomtest

from evalapp.judging.models import Judge, Run, Score
from evalapp.judging.pins.judge_form import add_judge
from evalapp.judging.runs.jobs import halt
from evalapp.judging.runs.restarting import pick_up_references
from evalapp.production.models import DailyRun, SamplingRule, Trace
from evalapp.production.sampling.chances import Arrival, draw_trace
from evalapp.production.sampling.drawing import draw_samples
from labeling.annotation.models import RowState
from labeling.datasets.models import Row
from tests.cast import Person
from tests.comparison.rows import RAGAS
from tests.files.exported import export, imported
from tests.production.traffic import send, work

pytestmark = pytest.mark.usefixtures("judge")
NO_MINIMUM = ["--per-type", "0", "--per-version", "0"]
SCORING = ["sampling", "shop", "--judge", "mock", "--metric", RAGAS]
A_ROW = 2 * (100 * 2 + 20 * 10) / 1e6  # two calls, at the prices of the judge `mock`


def chances():
    return list(Trace.objects.order_by("started").values_list("chance", flat=True))


def test_the_rate_and_the_share_for_annotators_hold_for_ids_in_a_row():
    rule = SamplingRule(rate=0.2, per_type=0, per_version=0, label_share=0.25)
    arrivals = [Arrival(f"{n:032x}", date(2026, 1, 1), "", "") for n in range(20_000)]
    draws = [draw_trace(rule, arrival, Counter()) for arrival in arrivals]
    for hits, share in (
        (sum(draw.is_sampled for draw in draws), 0.2),
        (sum(draw.is_sent for draw in draws), 0.05),
    ):
        assert binomtest(hits, len(draws), share).pvalue > 0.01
    assert all(draw.is_sampled for draw in draws if draw.is_sent)


def test_each_days_question_type_and_each_new_version_get_their_minimum(application, command):
    send(application, range(1, 5), question_type="fact")
    command("sampling", "shop", "--rate", "10%", "--per-type", "2", "--per-version", "3")
    work()
    send(application, range(5, 8), question_type="how")
    send(application, [8], question_type="fact")
    send(application, range(9, 12), day=1, question_type="fact")
    send(application, range(12, 16), day=1, version="v2", question_type="fact")
    work()
    first_day, second_day = [1, 1, 1, 0.1, 1, 1, 0.1, 0.1], [1, 1, 0.1, 1, 1, 1, 0.1]
    assert chances() == first_day + second_day


def test_only_the_sample_is_scored_and_only_its_share_is_labelled(application, command):
    dataset = send(application, range(1, 61))
    command(*SCORING, *NO_MINIMUM, "--rate", "0.3", "--label-share", "0.5")
    work()
    sampled, sent = (
        set(Trace.objects.filter(**{which: True}).values_list("row", flat=True))
        for which in ("is_sampled", "is_sent")
    )
    assert (Row.objects.count(), set() < sent < sampled, len(sampled) < 30) == (60, True, True)
    assert set(Score.objects.filter(outcome="scored").values_list("row", flat=True)) == sampled
    ann = Person("ann", dataset)
    assert {ann.label(["supported"])["row"] for _ in sent} == sent
    assert "sheet" not in ann.get("label/").context or not ann.sheet()


def test_a_lead_can_put_a_held_row_in_the_queue_and_it_is_no_sample(application, command):
    dataset = send(application, [1, 2])
    command("sampling", "shop", "--label-share", "0")
    work()
    lead, row = Person("lead", dataset, "lead"), Row.objects.order_by("pk").last()
    for action, stage in (("first", "waiting"), ("in_turn", "held"), ("first", "waiting")):
        lead.post("rows/act/", action=action, rows=[row.pk])
        assert RowState.objects.get(pk=row.pk).stage == stage
    assert lead.label(["supported"])["row"] == row.pk
    copy = imported(export(dataset), "rows.jsonl", "copy").dataset
    states = RowState.objects.of(copy).order_by("pk").values_list("stage", "sampling")
    assert list(states) == [("held", "held"), ("done", "held")]


def test_a_row_that_was_sent_on_stays_when_its_text_comes_again(application, command):
    send(application, [1], question="The same?")
    for share, number, stage in (("0", 2, "held"), ("1", 3, "waiting"), ("0", 4, "waiting")):
        command("sampling", "shop", "--rate", "1", "--label-share", share)
        send(application, [number], question="The same?")
        work()
        assert RowState.objects.get().stage == stage


def test_one_run_takes_the_whole_day_and_checks_the_judge_once(application, command):
    send(application, [1])
    command(*SCORING)
    for number in (2, 3):
        work()
        send(application, [number])
    work()
    run = Run.objects.get()
    assert (run.state, len(run.checks), run.scores.count()) == ("finished", 1, 3)


def test_the_cap_pauses_the_day_and_the_next_begins_afresh(application, command):
    send(application, range(1, 11))
    command(*SCORING, "--daily-cap", str(3.2 * A_ROW))  # the check takes half a row
    work()
    send(application, [11])
    work()
    assert (Score.objects.count(), Run.objects.get().state) == (3, "paused")
    assert "has not scored 8 of the 11" in command("trend", "shop")
    command("sampling", "shop", "--daily-cap", str(5.2 * A_ROW))
    work()
    assert Score.objects.count() == 5
    DailyRun.objects.update(day=F("day") - timedelta(days=2))
    send(application, [12])
    work()
    assert (Score.objects.count(), Run.objects.count()) == (6, 2)


def test_another_judge_gets_only_the_rest_of_the_cap(application, command, endpoint):
    send(application, [1, 2])
    command(*SCORING, "--daily-cap", str(3.2 * A_ROW))
    work()
    add_judge(name="other", base_url=endpoint.url, model="big", price_in=2, price_out=10)
    command("sampling", "shop", "--judge", "other")
    send(application, [3, 4, 5])
    work()
    assert Run.objects.get(judge__name="other").max_cost == pytest.approx(0.7 * A_ROW)
    assert Score.objects.count() == 3


def test_unticking_the_metrics_does_not_lift_the_cap(application, command):
    lead = Person("lead", send(application, range(1, 11)), "lead")
    command(*SCORING, "--daily-cap", str(3.2 * A_ROW))
    work()
    typed = {"rate": 10, "label_share": 5, "per_type": 5, "per_version": 30, "judge": "mock"}
    assert lead.post("production/sampling/", **typed, daily_cap=3.2 * A_ROW).status_code == 302
    work()
    assert (Score.objects.count(), Run.objects.get().state) == (3, "paused")


def test_the_first_judge_goes_on_when_the_rule_returns_to_it(application, command, endpoint):
    add_judge(name="other", base_url=endpoint.url, model="big", price_in=2, price_out=10)
    send(application, [1, 2])
    command(*SCORING, "--daily-cap", "1")
    draw_samples()
    for name in ("other", "mock"):
        command("sampling", "shop", "--judge", name)
    send(application, [3])
    work()
    assert Score.objects.count() == 3


def test_a_run_that_a_lead_has_stopped_stays_so_and_the_trend_says_why(application, command):
    lead = Person("lead", send(application, [1]), "lead")
    command(*SCORING)
    draw_samples()
    halt(Run.objects.get(), Run.State.STOPPED, "Ann stopped it.")
    said = command("sampling", "shop", "--rate", "20%")
    work()
    assert not Score.objects.exists()
    for shown in (said, command("trend", "shop"), lead.get("production/").text):
        assert "is stopped. Ann stopped it." in shown


def test_the_cap_can_be_raised_though_the_days_run_cannot_go_on(application, command):
    send(application, range(1, 4))
    command(*SCORING, "--daily-cap", str(1.2 * A_ROW))
    work()
    Judge.objects.filter(name="mock").update(model="newer")
    assert "The judge has changed" in command("sampling", "shop", "--daily-cap", "1")
    assert (SamplingRule.objects.get().daily_cap, Run.objects.get().state) == (1, "paused")


def test_what_was_drawn_before_the_first_metric_is_scored_but_not_by_later_ones(
    application, command
):
    send(application, range(1, 5))
    command("sampling", "shop", "--rate", "0.001%", "--per-type", "3", "--per-version", "0")
    work()
    assert "None of them is scored" in command("trend", "shop")
    command(*SCORING)
    work()
    assert Score.objects.count() == 3
    command(*SCORING, "deepeval.faithfulness")
    work()
    assert Score.objects.count() == 3


def test_a_metric_that_needs_a_reference_waits_for_one(application, command, endpoint):
    dataset = send(application, [1])
    command("sampling", "shop", "--judge", "mock", "--metric", "ragas.context_recall")
    work()
    (cell,) = command("trend", "shop", "--json")["all"]["pins"].values()
    assert (endpoint.requests, cell["waiting"], cell["failed"]["n"]) == ([], 1, 0)
    reference = {"action": "reference", "text": "Basis has support.", "everything": "on"}
    Person("lead", dataset, "lead").post("rows/act/", **reference)
    pick_up_references()
    work()
    (cell,) = command("trend", "shop", "--json")["all"]["pins"].values()
    assert (cell["mean"]["value"], cell["waiting"]) == (1, 0)


def test_a_rule_that_can_no_longer_hold_says_so_and_spends_nothing(application, command):
    lead = Person("lead", send(application, [1]), "lead")
    command(*SCORING, "--daily-cap", "1")
    Judge.objects.update(price_in=None, price_out=None)
    work()
    assert "A spending cap takes prices" in lead.get("production/sampling/").text
    assert "A spending cap takes prices" in lead.get("production/").text
    assert (chances(), Run.objects.count()) == ([1], 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rate", "0"], "--rate"),
        (["--rate", "10"], "A percentage takes its %"),
        (["--per-type", "-1"], "--per-type"),
        (["--metric", RAGAS], "Metrics take a judge"),
        (["--judge", "mock", "--metric", "ragas.nothing"], "nothing"),
        (["--judge", "nobody"], "nobody"),
        (["--daily-cap", "0"], "above 0"),
        (["--daily-cap", "nan"], "--daily-cap"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(application, command, flags, cause):
    send(application, [1])
    assert cause in command("sampling", "shop", *flags, code=2)
    assert not SamplingRule.objects.exists()


def test_the_page_takes_percentages_and_the_command_keeps_the_rest(application, command):
    lead = Person("lead", send(application, [1]), "lead")
    typed = {"rate": "2.5", "label_share": "10", "per_type": 1, "per_version": 2, "type_tag": "t"}
    lead.post("production/sampling/", **typed, judge="mock", specs=[RAGAS])
    assert 'name="rate" value="2.5"' in lead.get("production/sampling/").text
    rule = command("sampling", "shop", "--per-type", "7", "--json")["rule"]
    assert rule == typed | {"rate": 0.025, "label_share": 0.1, "per_type": 7, "judge": "mock"} | {
        "specs": [RAGAS],
        "daily_cap": None,
        "problem": None,
    }
    lead.post("production/sampling/", remove="")
    assert command("sampling", "shop", "--json")["rule"] is None
