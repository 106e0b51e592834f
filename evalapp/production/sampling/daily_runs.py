"""Scoring the sample: one run a day, which grows as traces come and pauses at the day's cap."""

from django.db.models import QuerySet
from django.utils import timezone

from evalapp.judging import runs
from evalapp.judging.jobs import halt
from evalapp.judging.models import Run
from evalapp.judging.pins import Choice, choose
from evalapp.production.models import DailyRun, SamplingRule
from labeling.errors import InputError


def choices_of(rule: SamplingRule) -> list[Choice]:
    if rule.specs and rule.judge is None:
        raise InputError("Metrics take a judge.")
    choices = [choose(spec, rule.judge, rule.dataset) for spec in rule.specs if rule.judge]
    runs.checked_cap(rule.daily_cap, [judge for one in choices for judge in one.paid])
    return choices


def score(rule: SamplingRule, row_ids: list[int]) -> None:
    """A metric that needs a reference asks no judge until its row is given one."""
    try:
        choices, problem = choices_of(rule), ""
    except InputError as error:  # the judge has changed since the rule was saved
        choices, problem = [], str(error)
    if problem != rule.problem:
        SamplingRule.objects.filter(pk=rule.pk).update(problem=problem)
    if choices and row_ids:
        run = todays_runs(rule).filter(judge=rule.judge).first()
        if run is None:
            run = runs.open_run(rule.dataset, choices[0].judge, _left_for(rule, choices))
            DailyRun.objects.create(run=run, day=timezone.now().date())
        runs.extend(run, row_ids, choices)


def todays_runs(rule: SamplingRule) -> QuerySet[Run]:
    """More than one only if the rule's judge has changed today."""
    return Run.objects.filter(dataset=rule.dataset_id, daily__day=timezone.now().date())


def apply_cap(rule: SamplingRule) -> None:
    """To today's runs, once the rule has changed."""
    left = _left_for(rule, choices_of(rule))
    for run in todays_runs(rule):
        if run.judge_id != rule.judge_id:
            if rule.daily_cap is not None:  # or each of the two could spend all of it
                halt(run, Run.State.STOPPED, "The sampling rule has another judge now.")
            continue
        was_spent = run.max_cost is not None and run.spent >= run.max_cost
        run.max_cost = left
        run.save(update_fields=["max_cost"])
        if run.state == Run.State.PAUSED and was_spent and (left is None or run.spent < left):
            runs.resume(run)


def _left_for(rule: SamplingRule, choices: list[Choice]) -> float | None:
    if rule.daily_cap is None or not any(one.paid for one in choices):
        return None
    others = todays_runs(rule).exclude(judge=rule.judge)
    return max(0, rule.daily_cap - sum(others.values_list("spent", flat=True)))
