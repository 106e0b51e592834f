"""Decides when a provider's errors mean that the whole run should pause."""

import re

from evalapp.judging.endpoints import replies
from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.endpoints.sending import LONGEST_WAIT
from evalapp.judging.measurement.recording import Recorder
from evalapp.judging.models import Job, Judge
from evalapp.judging.outcomes import BLOCKING, MEANING, Outcome
from evalapp.work.outages import retry_on_outage
from labeling.text.storable import make_storable

STREAK = 10  # a run pauses after this many successive rows have failed alike
_REQUEST_ID = re.compile(r"(?=[\w-]*\d)[\w-]{8,}")


@retry_on_outage
def reason_to_pause(job: Job, outcome: Outcome, recorder: Recorder) -> str:
    """Empty if the run can go on after this job."""
    # If the check passed after a resume and this row is refused again, the refusal is about the
    # row, as from a firewall, and not about the key.
    if job.score and job.score.outcome == outcome == Outcome.AUTH and job.helper is None:
        return ""
    for call in recorder.calls:
        judge = job.run.judge if call.endpoint is recorder.endpoint else job.helper
        if judge and call.exchanges and (reason := blocking_reason(judge, call.exchanges[-1])):
            return str(make_storable(reason))
    return ""


def blocking_reason(judge: Judge, last: Exchange) -> str | None:
    """Why no other row should be tried after this exchange."""
    fault = replies.provider_fault(last)
    if fault is None:
        return None
    said = replies.provider_message(last)
    if fault in BLOCKING:
        return f"{judge}: {fault}. {MEANING[fault]} It said: {said}"
    if last.get("retry_after", 0) > LONGEST_WAIT:
        return f"{judge} asks for a wait of {last['retry_after']:,.0f} s. It said: {said}"
    # An embedding or System One model is not checked before a run, so a wrong address shows here.
    is_absent = fault == Outcome.PROVIDER_ERROR and last.get("status") in (None, 404, 405)
    if is_absent and judge.kind in (Judge.Kind.EMBEDDINGS, Judge.Kind.SYSTEM_ONE):
        return f"{judge} ({judge.model} at {judge.base_url}) does not answer. {said}"
    return None


def reason_after_streak(job: Job) -> str:
    """The reason to pause if row after row fails alike, as when a model has been withdrawn.

    The caller must have locked the run, so that no row goes uncounted.
    """
    if job.outcome != Outcome.PROVIDER_ERROR or job.transcript is None:
        return ""
    run = job.run
    error = job.transcript.error
    asked = run.jobs.filter(pin=job.pin_id, gold=job.gold, state=Job.State.DONE, reused=False)
    asked = asked.exclude(outcome=Outcome.MISSING_FIELD)
    # If the judge passes its check and a row fails again after a resume, the error is that
    # row's own. Counting such rows would keep the run from ever getting past them.
    if not run.checks or replies.provider_fault(run.checks[-1]) is None:
        if job.resumed:
            return ""
        asked = asked.filter(resumed=False)
    previous = asked.order_by("-pk").values_list("outcome", "transcript__error")[: STREAK - 1]
    without_ids = _REQUEST_ID.sub("", error)
    alike = sum(
        outcome == Outcome.PROVIDER_ERROR and _REQUEST_ID.sub("", earlier or "") == without_ids
        for outcome, earlier in previous
    )
    if alike < STREAK - 1:
        return ""
    return f"{STREAK} rows on end failed with the same error. The provider said: {error}"
