"""How many jobs may be in flight, by the limits of a run and of a judge."""

from typing import Final

from evalapp.judging.models import Job, Judge, Run
from labeling import sql

_WORKING: Final = "SELECT COUNT(*) FROM judging_job WHERE run_id = %s AND state = 'working'"
_NEXT_WITH_ROOM: Final = f"""
    id = (SELECT id FROM judging_job WHERE run_id = %s AND state = 'queued' ORDER BY id LIMIT 1)
    AND ({_WORKING}) < %s"""
_LOCK_JUDGE: Final = "UPDATE judging_judge SET next_turn = next_turn WHERE id = %s"
_WORKING_AT_JUDGE: Final = """
    SELECT COUNT(*) FROM judging_job WHERE lease_until IS NOT NULL
    AND (helper_id = %s OR %s = (SELECT judge_id FROM judging_run WHERE id = run_id))"""


def free_places(run: Run) -> int:
    ((working,),) = sql.run(_WORKING, run.pk)
    return max(0, _places(run) - int(working))


def next_job_with_room(run: Run) -> Job | None:
    """The run's first queued job, if the run has a free place for it."""
    return next(iter(sql.select(Job, _NEXT_WITH_ROOM, run.pk, run.pk, _places(run))), None)


def _places(run: Run) -> int:
    """How many of the run's jobs may be in flight."""
    allowed = 1 if run.needs_check else run.concurrency
    if run.max_cost is not None and run.spent and run.paid_jobs:
        # No more in flight than the rest of the cap is likely to pay for.
        affordable = (run.max_cost - run.spent) * run.paid_jobs / run.spent
        allowed = int(min(allowed, max(1, affordable)))
    elif run.max_cost is not None and not run.paid_jobs:
        allowed = 1  # until we know what a job costs
    return allowed


def is_full(judge: Judge | None) -> bool:
    """Whether the judge is at its limit, under which each row makes one request at a time."""
    if judge is None or judge.max_concurrency is None:
        return False
    sql.run(_LOCK_JUDGE, judge.pk)
    ((working,),) = sql.run(_WORKING_AT_JUDGE, judge.pk, judge.pk)
    return int(working) >= judge.max_concurrency
