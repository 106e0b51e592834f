"""The tasks that a worker runs for the comparison."""

from evalapp.comparison.analysis.caching import is_any_wanted, refresh_wanted
from evalapp.comparison.trials.drift import is_any_finished, recalibrate_finished
from evalapp.work.tasks import TaskName, TaskSpec

TASKS = (
    TaskSpec(TaskName.ANALYSES, refresh_wanted, is_any_wanted),
    TaskSpec(TaskName.RECALIBRATIONS, recalibrate_finished, is_any_finished),
)
