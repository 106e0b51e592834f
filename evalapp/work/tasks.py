"""The Celery tasks beside scoring, and how to wake one.

A message has no arguments. The database says what the work is, and a task claims it there. So a
message that is repeated or stale finds nothing to do, and workers make up for one that is lost.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction

from evalapp.work.celery import send


class TaskName(StrEnum):
    """A worker runs one task of each name at a time."""

    IMPORTS = "evalapp.imports"
    EXPORTS = "evalapp.exports"
    REPORTS = "evalapp.reports"
    ANALYSES = "evalapp.analyses"
    RECALIBRATIONS = "evalapp.recalibrations"
    QUESTIONS = "evalapp.questions"
    JUDGE_TESTS = "evalapp.judge_tests"


@dataclass(frozen=True)
class TaskSpec:
    name: TaskName
    work: Callable[[], None]  # It does all that waits. Several workers may call it at once.
    is_needed: Callable[[], bool]  # whether any work waits that no living worker holds


def wake_for(name: TaskName) -> None:
    """Has a free worker run the task, as soon as the caller's transaction is committed."""
    transaction.on_commit(lambda: send(name.value))
