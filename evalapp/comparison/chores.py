"""The tasks that a worker runs for the comparison."""

import os

from evalapp.comparison.analysis.caching import refresh_wanted
from evalapp.comparison.models import Cache, Rerun
from evalapp.comparison.trials.drift import recalibrate_finished
from evalapp.judging.models import Run
from evalapp.judging.runs.jobs import worker_name
from evalapp.judging.runs.progress import living_workers
from evalapp.work.tasks import TaskName, TaskSpec


def _an_analysis_waits() -> bool:
    pending = Cache.objects.exclude(is_wanted=False, worker="")
    other_workers = living_workers().exclude(name=worker_name(os.getpid())).values("name")
    return pending.exclude(worker__in=other_workers).exists()


def _a_rerun_waits() -> bool:
    return Rerun.objects.filter(is_recalibrated=False, run__state=Run.State.FINISHED).exists()


TASKS = (
    TaskSpec(TaskName.ANALYSES, refresh_wanted, _an_analysis_waits),
    TaskSpec(TaskName.RECALIBRATIONS, recalibrate_finished, _a_rerun_waits),
)
