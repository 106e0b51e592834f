"""Starting, following and halting runs."""

import socket
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone

from evalapp.celery import wake
from evalapp.judging.jobs import finish_if_done
from evalapp.judging.metrics import parse_spec
from evalapp.judging.models import Job, Judge, Pin, Run, Score, Worker
from evalapp.judging.pins import pin_for
from labeling.accounts.models import User
from labeling.annotation.ledger import in_batches
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset, RowQuerySet
from labeling.errors import InputError

CONCURRENCY = 8
MAX_CONCURRENCY = 256
SILENCE = timedelta(seconds=10)  # after which a worker counts as dead


def start_run(
    dataset: Dataset,
    rows: RowQuerySet,
    judge: Judge,
    specs: Sequence[str],
    *,
    concurrency: int = CONCURRENCY,
    fresh: bool = False,
    by: User | None = None,
) -> Run:
    if not specs:
        raise InputError("Choose at least one metric.")
    for spec in specs:
        parse_spec(spec)
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"Concurrency is from 1 to {MAX_CONCURRENCY}.")
    row_ids = rows_to_run(rows)
    pins = list(dict.fromkeys(pin_for(spec, judge) for spec in specs))
    run = dataset.runs.create(judge=judge, concurrency=concurrency, fresh=fresh, started_by=by)
    run.pins.set(pins)
    return launch(run, row_ids, pins)


def ask_again(score: Score, by: User) -> Run:
    """A fresh run of one pin on one row. The earlier score stays in the row's history."""
    earlier = score.dataset.runs.filter(pins=score.pin).order_by("pk").last()
    if earlier is None:
        raise InputError("This score was imported, so there is no judge here to ask again.")
    run = score.dataset.runs.create(judge=earlier.judge, concurrency=1, fresh=True, started_by=by)
    run.pins.add(score.pin)
    return launch(run, [score.row_id], [score.pin])


def rows_to_run(rows: RowQuerySet) -> list[int]:
    included = rows.exclude(state__stage=Stage.EXCLUDED).order_by("pk")
    if row_ids := list(included.values_list("pk", flat=True)):
        return row_ids
    raise InputError("There are no rows to run on.")


def launch(run: Run, row_ids: Sequence[int], pins: Sequence[Pin | None]) -> Run:
    for batch in in_batches(row_ids):
        Job.objects.bulk_create(Job(run=run, row_id=pk, pin=pin) for pk in batch for pin in pins)
    run.state = Run.State.RUNNING
    run.save(update_fields=["state"])
    wake(min(run.concurrency, len(row_ids) * len(pins)))
    return run


def halt(run: Run, state: Run.State, reason: str) -> None:
    """Jobs in flight still finish, since they are paid for."""
    Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=state, reason=reason)


def resume(run: Run) -> None:
    if run.state == Run.State.PREPARING:
        raise InputError(f"Run {run.pk} has not started. Start a new one.")
    halted = Run.objects.filter(pk=run.pk, state__in=(Run.State.PAUSED, Run.State.STOPPED))
    if halted.update(state=Run.State.RUNNING, reason=""):
        finish_if_done(run.pk)
        wake(run.concurrency)
    run.refresh_from_db()


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def forget_worker(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def a_worker_is_alive() -> bool:
    return Worker.objects.filter(seen__gt=timezone.now() - SILENCE).exists()


@dataclass(frozen=True)
class Progress:
    total: int
    reused: int
    by_pin: dict[int | None, Counter[str]]

    @property
    def outcomes(self) -> Counter[str]:
        return sum(self.by_pin.values(), Counter())

    @property
    def ranked(self) -> list[tuple[str, int]]:
        """For templates, where a Counter answers 0 to the name of any method."""
        return self.outcomes.most_common()

    @property
    def done(self) -> int:
        return self.outcomes.total()


def progress(run: Run) -> Progress:
    total = reused = 0
    by_pin: dict[int | None, Counter[str]] = defaultdict(Counter)
    groups = run.jobs.values_list("pin", "outcome", "reused").annotate(count=Count("pk"))
    for pin_id, outcome, was_reused, count in groups:
        total += count
        reused += count * was_reused
        if outcome:
            by_pin[pin_id][outcome] += count
    return Progress(total, reused, by_pin)
