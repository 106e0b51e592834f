"""Scores the traces that were sampled while the judge was broken, once it is mended.

They wait as the jobs of a daily run that has paused, as failed jobs of one that went on, or marked
`awaits_run` if no run could take them. All join today's run, and so come under today's cap.
"""

from django.db import transaction
from django.db.models import F, Q, QuerySet

from evalapp.judging.models import Job, Run
from evalapp.judging.outcomes import Outcome
from evalapp.judging.pins.defining import Choice
from evalapp.judging.runs import restarting
from evalapp.judging.runs.jobs import finish_if_done
from evalapp.production.models import SamplingRule, Trace
from evalapp.production.sampling import daily_runs, failed_rows
from labeling.annotation.labels.ledger import BATCH
from labeling.errors import InputError
from labeling.text.storable import digest

# The settings of a judge with which an admin can mend it.
_JUDGE_SETTINGS = (
    "base_url",
    "model",
    "api_key_env",
    "encrypted_key",
    "api_version",
    "timeout",
    "temperature",
    "max_tokens",
    "price_in",
    "price_out",
)


def catch_up(rule: SamplingRule) -> None:
    is_waiting = _waiting_traces(rule).exists() or _failed_runs(rule).exists()
    if rule.problem or is_waiting or _has_a_failed_row_to_try(rule):
        while _catch_up_batch(rule.pk):
            pass
    failed_rows.close_past_days(rule)


def _waiting_traces(rule: SamplingRule) -> QuerySet[Trace]:
    return Trace.objects.filter(dataset=rule.pk, awaits_run=True)


def _failed_runs(rule: SamplingRule) -> QuerySet[Run]:
    """A run that reached its cap, or that a lead stopped, has not failed."""
    paused = Run.objects.filter(dataset=rule.pk, daily__isnull=False, state=Run.State.PAUSED)
    return paused.exclude(max_cost__isnull=False, spent__gte=F("max_cost"))


@transaction.atomic
def _catch_up_batch(dataset_id: int) -> bool:
    """Moves one batch of rows into today's run, and returns whether there were any."""
    rule = daily_runs.lock_rule(dataset_id)
    if rule is None or rule.is_paused:
        return False
    choices = daily_runs.checked_choices(rule)
    if not choices:
        return False
    settings_digest = _settings_digest(choices)
    _retry_todays_run(rule, choices, settings_digest)
    current = daily_runs.current_run(rule)
    if current and current.state in daily_runs.HALTED:
        return False
    row_ids = (
        _take_waiting_rows(rule)
        or _take_rows_of_a_failed_run(rule)
        or failed_rows.take_due_rows(rule, settings_digest)
    )
    daily_runs.score_rows(rule, row_ids)
    return bool(row_ids)


def _has_a_failed_row_to_try(rule: SamplingRule) -> bool:
    """Takes no lock, because an idle worker asks this twice a second."""
    if not failed_rows.retryable_jobs(rule).exists():
        return False
    choices = daily_runs.checked_choices(rule)
    return bool(choices) and failed_rows.due_jobs(rule, _settings_digest(choices)).exists()


def _settings_digest(choices: list[Choice]) -> str:
    judges = [judge for choice in choices for judge in choice.paid_models]
    return digest([[getattr(judge, name) for name in _JUDGE_SETTINGS] for judge in judges])


def _retry_todays_run(rule: SamplingRule, choices: list[Choice], settings_digest: str) -> None:
    """Resumes a failed run once for each change of its judges, and not again until the next."""
    current = daily_runs.current_run(rule)
    if settings_digest == rule.retried_with or current is None or current not in _failed_runs(rule):
        return
    rule.retried_with = settings_digest
    rule.save(update_fields=["retried_with"])
    try:
        restarting.resume(current)
    except InputError:  # The change has made other pins, which a new run takes.
        daily_runs.open_todays_run(rule, choices)


def _take_waiting_rows(rule: SamplingRule) -> set[int]:
    rows = dict(_waiting_traces(rule).order_by("pk").values_list("pk", "row")[:BATCH])
    Trace.objects.filter(pk__in=rows).update(awaits_run=False)
    return set(rows.values())


def _take_rows_of_a_failed_run(rule: SamplingRule) -> set[int]:
    """Their jobs leave that run, so that resuming it cannot pay for them again."""
    for run in _failed_runs(rule).select_for_update(of=["self"], no_key=True).order_by("pk"):
        unscored = run.jobs.filter(Q(state=Job.State.QUEUED) | Q(outcome=Outcome.PROVIDER_ERROR))
        row_ids = set(unscored.order_by("pk").values_list("row", flat=True)[:BATCH])
        unscored.filter(row__in=row_ids).delete()
        if not unscored.exists():
            finish_if_done(run.pk)
        if row_ids:
            return row_ids
    return set()
