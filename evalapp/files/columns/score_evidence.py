"""Tells from all the values of a column, such as `my_metric`, whether it holds scores."""

import re
from dataclasses import dataclass, field
from typing import Any

from evalapp.files.columns import failed_scores
from evalapp.files.columns.metric_names import metric_named
from evalapp.files.columns.names import plain_name
from evalapp.files.formats.entries import Notes
from evalapp.files.formats.values import ROUNDING_ERROR, number_in

# Under a name such as `latency_s`, `cost` or `is_hard`, numbers from 0 to 1 are not scores.
_NAME_OF_NO_SCORE = re.compile(
    r"(^|_)(id|index|idx|order|no|nr|number|num|n|k|count|turn|rank|page|version|seed|level|run"
    r"|row|time|latency|duration|elapsed|s|secs?|seconds|ms|cost|price|usd|tokens?|temperature"
    r"|threshold|top_p|weight|is|has|sheet|failure_reason|scoring_failed|invalid_result)(_|$)"
)
_LOWEST_LIKELY_SCORE = -0.25  # The cosine of two texts can be a little under 0.
_STRAYS_TO_RULE_OUT = 100
_TOLERATED_SHARE_OF_STRAYS = 0.05


def is_likely_score(number: float) -> bool:
    return _LOWEST_LIKELY_SCORE <= number <= 1 + ROUNDING_ERROR


@dataclass
class ScoreEvidence:
    """A count of the kinds of value that one column has held so far."""

    on_scale: int = 0  # numbers such as 0.5
    off_scale: int = 0  # numbers such as 42
    words: int = 0  # values such as `billing`
    failures: int = 0  # values such as -1 and `timeout`
    has_fraction: bool = False
    first_number: float | None = None
    is_constant: bool = True  # Every number is the same whole number, as in a column of `1`.
    notes: Notes = field(default_factory=Notes)  # the warnings to give if the column holds scores

    @property
    def is_ruled_out(self) -> bool:
        """Whether the column so plainly holds no scores that its later values need no look."""
        return self.words + self.off_scale > _STRAYS_TO_RULE_OUT + self.on_scale

    def count(self, column: str, value: Any, is_cells: bool) -> None:
        try:
            number = number_in(value, is_cells)
        except ValueError:
            if failed_scores.is_failure_word(value):
                self.failures += 1
            else:
                self.words += 1
            return
        if str(value).startswith("[") and not metric_named(column):
            self.off_scale += 1  # Unless the column is named for a metric, `[1]` may list ids.
        elif number is None:
            return
        elif failed_scores.is_failure_number(number):
            self.failures += 1
        elif is_likely_score(number):
            self._count_on_scale(number, value)
        else:
            self.off_scale += 1

    def _count_on_scale(self, number: float, value: Any) -> None:
        self.on_scale += 1
        if 0 < number < 1:
            self.has_fraction = True
        if self.first_number is None:
            self.first_number = number
        if number != self.first_number or not str(value).strip().isdigit():
            self.is_constant = False

    def shows_scores(self, column: str) -> bool:
        """The less the column's name says, the cleaner its values have to be."""
        if self.is_ruled_out:
            return False
        # A column of only 0 and 1 may be a flag or a count, so it is allowed no stray values.
        tolerated = _TOLERATED_SHARE_OF_STRAYS * self.on_scale if self.has_fraction else 0
        if metric_named(column):
            return self.off_scale <= tolerated and self.words <= self.on_scale
        if not self.on_scale or self.off_scale or self.words > tolerated:
            return False
        if self.failures and not self.has_fraction:  # -1, 0 and 1 may be votes.
            return False
        name = plain_name(column)
        if "score" in name.split("_"):
            return True
        return not self.is_constant and not _NAME_OF_NO_SCORE.search(name)
