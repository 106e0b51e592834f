"""The columns that are no field of the row. Each becomes an external score or a tag."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evalapp.comparison.loading.directions import TURNED_ROUND
from evalapp.files.columns import failed_scores
from evalapp.files.columns.layout import Role
from evalapp.files.columns.metric_names import certain_metric, metric_named
from evalapp.files.columns.names import plain_name
from evalapp.files.columns.nested_values import Extra, extras_in, is_list_of_tags
from evalapp.files.formats.entries import Entry, Notes, as_shown, is_blank
from evalapp.files.formats.values import as_text, is_count, number_in, score_in

_INDEX = re.compile(r"(unnamed_\d+(_\d+)?|index_level_\d+)?")
# Small numbers under such a name are no score.
_MEASURE = re.compile(
    r"(^|_)(id|index|idx|order|no|nr|number|num|n|k|count|turn|rank|page|version|seed|level|run"
    r"|row|time|latency|duration|elapsed|s|secs?|seconds|ms|cost|price|usd|tokens?|temperature"
    r"|threshold|top_p|weight|is|has|sheet|failure_reason|scoring_failed|invalid_result)(_|$)"
)
# A cosine can be a little under 0, and a sum of floats a hair over 1.
_LOWEST, _HIGHEST = -0.25, 1 + 1e-6
_ENOUGH_TO_TELL = 100  # values
_RARE = 0.05  # a score column may have this share of stray values


@dataclass
class _Seen:
    """What one column has held so far."""

    on_scale: int = 0
    off_scale: int = 0
    words: int = 0
    failures: int = 0  # values such as -1 and `timeout`
    has_fraction: bool = False
    graded: bool = False  # more than one whole number throughout, which could be any constant
    first: float | None = None
    notes: Notes = field(default_factory=Notes)  # to be given if the column proves a score

    @property
    def is_hopeless(self) -> bool:
        """Whether it is so plainly no score that its later values need no look."""
        return self.words + self.off_scale > _ENOUGH_TO_TELL + self.on_scale

    def count(self, column: str, value: Any, is_cells: bool) -> None:
        try:
            number = number_in(value, is_cells)
        except ValueError:
            is_failure = failed_scores.is_failure_word(value)
            self.failures += is_failure
            self.words += not is_failure
            return
        if str(value).startswith("[") and not metric_named(column):
            self.off_scale += 1  # under another name, [1] is as likely a list of ids
        elif failed_scores.is_failure_number(number):
            self.failures += 1
        elif number is not None and not _LOWEST <= number <= _HIGHEST:
            self.off_scale += 1
        elif number is not None:
            self.on_scale += 1
            self.has_fraction |= 0 < number < 1
            self.first = number if self.first is None else self.first
            self.graded |= number != self.first or not str(value).strip().isdigit()

    def is_score(self, column: str) -> bool:
        if self.is_hopeless:
            return False
        few = _RARE * self.on_scale if self.has_fraction else 0
        if metric_named(column):
            return self.off_scale <= few and self.words <= self.on_scale
        if self.off_scale or self.words > few or (self.failures and not self.has_fraction):
            return False
        name = plain_name(column)
        return self.first is not None and (
            "score" in name.split("_") or (self.graded and not _MEASURE.search(name))
        )


class Extras:
    """A first pass over the file learns which columns hold scores, and `settle` ends it."""

    def __init__(self) -> None:
        self._seen: dict[str, _Seen] = {}
        self.scores: set[str] | None = None
        self._turned_round: set[str] = set()  # columns such as toxicity in which 1 is the best

    def settle(self, notes: Notes) -> None:
        self.scores = {column for column, seen in self._seen.items() if seen.is_score(column)}
        self.scores |= self._turned_round
        for column, seen in self._seen.items():
            if column in self.scores:
                notes.merge(seen.notes)
            if column in self.scores and not metric_named(column):
                notes.add_for_file(
                    f"`{column}` holds only numbers from 0 to 1, so it was read as a score"
                )
            elif (
                column not in self.scores
                and metric_named(column)
                and seen.on_scale + seen.off_scale
            ):
                notes.add_for_file(
                    f"`{column}` was read as a tag, since not all of its values are from 0 to 1"
                )

    def role_of(self, column: str) -> Role:
        is_score = certain_metric(column) or column in (self.scores or ())
        return Role.SCORE if is_score else Role.TAG

    def sort(
        self, values: dict[str, Any], roles: Mapping[str, Role | None], entry: Entry, notes: Notes
    ) -> tuple[list[dict[str, Any]], dict[str, str]]:
        """One row's scores and tags."""
        scores, tags = [], {}
        extras = list(extras_in(values, roles))
        failures = failed_scores.failures_in({extra.column: extra.value for extra in extras})
        for extra in extras:
            column, value, role, _ = extra
            if role == Role.IGNORE or (role is None and _is_index(column, value)):
                continue
            is_declared = role is not None or bool(certain_metric(column))
            if not is_declared and self.scores is None:
                self._learn(extra, failures, entry)
            if (role or self.role_of(column)) == Role.SCORE:
                metric = metric_named(column) or plain_name(column) or column
                number = _score(extra, failures, entry, notes, is_declared)
                if metric in TURNED_ROUND and _passes_from_above(extra, number):
                    self._turned_round.add(column)
                if column in self._turned_round:
                    metric = TURNED_ROUND[metric]
                scores.append({"name": column, "metric": metric, "value": number})
            elif isinstance(value, list | dict) and not (role or is_list_of_tags(column, value)):
                if value:
                    notes.add(
                        f"`{column}` was left out, since it is not a plain value. "
                        "To keep it, read it as a tag",
                        entry.place,
                    )
            elif not is_blank(value):
                tags[column] = as_text(as_shown(value)).strip()
        return scores, tags

    def _learn(self, extra: Extra, failures: dict[str, str], entry: Entry) -> None:
        if (seen := self._seen.get(extra.column)) is None:
            seen = self._seen[extra.column] = _Seen()
        if seen.is_hopeless:
            return
        seen.count(extra.column, extra.value, entry.is_cells)
        if failures or extra.remarks or seen.failures or seen.off_scale or seen.words:
            _score(extra, failures, entry, seen.notes, is_declared=False)


