"""Starting runs, and starting them again."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from evalapp.judging.metrics.declaration import Split
from evalapp.judging.models import A_REFERENCE, Job, Judge, Pin, Run, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.pins.defining import Choice, changed_judge, choose
from evalapp.judging.pins.judges import require_in_use
from evalapp.judging.runs.jobs import finish_if_done, lock_run
from evalapp.judging.runs.launching import launch, twin_of
from evalapp.work.celery import wake
from labeling.accounts.models import User
from labeling.annotation.models import RowState, Stage
from labeling.datasets.models import Dataset
from labeling.errors import InputError, blaming
from labeling.text.storable import digest

CONCURRENCY = 8
MAX_CONCURRENCY = 256
_COMING = Q(run__state=Run.State.RUNNING) & ~Q(state=Job.State.DONE)  # a job that a worker will do


@dataclass(frozen=True)
class Plan:
    """A run that could start. Making one stores nothing."""

    dataset: Dataset
    row_ids: Sequence[int]
    judge: Judge
    choices: list[Choice]
    gold: bool = False
    fresh: bool = False

    def gold_rows(self, choice: Choice) -> set[int]:
        if not self.gold or choice.metric.split(choice.options) != Split.CLAIMS:
            return set()
        states = RowState.objects.of(self.dataset).filter(
            oracles__has_key=choice.metric.oracle.value
        )
        return set(states.values_list("pk", flat=True)) & set(self.row_ids)


def plan(
    dataset: Dataset,
    row_ids: Sequence[int],
    judge: Judge,
    specs: Sequence[str],
    *,
    gold: bool = False,
    fresh: bool = False,
) -> Plan:
    if not specs:
        raise InputError("Choose at least one metric.")
    choices = []
    for number, spec in enumerate(specs):
        with blaming("metrics", number):
            choices.append(choose(spec, judge, dataset))
    return Plan(dataset, row_ids, judge, choices, gold, fresh)


def start_run(
    planned: Plan,
    *,
    concurrency: int = CONCURRENCY,
    max_cost: float | None = None,
    by: User | None = None,
) -> Run:
    """The same plan, started twice at once, gives one run."""
    check_concurrency(concurrency)
    cap = checked_cap(max_cost, [judge for choice in planned.choices for judge in choice.paid])
    chosen = {choice.pin(): choice for choice in planned.choices}
    gold_rows = {pin: planned.gold_rows(choice) for pin, choice in chosen.items()}
    without_gold = [choice for pin, choice in chosen.items() if not gold_rows[pin]]
    run = new_run(
        planned.dataset,
        planned.judge,
        concurrency=concurrency,
        fresh=planned.fresh,
        gold=planned.gold,
        max_cost=cap,
        started_by=by,
        warnings=_no_gold_warnings(without_gold) if planned.gold else [],
    )
    pins = sorted(pin.digest for pin in chosen)
    rows = list(planned.row_ids)
    run.request = digest(planned.judge.pk, pins, rows, run.gold, run.fresh, concurrency, cap)

    def jobs() -> Iterator[Job]:
        for row_id in rows:
            for pin, choice in chosen.items():
                yield Job(row_id=row_id, pin=pin, helper=choice.helper)
                if row_id in gold_rows[pin]:
                    state = Job.State.BLOCKED
                    yield Job(row_id=row_id, pin=pin, helper=choice.helper, gold=True, state=state)

    return launch(run, chosen, jobs())


def open_run(dataset: Dataset, judge: Judge, max_cost: float | None) -> Run:
    """A run with no rows yet. `extend` adds them as they come."""
    run = new_run(dataset, judge, concurrency=CONCURRENCY, max_cost=max_cost)
    run.state = Run.State.FINISHED
    run.finished = timezone.now()
    run.save()
    return run


@transaction.atomic
def extend(run: Run, row_ids: Collection[int], choices: Sequence[Choice]) -> None:
    """Adds rows to a run. A finished run goes on, and a halted one keeps them until it resumes."""
    lock_run(run)
    chosen = {choice.pin(): choice for choice in choices}
    run.pins.add(*chosen)
    jobs = [
        Job(run=run, row_id=pk, pin=pin, helper=choice.helper)
        for pk in row_ids
        for pin, choice in chosen.items()
    ]
    Job.objects.bulk_create(jobs, ignore_conflicts=True)
    if run.jobs.filter(state=Job.State.QUEUED).exists():
        finished = Run.objects.filter(pk=run.pk, state=Run.State.FINISHED)
        finished.update(state=Run.State.RUNNING, finished=None)
        transaction.on_commit(lambda: wake(min(run.concurrency, len(jobs))))


def in_flight(run: Run) -> bool:
    return run.jobs.filter(state=Job.State.WORKING).exists()


def failed_jobs(run: Run) -> QuerySet[Job]:
    """The jobs that another try could mend, and that no later run has mended or is about to."""
    same = Job.objects.filter(row=OuterRef("row"), pin=OuterRef("pin"), gold=OuterRef("gold"))
    mended = same.filter(Q(outcome=Outcome.SCORED) | _COMING, run__gt=run.pk)
    done = run.jobs.filter(~Exists(mended), state=Job.State.DONE, pin__isnull=False)
    return done.exclude(outcome__in=(Outcome.SCORED, Outcome.MISSING_FIELD))


def retry_failed(
    run: Run,
    *,
    max_cost: float | None = None,
    concurrency: int | None = None,
    by: User | None = None,
) -> Run:
    """A fresh run of just the failed jobs. The failed scores stay, and count as attempts."""
    request = digest("retry", run.pk)
    if failed := list(failed_jobs(run).order_by("pk")):
        _set_limits(run, max_cost, concurrency)
        return _launch_again(run, failed, request, by)
    if twin := twin_of(run.dataset_id, request, is_retry=True):
        return twin
    raise InputError(f"Run {run.pk} has no failed row to retry.")


def ask_again(score: Score, by: User) -> Run:
    is_gold = bool(score.gold)
    same = Job.objects.filter(row=score.row, pin=score.pin, gold=is_gold)
    if coming := same.filter(_COMING, run__fresh=True).order_by("pk").last():
        return coming.run
    job = same.order_by("pk").last()
    if job is None:
        raise InputError("This score was imported, so there is no judge here to ask again.")
    return _launch_again(job.run, [job], digest("ask again", job.row_id, job.pin_id, is_gold), by)


def _launch_again(earlier: Run, jobs: list[Job], request: str, by: User | None) -> Run:
    _check_judges(earlier, {(job.pin_id, job.helper_id) for job in jobs})
    run = new_run(
        earlier.dataset,
        earlier.judge,
        concurrency=earlier.concurrency,
        gold=earlier.gold,
        max_cost=earlier.max_cost,
        fresh=True,
        started_by=by,
        request=request,
    )
    ordinary = {(job.row_id, job.pin_id) for job in jobs if not job.gold}

    def copy(job: Job) -> Job:
        waits = job.gold and (job.row_id, job.pin_id) in ordinary
        state = Job.State.BLOCKED if waits else Job.State.QUEUED
        return Job(
            row_id=job.row_id,
            pin_id=job.pin_id,
            helper_id=job.helper_id,
            gold=job.gold,
            state=state,
        )

    pin_ids = {job.pin_id for job in jobs if job.pin_id}
    return launch(run, pin_ids, map(copy, jobs), is_retry=True)


def resume(run: Run, max_cost: float | None = None, concurrency: int | None = None) -> None:
    """A new cap replaces the old one, and an infinite one lifts it."""
    run.dataset.require_open()
    if run.state == Run.State.PREPARING:
        raise InputError(f"Run {run.pk} has not started. Start a new one.")
    unfinished = run.jobs.exclude(state=Job.State.DONE)
    _check_judges(run, unfinished.values_list("pin", "helper").distinct())
    _set_limits(run, max_cost, concurrency)
    run.save(update_fields=["max_cost", "concurrency"])
    halted = Run.objects.filter(pk=run.pk, state__in=(Run.State.PAUSED, Run.State.STOPPED))
    with transaction.atomic():
        if halted.update(state=Run.State.RUNNING, reason="", needs_check=needs_check(run)):
            _requeue_provider_errors(run)
            run.jobs.filter(state=Job.State.QUEUED).exclude(outcome="").update(outcome="")
            finish_if_done(run.pk)
    wake(run.concurrency)
    run.refresh_from_db()


def _requeue_provider_errors(run: Run) -> None:
    """Requeues the jobs that failed at the provider, unless a later run has taken them on."""
    failed = run.jobs.filter(outcome=Outcome.PROVIDER_ERROR)
    still_ours = Q(state=Job.State.QUEUED) | Q(pin=None) | Q(pk__in=failed_jobs(run).values("pk"))
    failed.filter(still_ours).update(state=Job.State.QUEUED, outcome="", resumed=True)
    # A gold job waits for its ordinary job again, if both are to be repeated.
    ordinary = run.jobs.filter(row=OuterRef("row"), pin=OuterRef("pin"), gold=False)
    gold = run.jobs.filter(gold=True, resumed=True, state=Job.State.QUEUED)
    gold.filter(Exists(ordinary.filter(state=Job.State.QUEUED))).update(state=Job.State.BLOCKED)


def pick_up_references() -> None:
    """Requeues the jobs whose row has been given the reference that they lacked."""
    ready = Job.objects.filter(
        waits_for=A_REFERENCE, row__reference_version__gt=F("score__reference_version")
    ).exclude(row__state__stage=Stage.EXCLUDED)
    for run in Run.objects.filter(pk__in=ready.values("run")):
        later = Job.objects.filter(row=OuterRef("row"), pin=OuterRef("pin"), run__gt=run.pk)
        with transaction.atomic():
            lock_run(run)
            of_run = ready.filter(run=run)
            # A row that a later run has taken on is not requeued, or it would be paid for twice.
            of_run.filter(Exists(later)).update(waits_for="")
            if of_run.update(state=Job.State.QUEUED, outcome="", waits_for=""):
                Run.objects.filter(pk=run.pk, state=Run.State.FINISHED).update(
                    state=Run.State.RUNNING, finished=None, needs_check=needs_check(run)
                )


def new_run(dataset: Dataset, judge: Judge, **fields: Any) -> Run:
    """An unsaved run."""
    dataset.require_open()
    require_in_use(judge)
    run = Run(dataset=dataset, judge=judge, **fields)
    run.needs_check = needs_check(run)
    return run


def _set_limits(run: Run, max_cost: float | None, concurrency: int | None) -> None:
    if max_cost is not None:
        run.max_cost = checked_cap(max_cost, _paid_models(run))
    if concurrency is not None:
        check_concurrency(concurrency)
        run.concurrency = concurrency


def check_concurrency(concurrency: int) -> None:
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"Concurrency is from 1 to {MAX_CONCURRENCY}.")


def _check_judges(run: Run, pins_and_helpers: Iterable[tuple[int | None, int | None]]) -> None:
    judges = Judge.objects.in_bulk()
    require_in_use(judges[run.judge_id])
    for pin_id, helper_id in pins_and_helpers:
        if helper_id:
            require_in_use(judges[helper_id])
        pin = Pin.objects.filter(pk=pin_id or 0).first()
        if pin and (change := changed_judge(pin, judges[run.judge_id], judges.get(helper_id))):
            raise InputError(change)


def needs_check(run: Run) -> bool:
    return run.judge.kind == Judge.Kind.ENDPOINT and run.prompt_id is None


def _paid_models(run: Run) -> list[Judge]:
    helpers = list(Judge.objects.filter(pk__in=run.jobs.values("helper")))
    return [run.judge, *helpers] if run.judge.kind == Judge.Kind.ENDPOINT else helpers


def checked_cap(max_cost: float | None, paid: Sequence[Judge]) -> float | None:
    """The cap to store, which is None if it is infinite or no model is paid."""
    if max_cost is None or max_cost == math.inf:
        return None
    if not max_cost > 0:
        raise InputError("A spending cap is a number above 0.")
    for judge in paid:
        if judge.price_in is None:
            message = f"A spending cap takes prices, and the judge {judge} has none."
            raise InputError(message).at("max_cost")
    return max_cost if paid else None


def _no_gold_warnings(choices: Iterable[Choice]) -> list[str]:
    by_cause: dict[str, list[str]] = {}
    for choice in choices:
        has_step = choice.metric.split(choice.options) == Split.CLAIMS
        cause = "these rows lack the oracle" if has_step else "no verdict step takes other claims"
        by_cause.setdefault(cause, []).append(choice.spec)
    return [
        f"No gold run, as {cause}, for: {'; '.join(specs)}" for cause, specs in by_cause.items()
    ]
