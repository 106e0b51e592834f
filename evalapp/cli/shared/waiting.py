"""Following a run from the command line."""

import time

from django.conf import settings
from django.utils.text import Truncator

from evalapp.cli.shared.common import print_json, tell
from evalapp.cli.shared.worker_process import WorkerProcess
from evalapp.filters import money
from evalapp.full_disk import require_room
from evalapp.judging.models import Run
from evalapp.judging.runs import starting
from evalapp.judging.runs.jobs import halt
from evalapp.judging.runs.progress import (
    a_worker_is_alive,
    causes,
    progress,
    spent,
    summary,
    waits,
    warnings,
)
from evalapp.work.outages import patient

STOPPED = "Stopped from the command line."
_POLL = 0.25
_TELL_EVERY = 3


def wait(*started: Run) -> None:
    """With a worker, if none is alive. Ctrl-C stops the runs."""
    with WorkerProcess(threads=max(run.concurrency for run in started)) as worker:
        try:
            for run in started:
                _follow(run, worker)
        except KeyboardInterrupt:
            for run in started:
                halt(run, Run.State.STOPPED, STOPPED)
    for run in started:
        run.refresh_from_db()


@patient
def _follow(run: Run, worker: WorkerProcess) -> None:
    told = time.monotonic()
    # Rows in flight when a run halts are paid for, so they are waited for too.
    while run.state == Run.State.RUNNING or (starting.in_flight(run) and a_worker_is_alive()):
        is_running = run.state == Run.State.RUNNING
        if is_running and not a_worker_is_alive() and not worker.keep_running():
            halt(run, Run.State.PAUSED, "The worker keeps exiting.")
        if time.monotonic() - told > _TELL_EVERY:
            require_room(settings.HOME)  # A worker would wait for room without end.
            told, so_far = time.monotonic(), progress(run)
            waiting = waits(run) if a_worker_is_alive() else ["A worker is starting."]
            tell(f"Run {run.pk}: {so_far.done:,} of {so_far.total:,}. {' '.join(waiting)}")
        time.sleep(_POLL)
        run.refresh_from_db()


def finish(*started: Run) -> bool:
    """Waits, and says on standard error why a run did not finish."""
    wait(*started)
    for run in (run for run in started if run.state != Run.State.FINISHED):
        tell(
            f"Run {run.pk} is {run.state}. {run.reason}\nGo on with: evalapp run --resume {run.pk}"
        )
    return all(run.state == Run.State.FINISHED for run in started)


def sum_up(run: Run, *, as_json: bool) -> None:
    done, warned, cost = progress(run), warnings(run), spent(run)
    for outcome, error in causes(run).items():
        cause = Truncator(" ".join(error.split())).chars(300)
        tell(f"The first {outcome}: {cause}")
    for line in (*(f"Warning: {warning}" for warning in warned), *waits(run)):
        tell(line)
    if run.reason:
        cap = " --max-cost X" if run.max_cost and (cost is None or cost >= run.max_cost) else ""
        tell(f"{run.reason}\nGo on with: evalapp run --resume {run.pk}{cap}")
    if as_json:
        print_json(summary(run))
        return
    counts = ", ".join(f"{n:,} {outcome}" for outcome, n in done.ranked) or "no score yet"
    gold = ", ".join(f"{n:,} {outcome}" for outcome, n in done.gold_outcomes.most_common())
    more = f" Gold run: {gold}." * bool(gold) + f" Cost: {money(cost)}." * (cost != 0)
    print(f"Run {run.pk} is {run.state}: {counts}.{more}")
