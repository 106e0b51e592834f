"""The columns that are no field of the row. Each becomes an external score or a tag."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from evalapp.files.layout import Role
from evalapp.files.metric_names import certain_metric, metric_named
from evalapp.files.names import distinct, plain_name
from evalapp.files.values import as_text, is_count, number_in, score_in

_INDEX = re.compile(r"(unnamed_\d+(_\d+)?|index_level_\d+)?")
# Small numbers under such a name are no score.
_MEASURE = re.compile(
    r"(^|_)(id|index|idx|order|no|nr|number|num|n|k|count|turn|rank|page|version|seed|level|run"
    r"|row|time|latency|duration|elapsed|s|secs?|seconds|ms|cost|price|usd|tokens?|temperature"
    r"|threshold|top_p|weight|is|has)(_|$)"
)


@dataclass
class _Seen:
    """What one column has held so far."""

    on_scale: bool = True
    graded: bool = False  # more than one whole number throughout, which could be any constant
    first: float | None = None


class Extras:
    """A first pass over the file learns which columns hold scores, and `settle` ends it."""

    def __init__(self) -> None:
        self._seen: dict[str, _Seen] = {}
        self.scores: set[str] | None = None

    def settle(self) -> None:
        self.scores = {column for column, seen in self._seen.items() if _is_score(column, seen)}

    def role_of(self, column: str) -> Role:
        is_score = certain_metric(column) or column in (self.scores or ())
        return Role.SCORE if is_score else Role.TAG

    def doubts(self) -> Iterator[str]:
        for column, seen in self._seen.items():
            if not metric_named(column) and column in (self.scores or ()):
                yield f"`{column}` holds only numbers from 0 to 1, so it was read as a score"
            elif metric_named(column) and seen.first is not None and not seen.on_scale:
                yield f"`{column}` was read as a tag, since not all of its values are from 0 to 1"

    def sort(
        self,
        values: dict[str, Any],
        roles: dict[str, Role | None],
        is_cells: bool,
        warn: Callable[[str], None],
    ) -> tuple[list[dict[str, Any]], dict[str, str]]:
        """One row's scores and tags."""
        scores, tags = [], {}
        for column, value, role in _flat(values, roles):
            if role == Role.IGNORE or (role is None and _is_index(column, value)):
                continue
            if role is None and self.scores is None and not certain_metric(column):
                self._learn(column, value, is_cells)
            if (role or self.role_of(column)) == Role.SCORE:
                metric = metric_named(column) or plain_name(column) or column
                number = score_in(column, value, is_cells)
                scores.append({"name": column, "metric": metric, "value": number})
            elif isinstance(value, list | dict) and role is None:
                if value:
                    warn(f"`{column}` was left out, since it is not a plain value")
            elif value not in (None, ""):
                tags[column] = as_text(value)
        return scores, tags

    def _learn(self, column: str, value: Any, is_cells: bool) -> None:
        seen = self._seen.setdefault(column, _Seen())
        try:
            number = number_in(value, is_cells)
        except ValueError:
            seen.on_scale = False
            return
        # Under another name, [1] is as likely a list of ids.
        seen.on_scale &= bool(metric_named(column)) or not str(value).startswith("[")
        if number is not None:
            # A cosine can be a little under 0, and a sum of floats a hair over 1.
            seen.on_scale &= -0.25 <= number <= 1 + 1e-6
            seen.first = number if seen.first is None else seen.first
            seen.graded |= number != seen.first or not str(value).strip().isdigit()


def _is_score(column: str, seen: _Seen) -> bool:
    if not seen.on_scale or metric_named(column):
        return seen.on_scale
    name = plain_name(column)
    return seen.first is not None and (
        "score" in name.split("_") or (seen.graded and not _MEASURE.search(name))
    )


def _is_index(column: str, value: Any) -> bool:
    """The row numbers that pandas writes under no name."""
    return bool(_INDEX.fullmatch(plain_name(column))) and is_count(value)


def _flat(
    values: dict[str, Any], roles: dict[str, Role | None]
) -> Iterator[tuple[str, Any, Role | None]]:
    """Scores that sit together in one value come out as columns of their own."""
    for column, value in values.items():
        role = roles.get(column)
        if role is None and (results := _results(column, value)):
            for name, result in zip(distinct(map(_name_of, results)), results, strict=True):
                yield name, result.get("score"), Role.SCORE
        elif role is None and isinstance(value, dict) and any(map(metric_named, value)):
            inner = {f"{column}.{name}": one for name, one in value.items()}
            yield from ((name, _unwrapped(one), None) for name, one in inner.items())
        else:
            yield column, value if role == Role.TAG else _unwrapped(value), role


def _results(column: str, value: Any) -> list[dict[str, Any]]:
    """DeepEval's `metricsData`. A metric that failed has an error there, and no score."""
    is_named = plain_name(column) in ("metrics", "metrics_data", "metrics_metadata")
    if is_named and isinstance(value, list) and all(map(_name_of, value)):
        return value
    return []


def _name_of(result: Any) -> str:
    return str(result.get("name") or result.get("metric") or "") if isinstance(result, dict) else ""


def _unwrapped(value: Any) -> Any:
    """The score of `{"score": 0.5, "reason": "…"}`."""
    is_result = isinstance(value, dict) and "score" in value and "reason" in value
    return value["score"] if is_result else value
