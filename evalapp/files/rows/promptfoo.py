"""promptfoo's results, which say apart from each score whether its grader failed."""

from typing import Any

_PROVIDER_FAILED = 2  # a `failureReason`; 1 only means that an assertion did not hold
_METRIC_BY_ASSERTION = {
    "context-faithfulness": "faithfulness",
    "context-recall": "context_recall",
    "context-relevance": "context_relevance",
    "answer-relevance": "answer_relevancy",
}


def with_plain_scores(row: dict[str, Any]) -> dict[str, Any]:
    """Each assertion's score in `namedScores`, and an `…_error` beside each one that failed."""
    if "gradingResult" not in row:
        return row
    row = dict(row)
    grading = _object(row.pop("gradingResult"))
    scores = dict(_object(row.get("namedScores")))
    errors = {}
    components = grading.get("componentResults")
    for component in map(_object, components if isinstance(components, list) else ()):
        assertion = _object(component.get("assertion"))
        kind = str(assertion.get("type") or "")
        name = str(assertion.get("metric") or _METRIC_BY_ASSERTION.get(kind, ""))
        if name:
            scores.setdefault(name, component.get("score"))
        if _object(component.get("metadata")).get("graderError"):
            # The row's own score is a mean, of which this one is a part.
            errors["score_error"] = reason = component.get("reason") or "The grader failed."
            errors |= {f"namedScores.{name}_error": reason} if name else {}
    if row.get("failureReason") == _PROVIDER_FAILED:
        errors["score_error"] = row.get("error") or "The provider failed."
        row["response"] = {"output": ""} | _object(row.get("response"))
    return row | {"namedScores": scores} | errors


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
