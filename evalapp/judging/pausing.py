"""When a provider's answer to one request means that no other row should be tried."""

import re

from evalapp.judging.endpoints import replies
from evalapp.judging.endpoints.replies import Exchange
from evalapp.judging.endpoints.sending import LONGEST_WAIT
from evalapp.judging.models import Job, Judge
from evalapp.judging.outcomes import BLOCKING, MEANING, Outcome
from evalapp.judging.trace import Trace
from evalapp.outages import patient
from labeling.text.storable import make_storable

STREAK = 10  # rows on end with the same provider error
_REQUEST_ID = re.compile(r"(?=[\w-]*\d)[\w-]{8,}")


@patient
def reason_to_pause(job: Job, outcome: Outcome, error: str, trace: Trace) -> str:
    """Empty if the run can go on after this job."""
    # After a resume and a good check the same refusal is this row's own, as from a firewall.
    if job.score and job.score.outcome == outcome == Outcome.AUTH and job.helper is None:
        return ""
    for call in trace.calls:
        judge = job.run.judge if call.endpoint is trace.endpoint else job.helper
        if judge and call.exchanges and (reason := blockage(judge, call.exchanges[-1])):
            return str(make_storable(reason))
    error = make_storable(error)
    if outcome == Outcome.PROVIDER_ERROR and _ends_a_streak(job, error):
        return f"{STREAK} rows on end failed with the same error. The provider said: {error}"
    return ""


def blockage(judge: Judge, last: Exchange) -> str | None:
    """Why no other row should be tried after this exchange."""
    if (fault := replies.provider_fault(last)) is None:
        return None
    said = replies.provider_message(last)
    if fault in BLOCKING:
        return f"{judge}: {fault}. {MEANING[fault]} It said: {said}"
    if last.get("retry_after", 0) > LONGEST_WAIT:
        return f"{judge} asks for a wait of {last['retry_after']:,.0f} s. It said: {said}"
    # An embedding or System One model has no check, so it shows here that it is not there.
    is_absent = fault == Outcome.PROVIDER_ERROR and last.get("status") in (None, 404, 405)
    if is_absent and judge.kind in (Judge.Kind.EMBEDDINGS, Judge.Kind.SYSTEM_ONE):
        return f"{judge} ({judge.model} at {judge.base_url}) does not answer. {said}"
    return None


def _ends_a_streak(job: Job, error: str) -> bool:
    run = job.run
    asked = run.jobs.filter(pin=job.pin_id, gold=job.gold, state=Job.State.DONE, reused=False)
    asked = asked.exclude(outcome=Outcome.MISSING_FIELD)
    # If the judge passes its check and a row fails again after a resume, the error is that
    # row's own. Counting such rows would keep the run from ever getting past them.
    has_passed = not run.checks or replies.provider_fault(run.checks[-1]) is None
    if has_passed:
        if job.resumed:
            return False
        asked = asked.filter(resumed=False)
    before = asked.order_by("-pk").values_list("outcome", "transcript__error")[: STREAK - 1]
    alike = [
        outcome == Outcome.PROVIDER_ERROR and _gist(earlier or "") == _gist(error)
        for outcome, earlier in before
    ]
    return len(alike) == STREAK - 1 and all(alike)


def _gist(error: str) -> str:
    return _REQUEST_ID.sub("", error)
