"""Finds the sampled rows to try again: those that the provider failed while their run went on."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from evalapp.judging.models import Job, Run, Score
from evalapp.judging.outcomes import Outcome
from evalapp.production.models import DailyRun, SamplingRule
from evalapp.production.sampling.daily_runs import current_run
from labeling.annotation.labels.ledger import BATCH

MAX_TRIES = 5  # A row that fails this often fails for a reason of its own.
_PROVIDERS_FAULT = (Outcome.PROVIDER_ERROR, Outcome.TIMEOUT, Outcome.RATE_LIMITED)


def _open_days(rule: SamplingRule) -> QuerySet[DailyRun]:
    return DailyRun.objects.filter(run__dataset=rule.pk, is_caught_up=False)


def retryable_jobs(rule: SamplingRule) -> QuerySet[Job]:
    """Failed jobs with a try left, unless a lead has stopped, excluded or retried them by hand."""
    runs = _open_days(rule).exclude(run__state=Run.State.STOPPED).values("run")
    failed = Job.objects.filter(run__in=runs, state=Job.State.DONE, outcome__in=_PROVIDERS_FAULT)
    retried = Job.objects.filter(row=OuterRef("row"), pin=OuterRef("pin"), run__gt=OuterRef("run"))
    tries = Score.objects.filter(row=OuterRef("row"), pin=OuterRef("pin"), gold="").order_by()
    try_count = Subquery(tries.values("row").annotate(count=Count("pk")).values("count"))
    failed = failed.filter(~Exists(retried), row__state__exclusion="")
    return failed.alias(try_count=try_count).filter(try_count__lt=MAX_TRIES)


def due_jobs(rule: SamplingRule, settings_digest: str) -> QuerySet[Job]:
    """The failures to try now: the judge was changed or has since scored, or the day is new."""
    if settings_digest != rule.retried_with:
        return retryable_jobs(rule)
    may_work = Q(run__daily__day__lt=timezone.now().date())
    if run := current_run(rule):
        answered = run.scores.filter(outcome=Outcome.SCORED, reused=False)
        if latest := answered.order_by("-pk").values_list("pk", flat=True).first():
            may_work |= Q(score__lt=latest)
    return retryable_jobs(rule).filter(may_work)


def take_due_rows(rule: SamplingRule, settings_digest: str) -> set[int]:
    """Deletes a batch of the jobs that are due, and returns their rows. The failed scores stay.

    The caller has locked the rule.
    """
    jobs = dict(due_jobs(rule, settings_digest).order_by("pk").values_list("pk", "row")[:BATCH])
    Job.objects.filter(pk__in=jobs).delete()
    if 0 < len(jobs) < BATCH:  # This was the last batch.
        rule.retried_with = settings_digest
        rule.save(update_fields=["retried_with"])
    return set(jobs.values())


def close_past_days(rule: SamplingRule) -> None:
    """Marks past days as caught up, so that the search for failures does not grow every day."""
    past = _open_days(rule).filter(day__lt=timezone.now().date())
    over = past.exclude(run__state=Run.State.RUNNING)
    if over.exists() and not retryable_jobs(rule).exists():
        over.update(is_caught_up=True)
