"""Scores the sample in one run a day, which grows as traces come and pauses at the day's cap."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from evalapp.judging.models import Run
from evalapp.judging.pins.defining import Choice, choose
from evalapp.judging.runs import restarting, starting
from evalapp.judging.runs.jobs import halt
from evalapp.production.models import DailyRun, SamplingRule, Trace
from labeling.annotation.models import RowState
from labeling.errors import InputError

HALTED = (Run.State.PAUSED, Run.State.STOPPED)
# Stopped runs store this sentence and are recognised by it, so it must not be reworded.
_ANOTHER_JUDGE = "The sampling rule has another judge now."


def choices_of(rule: SamplingRule) -> list[Choice]:
    """Each of the rule's metrics with its judge. Raises `InputError` if the rule is not valid."""
    if rule.specs and rule.judge is None:
        raise InputError("Metrics take a judge.")
    choices = [choose(spec, rule.judge, rule.dataset) for spec in rule.specs if rule.judge]
    starting.checked_cap(
        rule.daily_cap, [judge for choice in choices for judge in choice.paid_models]
    )
    return choices


def lock_rule(dataset_id: int) -> SamplingRule | None:
    return SamplingRule.objects.select_for_update().filter(pk=dataset_id).first()


def checked_choices(rule: SamplingRule) -> list[Choice]:
    """Returns no choices if the rule is no longer valid, and saves the reason as its `problem`."""
    try:
        choices, problem = choices_of(rule), ""
    except InputError as error:  # The judge has changed since the rule was saved.
        choices, problem = [], str(error)
    if problem != rule.problem:
        rule.problem = problem
        rule.save(update_fields=["problem"])
    return choices


def score_rows(rule: SamplingRule, row_ids: Collection[int]) -> None:
    """Adds the rows to today's run, or marks their traces to wait if the rule cannot score now.

    A metric that needs a reference asks no judge until its row is given one.
    """
    choices = checked_choices(rule)
    if rule.problem or (choices and rule.is_paused):
        Trace.objects.filter(row__in=row_ids, is_sampled=True).update(awaits_run=True)
        return
    if not choices:
        return
    included = RowState.objects.filter(pk__in=row_ids, exclusion="").order_by("pk")
    if included_ids := list(included.values_list("pk", flat=True)):
        run = current_run(rule) or open_todays_run(rule, choices)
        starting.extend(run, included_ids, choices)


def open_todays_run(rule: SamplingRule, choices: list[Choice]) -> Run:
    cap = _cap_left(rule, todays_runs(rule)) if _is_paid(choices) else None
    run = starting.open_run(rule.dataset, choices[0].judge, cap)
    DailyRun.objects.create(run=run, day=timezone.now().date())
    return run


def todays_runs(rule: SamplingRule) -> QuerySet[Run]:
    """There is more than one only if the rule's judge has changed today."""
    return Run.objects.filter(dataset=rule.dataset_id, daily__day=timezone.now().date())


def current_run(rule: SamplingRule) -> Run | None:
    """The run that takes the traces that are sampled next."""
    return todays_runs(rule).filter(judge=rule.judge).order_by("pk").last()


def pause_rules() -> list[str]:
    """Pauses every rule that has a metric, and returns the names of their datasets."""
    scoring = [rule for rule in SamplingRule.objects.order_by("pk") if rule.specs]
    SamplingRule.objects.filter(pk__in=[rule.pk for rule in scoring]).update(is_paused=True)
    return [rule.dataset.name for rule in scoring]


def why_not_scoring(rule: SamplingRule) -> str:
    """Why the sample is not being scored, if it should be."""
    if rule.is_paused:
        return (
            "The sample is not being scored, because the database was restored from a backup. "
            "To go on, save the sampling rule or run `evalapp sampling` with --resume."
        )
    if rule.problem:
        return f"The sample is not being scored. {rule.problem}"
    if rule.specs and (run := current_run(rule)) and run.state in HALTED:
        return f"Today's run, number {run.pk}, is {run.state}. {run.reason}"
    return ""


def apply_cap(rule: SamplingRule) -> None:
    """Brings today's runs in line with the cap and the judge of a rule that has changed."""
    is_paid = _is_paid(choices_of(rule))
    current = current_run(rule)
    for run in todays_runs(rule):
        if run == current:
            _update_cap(rule, run, is_paid)
        elif rule.daily_cap is not None:  # Otherwise both runs could spend the whole cap.
            halt(run, Run.State.STOPPED, _ANOTHER_JUDGE)


def _update_cap(rule: SamplingRule, run: Run, is_paid: bool) -> None:
    """Gives the run what is left of today's cap, and resumes it if it can now go on."""
    was_at_cap = _is_at_cap(run)
    # Its waiting rows keep their metrics, which may cost money though the rule's no longer do.
    may_spend = is_paid or run.max_cost is not None or run.spent > 0
    run.max_cost = _cap_left(rule, todays_runs(rule).exclude(pk=run.pk)) if may_spend else None
    run.save(update_fields=["max_cost"])
    has_room_again = run.state == Run.State.PAUSED and was_at_cap and not _is_at_cap(run)
    if has_room_again or run.reason == _ANOTHER_JUDGE:
        try:
            restarting.resume(run)
        except InputError as error:  # Its judge was edited. The rule still holds for the next day.
            Run.objects.filter(pk=run.pk).update(reason=str(error))


def _is_at_cap(run: Run) -> bool:
    return run.max_cost is not None and run.spent >= run.max_cost


def _is_paid(choices: list[Choice]) -> bool:
    return any(choice.paid_models for choice in choices)


def _cap_left(rule: SamplingRule, others: QuerySet[Run]) -> float | None:
    if rule.daily_cap is None:
        return None
    return max(0, rule.daily_cap - sum(others.values_list("spent", flat=True)))
