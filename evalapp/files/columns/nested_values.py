"""Scores and tags that sit together in one value come out as columns of their own."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from evalapp.files.columns.layout import Role
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import distinct, is_about_chunks, plain_name
from evalapp.files.formats.values import is_plain_list
from labeling.text.storable import MAX_NAME

_DEEPEVALS_RESULTS = ("metrics", "metrics_data", "metrics_metadata")
_RESULTS = {"scores", "feedback", "feedback_scores", "evaluations", "evaluation_results", "evals"}
_RESULTS |= {"results", "score_results", "named_scores", "assessments", *_DEEPEVALS_RESULTS}
_NAME_KEYS = ("name", "metric", "metric_name", "metricName", "key")
_VALUE_KEYS = ("score", "value", "result")
_MOST_KEYS = 50  # a larger object is data of another kind, and no list of slices
_DEEPEST = 3
_LONGEST_LIST, _LONGEST_ITEM = 20, 100


class Extra(NamedTuple):
    column: str
    value: Any
    role: Role | None  # None where the column's values decide
    remarks: Mapping[str, Any] = {}  # what the score's own object says beside it


def extras_in(values: Mapping[str, Any], roles: Mapping[str, Role | None]) -> Iterator[Extra]:
    for column, value in values.items():
        role = roles.get(column)
        if not isinstance(value, list | dict) or role in (Role.TAG, Role.IGNORE):
            yield Extra(column, value, role)
        elif isinstance(value, dict) and _is_result(column, value):
            yield _result(column, value, role)
        elif role == Role.SCORE:
            yield Extra(column, value, role)
        else:
            yield from _opened(column, value, None, 0)


def is_list_of_results(value: Any) -> bool:
    """Such as DeepEval's `metricsData`. A metric that failed may have an error and no score."""
    return isinstance(value, list) and bool(value) and all(map(_name_of, value))


def is_list_of_tags(column: str, value: Any) -> bool:
    if not is_plain_list(value) or is_about_chunks(column):
        return False
    return len(value) <= _LONGEST_LIST and all(len(str(item)) <= _LONGEST_ITEM for item in value)


def _opened(column: str, value: Any, role: Role | None, depth: int) -> Iterator[Extra]:
    own_name = plain_name(column.rpartition(".")[2])
    if own_name in _RESULTS and is_list_of_results(value):
        role = Role.SCORE if own_name in _DEEPEVALS_RESULTS else None
        for name, result in zip(distinct(map(_name_of, value)), value, strict=True):
            yield _result(name, result, role)
    elif _is_result(column, value):
        yield _result(column, value, None)
    elif isinstance(value, dict) and _can_open(column, value, depth):
        holds_scores = own_name in _RESULTS or any(map(metric_named, value))
        for key, inner in value.items():
            is_slice = not holds_scores and not metric_named(f"{column}.{key}")
            yield from _opened(f"{column}.{key}", inner, Role.TAG if is_slice else None, depth + 1)
    else:
        yield Extra(column, value, None if isinstance(value, list | dict) else role)


def _can_open(column: str, value: dict[str, Any], depth: int) -> bool:
    if any(len(column) + len(key) >= MAX_NAME for key in value) or depth >= _DEEPEST:
        return False
    return len(value) <= _MOST_KEYS or any(map(metric_named, value))


def _is_result(column: str, value: Any) -> bool:
    """Such as `{"score": 0.5, "reason": "…"}`."""
    if not isinstance(value, dict) or not value.keys() & {"score", "value", "error"}:
        return False
    if any(map(metric_named, value)):
        return False
    has_remark = value.keys() & {"reason", "explanation", "rationale", "error", "scoring_failed"}
    return bool(metric_named(column) or (has_remark and value.keys() & {"score", "value"}))


def _result(column: str, result: dict[str, Any], role: Role | None) -> Extra:
    value = next((result[key] for key in _VALUE_KEYS if key in result), None)
    return Extra(column, value, role, {f"{column}.{key}": said for key, said in result.items()})


def _name_of(result: Any) -> str:
    if not isinstance(result, dict):
        return ""
    return str(next(filter(None, map(result.get, _NAME_KEYS)), ""))
