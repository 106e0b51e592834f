"""Notices that row after row fails with the same error, as when a model has been withdrawn."""

import re

from evalapp.judging.endpoints.replies import provider_fault
from evalapp.judging.models import Job
from evalapp.judging.outcomes import Outcome

STREAK = 10
_REQUEST_ID = re.compile(r"(?=[\w-]*\d)[\w-]{8,}")


def reason_after_streak(job: Job) -> str:
    """The reason to pause if this job completes a streak. The caller must have locked the run."""
    if job.outcome != Outcome.PROVIDER_ERROR or job.transcript is None:
        return ""
    run = job.run
    error = job.transcript.error
    asked = run.jobs.filter(pin=job.pin_id, gold=job.gold, state=Job.State.DONE, reused=False)
    asked = asked.exclude(outcome=Outcome.MISSING_FIELD)
    # If the judge passes its check and a row fails again after a resume, the error is that
    # row's own. Counting such rows would keep the run from ever getting past them.
    if not run.checks or provider_fault(run.checks[-1]) is None:
        if job.resumed:
            return ""
        asked = asked.filter(resumed=False)
    previous = asked.order_by("-pk").values_list("outcome", "transcript__error")[: STREAK - 1]
    alike = sum(
        outcome == Outcome.PROVIDER_ERROR and _without_ids(earlier or "") == _without_ids(error)
        for outcome, earlier in previous
    )
    if alike < STREAK - 1:
        return ""
    return f"{STREAK} rows on end failed with the same error. The provider said: {error}"


def _without_ids(error: str) -> str:
    return _REQUEST_ID.sub("", error)
