"""Makes an external score or a tag of each column that holds no field of the row.

A column is a score from the start if the user says so, or if it has a name such as `faithfulness`.
For any other column, all of its values decide. So a first pass over the file reads such a column as
a tag and gathers evidence, `settle` decides, and a second pass reads the scores that were found.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from evalapp.comparison.loading.directions import TURNED_ROUND
from evalapp.files.columns import failed_scores
from evalapp.files.columns.failed_scores import Failures
from evalapp.files.columns.layout import Role
from evalapp.files.columns.metric_names import certain_metric, metric_named
from evalapp.files.columns.names import plain_name
from evalapp.files.columns.nested_values import Extra, extras_in, is_list_of_tags
from evalapp.files.columns.score_evidence import ScoreEvidence, is_likely_score
from evalapp.files.formats.entries import Entry, Notes, as_shown, is_blank
from evalapp.files.formats.values import as_text, is_count, number_in, score_in

# pandas writes its row numbers under no name, `Unnamed: 0` or `__index_level_0__`.
_PANDAS_INDEX = re.compile(r"(unnamed_\d+(_\d+)?|index_level_\d+)?")


class Extras:
    def __init__(self) -> None:
        # The columns whose values showed that they hold scores. None until `settle` has decided.
        self.score_columns: set[str] | None = None
        self._evidence: dict[str, ScoreEvidence] = defaultdict(ScoreEvidence)
        # Columns such as `toxicity` in which 1 is the best, though the name suggests the opposite.
        self._turned_round: set[str] = set()

    def gathered(self) -> tuple[dict[str, ScoreEvidence], list[str]]:
        """The evidence so far and the columns that are turned round, as `resume` takes them."""
        return dict(self._evidence), sorted(self._turned_round)

    def resume(self, evidence: Mapping[str, ScoreEvidence], turned_round: Iterable[str]) -> None:
        """Goes on with a first pass that began on another batch of the same rows."""
        self._evidence.update(evidence)
        self._turned_round.update(turned_round)

    def settle(self, notes: Notes) -> None:
        """Ends the first pass, and tells the user where the values overruled a column's name."""
        self.score_columns = set(self._turned_round)
        for column, evidence in self._evidence.items():
            if column in self.score_columns or evidence.shows_scores(column):
                self.score_columns.add(column)
                notes.merge(evidence.notes)
                if not metric_named(column):
                    notes.add_for_file(
                        f"`{column}` holds only numbers from 0 to 1, so it was read as a score"
                    )
            elif metric_named(column) and (evidence.on_scale or evidence.off_scale):
                notes.add_for_file(
                    f"`{column}` was read as a tag, since not all of its values are from 0 to 1"
                )

    def role_of(self, column: str) -> Role:
        """The role of a column for which the user chose none."""
        is_score = certain_metric(column) or column in (self.score_columns or ())
        return Role.SCORE if is_score else Role.TAG

    def read(
        self, values: dict[str, Any], roles: Mapping[str, Role | None], entry: Entry, notes: Notes
    ) -> tuple[list[dict[str, Any]], dict[str, str]]:
        """Sorts one row's extra values into its external scores and its tags."""
        if not values:
            return [], {}
        scores, tags = [], {}
        extras = list(extras_in(values, roles))
        failures = failed_scores.failures_in({extra.column: extra.value for extra in extras})
        for extra in extras:
            column, value, role = extra.column, extra.value, extra.role
            if role == Role.IGNORE or (role is None and _is_pandas_index(column, value)):
                continue
            is_declared = role is not None or bool(certain_metric(column))
            if not is_declared and self.score_columns is None:
                self._gather_evidence(extra, failures, entry)
            if (role or self.role_of(column)) == Role.SCORE:
                number = _read_score(extra, failures, entry, notes, is_declared)
                metric = self._metric_of(extra, number)
                scores.append({"name": column, "metric": metric, "value": number})
            elif role is None and _is_too_complex_for_a_tag(column, value):
                notes.add(
                    f"`{column}` was left out, since it is not a plain value. "
                    "To keep it, read it as a tag",
                    entry.place,
                )
            elif not is_blank(value):
                tags[column] = as_text(as_shown(value)).strip()
        return scores, tags

    def _gather_evidence(self, extra: Extra, failures: Failures, entry: Entry) -> None:
        evidence = self._evidence[extra.column]
        if evidence.is_ruled_out:
            return
        evidence.count(extra.column, extra.value, entry.is_cells)
        # Only the first pass gives warnings, so it notes those that a score would have here.
        has_odd_values = evidence.failures or evidence.off_scale or evidence.words
        if failures or extra.remarks or has_odd_values:
            _read_score(extra, failures, entry, evidence.notes, is_declared=False)

    def _metric_of(self, extra: Extra, score: float | None) -> str:
        metric = metric_named(extra.column) or plain_name(extra.column) or extra.column
        if metric in TURNED_ROUND and _shows_higher_is_better(extra, score):
            self._turned_round.add(extra.column)
        return TURNED_ROUND[metric] if extra.column in self._turned_round else metric


def _read_score(
    extra: Extra, failures: Failures, entry: Entry, notes: Notes, is_declared: bool
) -> float | None:
    """The score, or None for a NaN. A score that the row reports as failed becomes a NaN too.

    A stray value, such as `good` or 42, is the row's fault if the user or the column's name
    declared the column a score. If only its other values did, the stray one becomes a NaN.
    """
    column, value = extra.column, extra.value
    try:
        number = number_in(value, entry.is_cells)
    except ValueError:
        number = None
        is_failure = failed_scores.is_failure_word(value)
    else:
        if number is None:
            return None
        is_failure = failed_scores.is_failure_number(number)
    is_stray = number is None or not is_likely_score(number)
    if extra.remarks:
        failures = failures | failed_scores.failures_in(extra.remarks)
    if reporting_column := failed_scores.column_reporting(failures, column, number):
        cause = f"`{reporting_column}` reports an error"
    elif is_failure:
        cause = "it holds a sign of failure, such as -1 or `timeout`"
    elif is_stray and not is_declared:
        cause = "it holds no number from 0 to 1"
    else:
        return score_in(column, value, entry.is_cells)
    notes.add(f"`{column}` was read as NaN where {cause}", entry.place)
    return None


def _shows_higher_is_better(extra: Extra, score: float | None) -> bool:
    """DeepEval's `{"score": 0.9, "threshold": 0.5, "success": true}` shows that high is good."""
    threshold = extra.remarks.get(f"{extra.column}.threshold")
    success = extra.remarks.get(f"{extra.column}.success")
    if score is None or not isinstance(threshold, int | float) or score == threshold:
        return False
    return success is (score > threshold)


def _is_too_complex_for_a_tag(column: str, value: Any) -> bool:
    return isinstance(value, list | dict) and bool(value) and not is_list_of_tags(column, value)


def _is_pandas_index(column: str, value: Any) -> bool:
    return bool(_PANDAS_INDEX.fullmatch(plain_name(column))) and is_count(value)
