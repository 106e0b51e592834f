"""Finds the rows in whatever the caller pushes. They keep their names, which the server maps."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from evalapp_client.connection import Json
from evalapp_client.errors import Fault, PushError
from evalapp_client.libraries import is_a, is_from
from evalapp_client.values import fields_of

# The server reads each item of this list as a score, whatever its name and its values are.
_SCORE_LIST = "metrics"
_SCORE_KEYS = ("name", "score", "error", "reason", "threshold", "success")
_DEEPEVAL_BOOKKEEPING = {
    "conversational",
    "flaky",
    "images_mapping",
    "index",
    "multimodal",
    "success",
    "voice",
}
_NAME_BY_PLACE = re.compile(r"(conversational_)?test_case_(\d+|None)")
_ROUNDING_ERROR = 1e-6


def rows_in(given: Any, chosen_columns: Collection[str], warnings: list[str]) -> Iterable[Any]:
    """The rows in the order in which `given` has them.

    `chosen_columns` are those that the caller has given a role.
    """
    if is_a(given, "pandas", "DataFrame"):
        return _rows_of_frame(given)
    if is_a(given, "ragas.dataset_schema", "EvaluationResult"):
        return _rows_of_ragas_result(given, chosen_columns, warnings)
    if is_a(given, "deepeval.evaluate.types", "EvaluationResult"):
        given = given.test_results
    elif is_a(given, "deepeval.dataset", "EvaluationDataset"):
        given = given.test_cases or given.goldens
    elif is_a(given, "ragas.dataset_schema", "EvaluationDataset"):
        given = given.samples
    is_one_thing = isinstance(given, str | bytes | Mapping) or is_a(given, "pydantic", "BaseModel")
    if is_one_thing or not isinstance(given, Iterable):
        raise TypeError(
            "push() takes a list of rows, a DataFrame, or a dataset or result of Ragas or "
            f"DeepEval, and not a {type(given).__name__}. Put a single row in a list."
        )
    return (_row_of_deepeval(row) if is_from(row, "deepeval") else row for row in given)


def _rows_of_frame(frame: Any) -> Iterator[Json]:
    """A named index, as after `set_index("id")`, is a column too."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(level=named)
    names = [str(name) for name in frame.columns]
    for name in names:
        if names.count(name) > 1:
            raise PushError([Fault("Two columns have this name. Rename or drop one.", name)])
    for values in frame.itertuples(index=False, name=None):
        yield dict(zip(names, values, strict=True))


def _rows_of_ragas_result(
    result: Any, chosen_columns: Collection[str], warnings: list[str]
) -> Iterator[Json]:
    off_scale = {
        name
        for scores in result.scores
        for name, value in scores.items()
        if not _is_on_scale(value) and name not in chosen_columns
    }
    for name in sorted(off_scale):
        warnings.append(f"`{name}` has values that are not from 0 to 1. A pin needs such scores.")
    as_columns = off_scale | set(chosen_columns)
    for sample, scores in zip(result.dataset.samples, result.scores, strict=True):
        columns = {name: value for name, value in scores.items() if name in as_columns}
        listed = [{"name": name, "score": scores[name]} for name in scores if name not in columns]
        yield fields_of(sample) | columns | ({_SCORE_LIST: listed} if listed else {})


def _is_on_scale(score: Any) -> bool:
    """A failed score is on every scale, and a cosine may be as low as -1."""
    if not isinstance(score, Real):
        return score is None
    return math.isnan(score) or math.fabs(score) <= 1 + _ROUNDING_ERROR


def _row_of_deepeval(case: Any) -> Json:
    """A test case, a golden or a test's result, without what only DeepEval has a use for."""
    fields = fields_of(case)
    row = {name: value for name, value in fields.items() if name not in _DEEPEVAL_BOOKKEEPING}
    if _NAME_BY_PLACE.fullmatch(row.get("name", "")):
        del row["name"]
    if metrics := row.pop("metrics_data", None):
        row[_SCORE_LIST] = [{key: getattr(score, key) for key in _SCORE_KEYS} for score in metrics]
    return row
