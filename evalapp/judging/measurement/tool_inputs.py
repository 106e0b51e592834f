"""Finds what a row lacks for a metric of tool calls. The frameworks would give it a 0 or a 1."""

from typing import Any

from evalapp.judging.measurement.recording import Case
from evalapp.judging.metrics.declaration import Metric
from labeling.oracle.formulas import Oracle

TOOL_FIELDS = ("tool_calls", "expected_calls")


def lacking_for_tools(metric: Metric, options: dict[str, Any], case: Case) -> str | None:
    """Completes "The row has no". `scores/missing.py` finds these words in a stored error."""
    if "expected_calls" in metric.needs:
        return _lacking_to_compare(metric, options, case)
    if "tool_calls" not in metric.needs:
        return None
    if not case.tool_calls:
        return "tool calls"
    return None if any(call.arguments for call in case.tool_calls) else "tool arguments"


def _lacking_to_compare(metric: Metric, options: dict[str, Any], case: Case) -> str | None:
    if case.expected_calls is None:
        return "expected tools"
    if not all(call.name for call in case.tool_calls):
        return "tool names"
    if metric.name == "tool_call_f1" and not (case.tool_calls or case.expected_calls):
        return "tool calls"
    # The frameworks would take a tool's name alone to mean that it must get no arguments.
    only_named = {call.name for call in case.expected_calls if call.arguments is None}
    is_unjudgeable = any(call.arguments and call.name in only_named for call in case.tool_calls)
    if is_unjudgeable and metric.oracle_for(options) == Oracle.TOOL_CALLS:
        return "expected arguments"
    return None
