"""Reads promptfoo's results, which tell in a separate place whether a score's grader failed."""

from typing import Any

_PROVIDER_FAILED = 2  # A `failureReason` of 1 only means that an assertion did not hold
_METRIC_BY_ASSERTION = {
    "context-faithfulness": "faithfulness",
    "context-recall": "context_recall",
    "context-relevance": "context_relevance",
    "answer-relevance": "answer_relevancy",
}


def is_result(row: dict[str, Any]) -> bool:
    return "gradingResult" in row


def with_plain_scores(row: dict[str, Any]) -> dict[str, Any]:
    """Puts each assertion's score in `namedScores`, and an `…_error` beside each that failed."""
    if not is_result(row):
        return row
    row = dict(row)
    grading = _as_dict(row.pop("gradingResult"))
    scores = dict(_as_dict(row.get("namedScores")))
    errors = {}
    components = grading.get("componentResults")
    for component in map(_as_dict, components if isinstance(components, list) else ()):
        assertion = _as_dict(component.get("assertion"))
        kind = str(assertion.get("type") or "")
        name = str(assertion.get("metric") or _METRIC_BY_ASSERTION.get(kind, ""))
        if name:
            scores.setdefault(name, component.get("score"))
        if _as_dict(component.get("metadata")).get("graderError"):
            reason = component.get("reason") or "The grader failed."
            errors["score_error"] = reason  # The row's `score` is a mean that includes this one.
            if name:
                errors[f"namedScores.{name}_error"] = reason
    if row.get("failureReason") == _PROVIDER_FAILED:
        errors["score_error"] = row.get("error") or "The provider failed."
        row["response"] = {"output": ""} | _as_dict(row.get("response"))
    return row | {"namedScores": scores} | errors


def _as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
