"""Running one metric on one text, and checking what the framework made of it."""

import math
import time
import traceback
from dataclasses import dataclass, replace
from typing import Any

from django.utils.module_loading import import_string

from evalapp.judging.endpoints.replies import fenced_json
from evalapp.judging.endpoints.thinking import final_text
from evalapp.judging.measurement.environment import importing
from evalapp.judging.measurement.recording import Failure, Trace
from evalapp.judging.metrics.declaration import Helper, Metric
from evalapp.judging.outcomes import BLOCKING, CannotRun, Outcome, Returned
from evalapp.work.waiting import waits_for

# Scores store this sentence and exported files carry it, so it must keep its words.
FENCED = (
    "The judge wrote good JSON in a Markdown fence, which this path cannot read. "
    "An admin can set the judge to unwrap fences."
)


@dataclass(frozen=True)
class Measurement:
    returned: Returned
    value: float | None
    outcome: Outcome
    error: str = ""
    traceback: str = ""
    seconds: float = 0


def lacking(metric: Metric, options: dict[str, Any], case: object) -> Measurement | None:
    fields = metric.fields(options)
    if missing := [name for name in fields if not "".join(getattr(case, name)).strip()]:
        lack = " and no ".join(missing).replace("contexts", "chunks")
        return Measurement(Returned.ERROR, None, Outcome.MISSING_FIELD, f"The row has no {lack}.")
    return None


def measure(metric: Metric, options: dict[str, Any], trace: Trace) -> Measurement:
    if lack := lacking(metric, options, trace.case):
        return lack
    waits_for(f"{metric.family.title} to load")
    call = from_frameworks(metric.measure)
    # What these options name has been looked up, and is in the trace.
    arguments = metric.options(**options).model_dump(exclude={"prompts", *Helper})
    trace.findings = replace(trace.gold or trace.findings)
    started, value, raised = time.monotonic(), None, None
    try:
        number = float(call(trace, metric, arguments))
    except Exception as error:
        returned, raised = Returned.ERROR, error
    else:
        returned = Returned.NUMBER if math.isfinite(number) else Returned.NAN
        value = number if math.isfinite(number) else None
    for cause in (raised, *(failure.error for failure in trace.failures)):
        if isinstance(cause, CannotRun):
            raise cause
    measured = Measurement(returned, value, Outcome.SCORED, seconds=time.monotonic() - started)
    if failure := _failure(trace, raised):
        return _failed(measured, failure, trace)
    lowest = -1 if metric.helper(options) == Helper.EMBEDDINGS else 0  # a cosine can be negative
    if fault := trace.findings.fault(len(trace.case.contexts)):
        return replace(measured, outcome=fault.outcome, error=fault.error)
    if value is not None and not lowest <= round(value, 6) <= 1:
        return replace(measured, outcome=Outcome.INVALID_JSON, error="The score is off its scale.")
    if value is None:
        error_text = f"{metric.family.title} returned NaN, and reported no error."
        return replace(measured, outcome=Outcome.UNKNOWN, error=error_text)
    return measured


def failed_on_fence(error: str) -> bool:
    """Whether a score's error says that the judge wrote good JSON in a Markdown fence."""
    return error.startswith(FENCED)


def from_frameworks(name: str) -> Any:
    """A function by its name, so that a framework is imported only where it is to run."""
    with importing:
        return import_string(f"evalapp.judging.frameworks.{name}")


def describe(error: BaseException) -> str:
    # Instructor's message repeats every reply in full. Its cause says what was wrong.
    is_wrapper = type(error).__name__ == "InstructorRetryException" and error.__cause__
    return f"{type(error).__name__}: {str(error.__cause__ if is_wrapper else error)[:1000]}"


def _failure(trace: Trace, raised: Exception | None) -> Failure | None:
    """The first, unless a later one says more: an exception without a step says the least."""
    failures = [*trace.failures, Failure(Outcome.UNKNOWN, raised)] if raised else trace.failures

    def rank(failure: Failure) -> tuple[bool, ...]:
        outcome = failure.outcome
        return outcome != Outcome.MODE_FALLBACK, outcome not in BLOCKING, outcome == Outcome.UNKNOWN

    return min(failures, key=rank, default=None)


def _failed(measured: Measurement, failure: Failure, trace: Trace) -> Measurement:
    error, stack = failure.provider_said or describe(failure.error), ""
    rejected = (final_text(exchange) for exchange in trace.exchanges if exchange.get("rejected"))
    if failure.outcome == Outcome.UNKNOWN:
        stack = "".join(traceback.format_exception(failure.error))
    elif "invalid json" in error.lower() and any(map(fenced_json, rejected)):
        error = f"{FENCED}\n{error}"  # not where the fence was read, and its JSON had another shape
    return replace(measured, outcome=failure.outcome, error=error, traceback=stack)
