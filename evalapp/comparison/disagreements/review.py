"""One row: each pin's score, why it differs, and the points that wait for the lead."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Matched, Point
from evalapp.comparison.disagreements.points import Explainer, causes, load_findings
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.loading.results import Result
from evalapp.comparison.loading.splitting import why_whole
from evalapp.comparison.models import Review
from evalapp.filters import adding_up
from evalapp.judging.endpoints.replies import is_answered, provider_fault, reply_text
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import MEANING, Outcome
from evalapp.stats.tolerance import difference
from labeling.datasets.models import Dataset
from labeling.oracle.steps import Step


@dataclass(frozen=True)
class Column:
    pin: Pin
    oracle: str
    result: Result
    score: Score
    matched: list[Matched]
    points: list[Point]

    @property
    def findings(self) -> dict[str, Any]:
        return dict(self.score.transcript.findings) if self.score.transcript else {}

    @property
    def exchanges(self) -> list[dict[str, Any]]:
        return list(self.score.transcript.exchanges) if self.score.transcript else []

    @property
    def meaning(self) -> str:
        return MEANING[Outcome(self.score.outcome)]

    @cached_property
    def last_reply(self) -> tuple[str, str] | None:
        """The step and the text of the reply that decided the outcome."""
        asked = [one for one in self.exchanges if is_answered(one) or provider_fault(one)]
        if self.score.outcome in (Outcome.SCORED, Outcome.VERDICT_MISMATCH):
            asked = [one for one in asked if one["step"] in ("verdicts", "statements", "score")]
        elif self.score.outcome == Outcome.NO_CLAIMS:
            asked = [
                one for one in asked if one["step"].endswith(("claims", "statements"))
            ] or asked
        else:
            asked = [one for one in asked if one.get("rejected") or provider_fault(one)] or asked
        return (asked[-1]["step"], reply_text(asked[-1])) if asked else None

    @property
    def causes(self) -> Cause:
        return causes(self.result, self.points)

    @property
    def sentence(self) -> str:
        if not self.points:
            return "It agrees with the oracle."
        if self.causes == Cause.DEFINITION:
            return "The judge agrees with the labels. The formula differs."
        return " ".join(f"{cause.words}." for cause in self.causes)

    @property
    def why_whole(self) -> str:
        return why_whole(self.pin, self.oracle)

    @property
    def parts(self) -> dict[str, float]:
        """Those that are known, rounded so that they add up."""
        error, gap = self.result.error, self.result.gap
        if error is None or gap.definition is None:
            return {}
        two = {"definition": gap.definition, "rest": difference(error, gap.definition)}
        parts = two if gap.verdict is None else vars(gap)
        return dict(zip(parts, adding_up(list(parts.values())), strict=True))


@dataclass(frozen=True)
class Difference:
    """A point, and what the lead last said of it."""

    column: Column
    point: Point
    review: Review | None

    @property
    def key(self) -> str:
        return f"{self.column.pin.short}-{self.point.key}"

    @property
    def words(self) -> str:
        point = self.point
        if point.cause != Cause.EXTRACTION or not point.step:
            return point.cause.words
        return "No labelled claim is like it" if point.place is None else "Extracted otherwise"


def columns(dataset: Dataset, row_id: int, ratings: bool | None = None) -> list[Column]:
    whole = overview(dataset, row_id=row_id, ratings=ratings)
    results = [of_pin.every_result[0] for of_pin in whole.pins]
    scores = Score.objects.select_related("transcript").in_bulk([one.score_id for one in results])
    findings, found = load_findings(results), []
    for of_pin, result in zip(whole.pins, results, strict=True):
        explainer = Explainer(of_pin.pin, of_pin.oracle)
        matched = explainer.matched(result, whole.labels[row_id], findings)
        points = explainer.points(result, matched)
        found.append(
            Column(of_pin.pin, of_pin.oracle, result, scores[result.score_id], matched, points)
        )
    return found


def differences(shown: list[Column], reviews: list[Review]) -> list[Difference]:
    """Claim by claim, as they are read, and then the scores that differ as a whole."""
    latest = {(one.pin_id, one.point): one for one in reviews}
    found = [
        Difference(column, point, latest.get((column.pin.pk, point.key)))
        for column in shown
        for point in column.points
    ]
    return sorted(found, key=lambda one: _order(one.point))


def _order(point: Point) -> tuple[bool, int, bool, int]:
    step = list(Step).index(point.step) if point.step else 0
    return point.step is None, step, point.place is None, point.place or 0
