"""Reads what the judges said on every row, and notes in a grid why each score differs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Matched
from evalapp.comparison.disagreements.points import Explainer, combine_causes, load_findings
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults, Result
from evalapp.comparison.models import Review
from evalapp.stats.tolerance import difference
from labeling.annotation.labels.ledger import in_batches
from labeling.oracle.steps import STEPS, Verdict
from labeling.text.storable import Json


class VerdictPair(NamedTuple):
    """A label and a judge's verdict on the very same claim or chunk."""

    place: int  # of the row in the grid
    step: str
    position: int  # of the claim or chunk in its row
    labelled: str
    judged: str


def explain(overview: Overview, pins: list[PinResults], grid: Grid) -> list[list[VerdictPair]]:
    """Fills in the grid's `causes` and `is_open`, and returns the verdict pairs of each pin."""
    explainers = [Explainer(of_pin.pin, of_pin.oracle, overview.catalogue) for of_pin in pins]
    by_row: dict[int, dict[int, Result]] = defaultdict(dict)
    for line, of_pin in enumerate(pins):
        for result in of_pin.results:
            by_row[result.row.pk][line] = result
    reviews = Review.objects.filter(dataset=overview.dataset)
    reviewed = set(reviews.values_list("row", "pin", "point"))
    verdict_pairs: list[list[VerdictPair]] = [[] for _ in pins]
    for batch in in_batches(sorted(by_row)):
        findings = load_findings(
            result for pk in batch for line, result in by_row[pk].items() if explainers[line].steps
        )
        for pk, place in zip(batch, grid.places(batch).tolist(), strict=True):
            for line, result in by_row[pk].items():
                explainer = explainers[line]
                matched = []
                if result.error is not None:
                    matched = explainer.matched(result, overview.labels[pk], findings)
                for of_step in matched:
                    verdict_pairs[line] += _verdict_pairs(place, of_step)
                if points := explainer.points(result, matched):
                    grid.causes[line, place] = combine_causes(result, points).value
                    keys = ((pk, explainer.pin.pk, point.key) for point in points)
                    grid.is_open[line, place] = not reviewed.issuperset(keys)
            for lines, cause in _between_pins(by_row[pk], explainers, findings):
                grid.causes[lines, place] |= cause.value
                grid.is_open[lines, place] = True
    return verdict_pairs


def _verdict_pairs(place: int, matched: Matched) -> Iterator[VerdictPair]:
    # A judge always sees the same chunks as people do, but the same claims only in a gold run.
    judged = matched.gold
    if STEPS[matched.step].per_chunk:
        judged = [cell[0] if cell else None for cell in matched.cells]
    for position, ((_, verdict), said) in enumerate(zip(matched.labels, judged, strict=True)):
        if said and said.verdict and verdict and verdict != Verdict.NOT_A_CLAIM:
            yield VerdictPair(place, matched.step, position, verdict, said.verdict)


def _between_pins(
    results: dict[int, Result], explainers: list[Explainer], findings: dict[int, Json]
) -> Iterator[tuple[list[int], Cause]]:
    """Each pair of pins that disagree with each other on a row that has no oracle."""
    lines = [line for line, result in results.items() if result.is_usable and result.oracle is None]
    for first_line, second_line in combinations(lines, 2):
        first, second = results[first_line], results[second_line]
        if difference(first.on_oracles_scale or 0, second.on_oracles_scale or 0):
            yield [first_line, second_line], Cause.PINS_DIFFER
        elif explainers[first_line].has_other_claims(
            findings.get(first.score_id, {}),
            other=explainers[second_line],
            other_findings=findings.get(second.score_id, {}),
        ):
            yield [first_line, second_line], Cause.SAME_SCORE
