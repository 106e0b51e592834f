"""The rows without a usable score, and what leaving them out does to the mean."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from evalapp.comparison.analysis.tables.compared import ComparedPin
from evalapp.comparison.loading.grid import OUTCOMES, RETURNED, UNSCORED, Grid
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.missing import missing_fields_by_score, outcome_in_words
from evalapp.stats.figure import Figure, rate, rate_difference


@dataclass(frozen=True)
class Kind:
    outcome: str
    returned: str
    rows: int
    missing_fields: list[str] = field(default_factory=list)  # if the outcome is `missing_field`

    @property
    def words(self) -> str:
        return outcome_in_words(self.outcome, self.missing_fields)


@dataclass(frozen=True)
class Failures:
    kinds: list[Kind]
    rate: Figure
    reported_mean: Figure  # as the framework gives it: of every number, without NaNs and errors
    mean_range: tuple[float, float]  # had the failed rows all scored 0, or all 1
    among_bad: Figure
    among_good: Figure
    excess: Figure  # the first of those two minus the second

    @property
    def where(self) -> str:
        if self.excess.value is None:
            return "Which answers they fall on takes labelled ones, both good and bad."
        return {
            1: "They fall on bad answers more than on good ones, so the mean flatters.",
            -1: "They fall on good answers more than on bad ones, so the mean is too harsh.",
            0: "They are not shown to fall on bad answers more than on good ones.",
        }[self.excess.sign]

    @property
    def commonest(self) -> list[str]:
        """The outcome that most rows have, or all that tie, whatever the framework returned."""
        rows: Counter[str] = Counter()
        for kind in self.kinds:
            rows[kind.outcome] += kind.rows
        return [outcome for outcome, count in rows.items() if count == max(rows.values())]


def measure_failures(grid: Grid, line: int, of_pin: ComparedPin) -> Failures | None:
    failed = grid.failed[line]
    if not failed.any():
        return None
    tried = grid.outcomes[line] != UNSCORED
    bad = grid.only_sample(grid.bad)
    weights = grid.weights_of(line)
    among_bad = rate(grid.questions, failed, tried & (bad == 1), "no bad answer was tried")
    among_good = rate(grid.questions, failed, tried & (bad == 0), "no good answer was tried")
    lowest, highest = 0.0, 1.0
    if weight_tried := float(weights[tried].sum()):
        lowest = float(np.nansum(grid.scores[line] * weights)) / weight_tried
        highest = lowest + float(weights[failed].sum()) / weight_tried
    return Failures(
        kinds=_count_kinds(of_pin),
        rate=rate(grid.questions, failed, tried),
        reported_mean=grid.mean(line, grid.numbers[line], "it returned no number"),
        mean_range=(lowest, highest),
        among_bad=among_bad,
        among_good=among_good,
        excess=rate_difference(among_bad, among_good),
    )


def _count_kinds(of_pin: ComparedPin) -> list[Kind]:
    unusable = of_pin.scores.where(of_pin.scores.outcome != OUTCOMES.index(Outcome.SCORED))
    outcomes = [str(OUTCOMES[number]) for number in unusable.outcome.tolist()]
    returned = [str(RETURNED[number]) for number in unusable.returned.tolist()]
    counts = Counter(zip(outcomes, returned, strict=True))
    by_score = missing_fields_by_score(zip(unusable.score_id.tolist(), outcomes, strict=True))
    missing = sorted({name for names in by_score.values() for name in names})
    return [
        Kind(outcome, returned, rows, missing if outcome == Outcome.MISSING_FIELD else [])
        for (outcome, returned), rows in counts.most_common()
    ]
