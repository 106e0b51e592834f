"""Takes apart an extra column that holds several scores or tags, so that each has its own column.

`"metadata": {"topic": "billing"}` becomes the column `metadata.topic`, and
`"metrics": [{"name": "Faithfulness", "score": 0.5}]` becomes the column `Faithfulness`.
A "result" is an object about one score, such as `{"score": 0.5, "reason": "…"}`.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from evalapp.files.columns.layout import Role
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import is_about_chunks, make_distinct, plain_name
from evalapp.files.formats.values import is_plain_list
from labeling.text.storable import MAX_NAME

# The columns under which tools keep all of a row's scores.
_DEEPEVAL_SCORE_HOLDERS = {"metrics", "metrics_data", "metrics_metadata"}
_SCORE_HOLDERS = _DEEPEVAL_SCORE_HOLDERS | {
    "scores",
    "feedback",
    "feedback_scores",
    "evaluations",
    "evaluation_results",
    "evals",
    "results",
    "score_results",
    "named_scores",
    "assessments",
}
# The keys of a result.
_NAME_KEYS = ("name", "metric", "metric_name", "metricName", "key")
_VALUE_KEYS = ("score", "value", "result")
_REMARK_KEYS = {"reason", "explanation", "rationale", "error", "scoring_failed"}

# The exports for Ragas and DeepEval have people's labels under this key. They are not scores.
EXPORTED_LABELS = "evalapp_labels"

_MAX_KEYS = 50  # A larger object is data of another kind, and not a set of tags.
_MAX_DEPTH = 3
_MAX_TAGS_IN_LIST = 20
_MAX_TAG_LENGTH = 100


class Extra(NamedTuple):
    """One value that is to become a score or a tag."""

    column: str
    value: Any
    role: Role | None  # None where the column's name or values have to decide
    remarks: Mapping[str, Any] = {}  # all of a result, by paths such as `faithfulness.reason`


def extras_in(values: Mapping[str, Any], roles: Mapping[str, Role | None]) -> Iterator[Extra]:
    for column, value in values.items():
        role = roles.get(column)
        if not isinstance(value, list | dict) or role in (Role.TAG, Role.IGNORE):
            yield Extra(column, value, role)
        elif _is_result(column, value):
            yield _from_result(column, value, role)
        elif role == Role.SCORE:
            yield Extra(column, value, role)
        else:
            yield from _take_apart(column, value, role=None, depth=0)


def is_list_of_results(value: Any) -> bool:
    """Each item needs only a name, since a metric that failed may have an error and no score."""
    return isinstance(value, list) and bool(value) and all(map(_name_of_result, value))


def is_list_of_tags(column: str, value: Any) -> bool:
    """Whether a list is as short and plain as `["billing", "urgent"]`."""
    if not is_plain_list(value) or is_about_chunks(column) or len(value) > _MAX_TAGS_IN_LIST:
        return False
    return all(len(str(item)) <= _MAX_TAG_LENGTH for item in value)


def _take_apart(column: str, value: Any, role: Role | None, depth: int) -> Iterator[Extra]:
    """`role` is for the value only if it turns out to be a plain one."""
    last_key = plain_name(column.rpartition(".")[2])
    if last_key == EXPORTED_LABELS:
        return
    if last_key in _SCORE_HOLDERS and is_list_of_results(value):
        result_role = Role.SCORE if last_key in _DEEPEVAL_SCORE_HOLDERS else None
        names = make_distinct(map(_name_of_result, value))
        for name, result in zip(names, value, strict=True):
            yield _from_result(name, result, result_role)
    elif _is_result(column, value):
        yield _from_result(column, value, role=None)
    elif isinstance(value, dict) and _can_take_apart(column, value, depth):
        # In an object with no sign of scores, even a number such as `"share": 0.5` is a tag.
        holds_scores = last_key in _SCORE_HOLDERS or _has_metric_as_key(value)
        for key, inner_value in value.items():
            path = f"{column}.{key}"
            inner_role = None if holds_scores or metric_named(path) else Role.TAG
            yield from _take_apart(path, inner_value, inner_role, depth + 1)
    else:
        yield Extra(column, value, None if isinstance(value, list | dict) else role)


def _can_take_apart(column: str, value: dict[str, Any], depth: int) -> bool:
    if depth >= _MAX_DEPTH or any(len(column) + len(key) >= MAX_NAME for key in value):
        return False
    return len(value) <= _MAX_KEYS or _has_metric_as_key(value)


def _has_metric_as_key(value: dict[str, Any]) -> bool:
    return any(map(metric_named, value))


def _is_result(column: str, value: Any) -> bool:
    """Under a metric's name, a score or an error is enough. Elsewhere a score needs a remark."""
    if not isinstance(value, dict):
        return False
    has_score = "score" in value or "value" in value
    if not (has_score or "error" in value) or _has_metric_as_key(value):
        return False
    return bool(metric_named(column)) or (has_score and not _REMARK_KEYS.isdisjoint(value))


def _from_result(column: str, result: Any, role: Role | None) -> Extra:
    score = next((result[key] for key in _VALUE_KEYS if key in result), None)
    remarks = {f"{column}.{key}": remark for key, remark in result.items()}
    return Extra(column=column, value=score, role=role, remarks=remarks)


def _name_of_result(result: Any) -> str:
    if not isinstance(result, dict):
        return ""
    return next((str(result[key]) for key in _NAME_KEYS if result.get(key)), "")
