"""What the review shows of one row: each pin's score, why it differs, and the open points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Matched, Point
from evalapp.comparison.disagreements.points import Explainer, combine_causes, load_findings
from evalapp.comparison.loading.gaps.splitting import why_not_split
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.loading.results import Result
from evalapp.comparison.models import Review
from evalapp.filters import round_keeping_sum
from evalapp.judging.endpoints.replies import is_answered, provider_fault, reply_text
from evalapp.judging.models import Pin, Score
from evalapp.judging.outcomes import Outcome
from evalapp.judging.scores.missing import meaning_of, missing_fields_of
from evalapp.stats.tolerance import difference
from labeling.datasets.models import Dataset
from labeling.oracle.steps import STEPS

_JUDGING_STEPS = ("verdicts", "verdict", "statements", "score", "rating")
_EXTRACTING_STEPS = ("claims", "statements")  # as the ends of their names


@dataclass(frozen=True)
class Column:
    """One pin's score on the row."""

    pin: Pin
    oracle: str
    result: Result
    score: Score
    matched: list[Matched]
    points: list[Point]
    on_other_sources: bool  # People labelled the row against other sources than the judge read.

    def matched_on(self, step: str) -> Matched | None:
        return next((matched for matched in self.matched if matched.step == step), None)

    @property
    def findings(self) -> dict[str, Any]:
        return dict(self.score.transcript.findings) if self.score.transcript else {}

    @property
    def exchanges(self) -> list[dict[str, Any]]:
        return list(self.score.transcript.exchanges) if self.score.transcript else []

    @property
    def meaning(self) -> str:
        return meaning_of(self.score.outcome, missing_fields_of(self.score))

    @cached_property
    def last_reply(self) -> tuple[str, str] | None:
        """The step and the text of the reply that decided the outcome."""
        replied = [call for call in self.exchanges if is_answered(call) or provider_fault(call)]
        if self.score.outcome in (Outcome.SCORED, Outcome.VERDICT_MISMATCH):
            deciding = [call for call in replied if call["step"] in _JUDGING_STEPS]
        elif self.score.outcome == Outcome.NO_CLAIMS:
            extracting = [call for call in replied if call["step"].endswith(_EXTRACTING_STEPS)]
            deciding = extracting or replied
        else:
            failed = [call for call in replied if call.get("rejected") or provider_fault(call)]
            deciding = failed or replied
        return (deciding[-1]["step"], reply_text(deciding[-1])) if deciding else None

    @property
    def causes(self) -> Cause:
        return combine_causes(self.result, self.points)

    @property
    def sentence(self) -> str:
        if not self.points:
            return "It agrees with the oracle."
        if self.causes == Cause.DEFINITION:
            return "The judge agrees with the labels. The formula differs."
        return " ".join(f"{cause.words}." for cause in self.causes)

    @property
    def why_not_split(self) -> str:
        return why_not_split(self.pin, self.oracle)

    @property
    def parts(self) -> dict[str, float]:
        """The parts of the gap that are known, rounded so that they add up."""
        error, gap = self.result.error, self.result.gap
        if error is None or gap.definition is None:
            return {}
        parts = vars(gap)
        if gap.verdict is None:
            parts = {"definition": gap.definition, "rest": difference(error, gap.definition)}
        return dict(zip(parts, round_keeping_sum(list(parts.values())), strict=True))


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


def load_columns(dataset: Dataset, row_id: int, ratings: bool | None = None) -> list[Column]:
    of_row = overview(dataset, only=[row_id], ratings=ratings).without_hidden()
    results = [of_pin.every_result[0] for of_pin in of_row.pins]
    score_ids = [result.score_id for result in results]
    scores = Score.objects.select_related("transcript").in_bulk(score_ids)
    findings = load_findings(results)
    shown = []
    for of_pin, result in zip(of_row.pins, results, strict=True):
        explainer = Explainer(of_pin.pin, of_pin.oracle, of_row.catalogue)
        matched = explainer.matched(result, of_row.labels[row_id], findings)
        points = explainer.points(result, matched)
        score, is_apart = scores[result.score_id], row_id in of_pin.on_other_sources
        shown.append(Column(of_pin.pin, of_pin.oracle, result, score, matched, points, is_apart))
    return shown


def list_differences(shown: list[Column], reviews: list[Review]) -> list[Difference]:
    """In the order of reading: claim by claim, and then the scores that differ as a whole."""
    latest = {(review.pin_id, review.point): review for review in reviews}
    unsorted = [
        Difference(column, point, latest.get((column.pin.pk, point.key)))
        for column in shown
        for point in column.points
    ]
    return sorted(unsorted, key=_reading_order)


def _reading_order(shown: Difference) -> tuple[bool, int, bool, int]:
    point = shown.point
    step = list(STEPS).index(point.step) if point.step else 0
    return point.step is None, step, point.place is None, point.place or 0
