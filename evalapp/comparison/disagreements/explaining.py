"""Reads what the judges said on the rows of an overview, and finds why each score differs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Matched, Point
from evalapp.comparison.disagreements.points import (
    ByScore,
    Explainer,
    combine_causes,
    load_findings,
)
from evalapp.comparison.loading.bulk import among, batches
from evalapp.comparison.loading.labels import RowLabels
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import Result
from evalapp.comparison.models import Review
from evalapp.judging.scores.latest import PinId, RowId
from evalapp.stats.tolerance import difference
from labeling.oracle.steps import STEPS, Verdict

# A label and a judge's verdict on the very same claim or chunk: the row, the pin, the step, the
# position of the claim or chunk in its row, the label and the verdict.
VerdictPair = tuple[RowId, PinId, str, int, str, str]
_Scored = tuple[Explainer, Result]
_Reviewed = dict[tuple[RowId, PinId], set[str]]  # the keys of the points that a lead has decided
_NOT_A_CLAIM = Verdict.NOT_A_CLAIM.value


@dataclass
class Explanation:
    # The values of `Cause`, for the scores that have one.
    causes: dict[PinId, dict[RowId, int]] = field(default_factory=lambda: defaultdict(dict))
    # The rows on which a point still waits for the lead.
    open_rows: dict[PinId, set[RowId]] = field(default_factory=lambda: defaultdict(set))
    verdict_pairs: list[VerdictPair] = field(default_factory=list)


def explain(overview: Overview) -> Explanation:
    by_row: dict[RowId, list[_Scored]] = defaultdict(list)
    for of_pin in overview.pins:
        explainer = Explainer(of_pin.pin, of_pin.oracle, overview.catalogue)
        for result in of_pin.results:
            by_row[result.row.pk].append((explainer, result))
    explanation = Explanation()
    for batch in batches(sorted(by_row)):
        reviewed = _load_reviewed(batch)
        findings = load_findings(
            result for pk in batch for explainer, result in by_row[pk] if explainer.steps
        )
        for pk in batch:
            _explain_row(explanation, by_row[pk], overview.labels[pk], findings, reviewed)
    return explanation


def _load_reviewed(row_ids: list[RowId]) -> _Reviewed:
    reviewed: _Reviewed = defaultdict(set)
    reviews = Review.objects.filter(row__in=among(row_ids)).order_by()
    for row_id, pin_id, point in reviews.values_list("row", "pin", "point"):
        reviewed[row_id, pin_id].add(point)
    return reviewed


def _explain_row(
    explanation: Explanation,
    scores: list[_Scored],
    labels: RowLabels,
    findings: ByScore,
    reviewed: _Reviewed,
) -> None:
    without_oracle = []
    for explainer, result in scores:
        row_id, pin_id = result.row.pk, explainer.pin_id
        matched = [] if result.error is None else explainer.matched(result, labels, findings)
        for of_step in matched:
            explanation.verdict_pairs += _verdict_pairs(row_id, pin_id, of_step)
        if points := explainer.points(result, matched):
            explanation.causes[pin_id][row_id] = combine_causes(result, points).value
            if _is_any_open(points, reviewed.get((row_id, pin_id))):
                explanation.open_rows[pin_id].add(row_id)
        if result.is_usable and result.oracle is None:
            without_oracle.append((explainer, result))
    for (explainer, result), cause in _between_pins(without_oracle, findings):
        causes = explanation.causes[explainer.pin_id]
        causes[result.row.pk] = causes.get(result.row.pk, 0) | cause.value
        explanation.open_rows[explainer.pin_id].add(result.row.pk)


def _is_any_open(points: list[Point], reviewed: set[str] | None) -> bool:
    # A key takes a hash, so none is made for the many rows that nobody has reviewed.
    return reviewed is None or any(point.key not in reviewed for point in points)


def _verdict_pairs(row_id: RowId, pin_id: PinId, matched: Matched) -> list[VerdictPair]:
    # A judge always sees the same chunks as people do, but the same claims only in a gold run.
    step, judged = matched.step, matched.gold
    if STEPS[step].per_chunk:
        judged = [cell[0] if cell else None for cell in matched.cells]
    return [
        (row_id, pin_id, step, position, verdict, said.verdict)
        for position, ((_, verdict), said) in enumerate(zip(matched.labels, judged, strict=True))
        if said and said.verdict and verdict and verdict != _NOT_A_CLAIM
    ]


def _between_pins(scores: list[_Scored], findings: ByScore) -> Iterator[tuple[_Scored, Cause]]:
    """Both scores of each pair that disagree with each other on a row without their oracle."""
    for pair in combinations(scores, 2):
        (explainer, first), (other, second) = pair
        if explainer.oracle != other.oracle:
            continue
        if difference(first.on_oracles_scale or 0, second.on_oracles_scale or 0):
            cause = Cause.PINS_DIFFER
        elif explainer.has_other_claims(
            findings.get(first.score_id, {}),
            other=other,
            other_findings=findings.get(second.score_id, {}),
        ):
            cause = Cause.SAME_SCORE
        else:
            continue
        for score in pair:
            yield score, cause
