"""A sample that a broken judge left unscored, and a rule that is removed."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import F

from evalapp.judging.models import Judge, Run, Score
from evalapp.judging.pins.judge_form import add_judge
from evalapp.production.models import DailyRun, Trace
from labeling.annotation.models import RowState
from tests.cast import Person
from tests.judge import agree
from tests.production.test_sampling import A_ROW, SCORING
from tests.production.traffic import send, work

pytestmark = pytest.mark.usefixtures("judge")


def scored_questions():
    work(), work()
    usable = Score.objects.filter(outcome="scored").values_list("row__question", flat=True)
    return sorted(int(question.split()[1].rstrip("?")) for question in usable)


def refuse_the_key(endpoint):
    endpoint.check = endpoint.behave = lambda *_: (401, {"error": {"message": "Wrong key."}})


def next_day():
    DailyRun.objects.update(day=F("day") - timedelta(days=1))


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_what_a_rule_with_a_problem_drew_is_scored_once_it_holds(application, command, is_upgraded):
    send(application, [1])
    command(*SCORING, "--daily-cap", "1")
    work()
    Judge.objects.update(price_in=None, price_out=None)
    send(application, [2, 3])
    assert scored_questions() == [1]
    if is_upgraded:
        Trace.objects.update(awaits_run=False)
        import_module("evalapp.production.migrations.0004_mark_unscored_traces").mark(apps, None)
    assert Trace.objects.filter(awaits_run=True).count() == 2
    Judge.objects.update(price_in=2, price_out=10)
    assert scored_questions() == [1, 2, 3]
    assert command("sampling", "shop", "--json")["rule"]["problem"] is None


@pytest.mark.parametrize("mend", ["address", "model", "another judge", "resume", "next day"])
def test_the_days_of_a_broken_judge_are_scored_once(application, command, endpoint, mend):
    refuse_the_key(endpoint)
    send(application, [1, 2])
    command(*SCORING)
    assert scored_questions() == []
    next_day()
    send(application, [3])
    assert scored_questions() == []
    checks = len(endpoint.checks)
    assert (scored_questions(), len(endpoint.checks)) == ([], checks)

    endpoint.check = endpoint.behave = agree
    match mend:
        case "address":
            Judge.objects.filter(name="mock").update(base_url=f"{endpoint.root}/v2")
        case "model":
            Judge.objects.filter(name="mock").update(model="newer")
        case "another judge":
            add_judge(name="other", base_url=endpoint.url, model="big")
            command("sampling", "shop", "--judge", "other")
        case "resume":
            command("sampling", "shop", "--resume")
        case "next day":
            next_day()
    assert (scored_questions(), len(endpoint.requests)) == ([1, 2, 3], 6)
    assert set(Run.objects.values_list("state", flat=True)) == {"finished"}


def test_rows_that_the_provider_failed_before_the_pause_are_scored_too(
    application, command, endpoint
):
    endpoint.always(400, {"error": {"message": "No such model."}})
    send(application, [1])
    command(*SCORING)
    work()
    refuse_the_key(endpoint)
    send(application, [2])
    assert scored_questions() == []
    endpoint.check = endpoint.behave = agree
    next_day()
    assert scored_questions() == [1, 2]


def test_catching_up_keeps_to_the_days_cap(application, command, endpoint):
    refuse_the_key(endpoint)
    send(application, range(1, 11))
    command(*SCORING, "--daily-cap", str(3.2 * A_ROW))  # The check takes half a row.
    assert scored_questions() == []
    endpoint.check = endpoint.behave = agree
    Judge.objects.filter(name="mock").update(model="newer")
    assert len(scored_questions()) == 3


def test_removing_the_rule_queues_its_rows_and_a_new_rule_holds_them_again(application, command):
    lead = Person("lead", send(application, [1, 2, 3]), "lead")
    command("sampling", "shop", "--label-share", "0")
    work()
    assert "Not queued" in lead.get("rows/").text
    lead.post("production/sampling/", remove="")
    assert list(RowState.objects.values_list("stage", flat=True)) == ["waiting"] * 3
    lead.label(["supported"])
    lead.sheet()
    command("sampling", "shop", "--label-share", "0")
    assert sorted(RowState.objects.values_list("stage", flat=True)) == ["done", "held", "waiting"]


def test_only_a_rule_can_be_resumed(application, command):
    send(application, [1])
    assert "no sampling rule" in command("sampling", "shop", "--resume", code=2)


def fail_one_row(application, command, endpoint):
    """It is tried twice, and the run goes on."""
    endpoint.always(400, {"error": {"message": "Something went wrong."}})
    send(application, [1])
    command(*SCORING)
    assert scored_questions() == []
    assert (scored_questions(), Score.objects.count()) == ([], 2)
    assert Run.objects.get().state == "finished"


@pytest.mark.parametrize("sign", ["another row", "model", "resume", "next day"])
def test_a_failure_that_paused_nothing_is_scored_once_the_judge_works(
    application, command, endpoint, sign
):
    fail_one_row(application, command, endpoint)
    endpoint.behave = agree
    match sign:
        case "another row":
            send(application, [2])
        case "model":
            Judge.objects.filter(name="mock").update(model="newer")
        case "resume":
            command("sampling", "shop", "--resume")
        case "next day":
            next_day()
    assert scored_questions() == ([1, 2] if sign == "another row" else [1])


def test_a_row_that_always_fails_is_given_up_after_five_tries(application, command, endpoint):
    fail_one_row(application, command, endpoint)
    for _ in range(5):
        next_day()
        work()
    assert Score.objects.count() == 5
    assert not DailyRun.objects.filter(is_caught_up=False).exists()


@pytest.mark.parametrize(("action", "undoing"), [("exclude", "include"), ("first", "in_turn")])
def test_no_row_returns_to_not_queued_once_the_rule_is_gone(application, command, action, undoing):
    lead = Person("lead", send(application, [1]), "lead")
    command("sampling", "shop", "--label-share", "0")
    work()
    lead.post("rows/act/", action=action, text="Flawed", everything="on")
    command("sampling", "shop", "--remove")
    lead.post("rows/act/", action=undoing, everything="on")
    assert RowState.objects.get().stage == "waiting"


def test_a_rule_holds_back_an_excluded_row_too(application, command):
    lead = Person("lead", send(application, [1]), "lead")
    lead.post("rows/act/", action="exclude", text="Flawed", everything="on")
    command("sampling", "shop", "--label-share", "0")
    work()
    lead.post("rows/act/", action="include", everything="on")
    assert RowState.objects.get().stage == "held"