def _score(
    extra: Extra, failures: dict[str, str], entry: Entry, notes: Notes, is_declared: bool
) -> float | None:
    """None for a NaN. A stray value is a fault where a name or an option declares the score."""
    column, value = extra.column, extra.value
    try:
        number = number_in(value, entry.is_cells)
    except ValueError:
        is_failure, is_stray, number = failed_scores.is_failure_word(value), True, None
    else:
        if number is None:
            return None
        is_failure = failed_scores.is_failure_number(number)
        is_stray = not _LOWEST <= number <= _HIGHEST
    if extra.remarks:
        failures = failures | failed_scores.failures_in(extra.remarks)
    if reporter := failed_scores.column_reporting(failures, column, number):
        cause = f"`{reporter}` reports an error"
    elif is_failure:
        cause = "it holds a sign of failure, such as -1 or `timeout`"
    elif is_stray and not is_declared:
        cause = "it holds no number from 0 to 1"
    else:
        return score_in(column, value, entry.is_cells)
    notes.add(f"`{column}` was read as NaN where {cause}", entry.place)
    return None


def _passes_from_above(extra: Extra, score: float | None) -> bool:
    """Whether DeepEval's own verdict on this score shows that its threshold is a minimum."""
    threshold, success = (
        extra.remarks.get(f"{extra.column}.{key}") for key in ("threshold", "success")
    )
    if score is None or not isinstance(threshold, int | float) or score == threshold:
        return False
    return success is (score > threshold)


def _is_index(column: str, value: Any) -> bool:
    """The row numbers that pandas writes under no name."""
    return bool(_INDEX.fullmatch(plain_name(column))) and is_count(value)
