"""Running one metric on one text, and checking what the framework made of it."""

import math
import time
import traceback
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.utils.module_loading import import_string

from evalapp.judging.environment import importing
from evalapp.judging.metrics import Metric
from evalapp.judging.outcomes import CannotRun, Outcome, Returned
from evalapp.judging.replies import judge_fault, provider_fault
from evalapp.judging.trace import Findings, Trace

_VERDICTS = {"0", "1", "yes", "no", "borderline"}


@dataclass(frozen=True)
class Measurement:
    returned: Returned
    value: float | None
    outcome: Outcome
    error: str = ""
    traceback: str = ""
    seconds: float = 0


def measure(metric: Metric, options: dict[str, Any], trace: Trace) -> Measurement:
    if missing := [name for name in metric.needs if _is_blank(getattr(trace.case, name))]:
        lack = " and no ".join(missing).replace("contexts", "chunks")
        return Measurement(Returned.ERROR, None, Outcome.MISSING_FIELD, f"The row has no {lack}.")
    with importing:
        call = import_string(f"evalapp.judging.frameworks.{metric.measure}")
    started = time.monotonic()
    value, raised = None, None
    try:
        number = float(call(trace, metric, options))
    except Exception as error:
        returned, raised = Returned.ERROR, error
    else:
        returned = Returned.NUMBER if math.isfinite(number) else Returned.NAN
        value = number if math.isfinite(number) else None
    if isinstance(trace.failure, CannotRun):
        raise trace.failure
    failure = raised or trace.failure
    outcome = Outcome.UNKNOWN if raised and not trace.failure else _outcome(trace, value)
    return Measurement(
        returned,
        value,
        outcome,
        error=describe(failure) if failure else "",
        traceback="".join(traceback.format_exception(failure))
        if failure and outcome == Outcome.UNKNOWN
        else "",
        seconds=time.monotonic() - started,
    )


def describe(error: BaseException) -> str:
    # Instructor's message repeats every reply in full. Its cause says what was wrong.
    is_wrapper = type(error).__name__ == "InstructorRetryException" and error.__cause__
    return f"{type(error).__name__}: {str(error.__cause__ if is_wrapper else error)[:1000]}"


def failed_step(trace: Trace) -> Outcome:
    """Why the step that raised an exception did so."""
    last = trace.exchanges[-1] if trace.exchanges else None
    if last is None or last["step"] != trace.recorder.step or trace.endpoint is None:
        return Outcome.UNKNOWN
    return provider_fault(last) or judge_fault(last)


def _outcome(trace: Trace, value: float | None) -> Outcome:
    findings = trace.findings
    if trace.failure:
        return failed_step(trace)
    if findings.claims == []:
        return Outcome.NO_CLAIMS
    if findings.verdicts is not None and not _pair_up(findings):
        return Outcome.VERDICT_MISMATCH
    # Ragas takes any integer, and counts -1 as supported.
    if any(one.verdict not in _VERDICTS for one in findings.verdicts or ()):
        return Outcome.INVALID_JSON
    return Outcome.UNKNOWN if value is None else Outcome.SCORED


def _pair_up(findings: Findings) -> bool:
    claims, verdicts = findings.claims or [], findings.verdicts or []
    # A judge may reword a claim as it repeats it, but it may not judge one twice.
    judged = Counter(one.claim for one in verdicts)
    twice = any(judged[claim] > count for claim, count in Counter(claims).items())
    return len(claims) == len(verdicts) and not twice


def _is_blank(field: str | list[str]) -> bool:
    return not "".join(field).strip()
