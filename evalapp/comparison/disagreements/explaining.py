"""Goes through what the judges said on every row, to fill in a grid's causes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.matching import Json, Matched
from evalapp.comparison.disagreements.points import Explainer, causes, load_findings
from evalapp.comparison.loading.grid import Grid
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import PinResults, Result
from evalapp.comparison.models import Review
from evalapp.stats.tolerance import difference
from labeling.annotation.labels.ledger import in_batches
from labeling.oracle.steps import Step, Verdict


class Met(NamedTuple):
    """A label and a judge's verdict on the very same claim or chunk."""

    place: int  # of the row in the grid
    step: Step
    position: int  # of the claim or chunk in its row
    labelled: str
    judged: str


def explain(whole: Overview, pins: list[PinResults], grid: Grid) -> list[list[Met]]:
    """Returns, for each pin, all that met."""
    explainers = [Explainer(one.pin, one.oracle) for one in pins]
    by_row: dict[int, dict[int, Result]] = defaultdict(dict)
    for line, of_pin in enumerate(pins):
        for result in of_pin.results:
            by_row[result.row.pk][line] = result
    reviewed = set(Review.objects.filter(dataset=whole.dataset).values_list("row", "pin", "point"))
    met: list[list[Met]] = [[] for _ in pins]
    for batch in in_batches(sorted(by_row)):
        findings = load_findings(
            one for pk in batch for line, one in by_row[pk].items() if explainers[line].steps
        )
        for pk, place in zip(batch, grid.places(batch).tolist(), strict=True):
            for line, result in by_row[pk].items():
                explainer, is_compared = explainers[line], result.error is not None
                matched = (
                    explainer.matched(result, whole.labels[pk], findings) if is_compared else []
                )
                met[line] += [each for of_step in matched for each in _met(place, of_step)]
                if points := explainer.points(result, matched):
                    grid.causes[line, place] = causes(result, points).value
                    keys = ((pk, explainer.pin.pk, point.key) for point in points)
                    grid.is_open[line, place] = not reviewed.issuperset(keys)
            for lines, cause in _between_pins(by_row[pk], explainers, findings):
                grid.causes[lines, place] |= cause.value
                grid.is_open[lines, place] = True
    return met


def _met(place: int, matched: Matched) -> Iterator[Met]:
    exact = matched.gold
    if matched.step == Step.RELEVANCE:
        exact = [cell[0] if cell else None for cell in matched.cells]
    for position, ((_, verdict), said) in enumerate(zip(matched.ours, exact, strict=True)):
        if said and said.verdict and verdict and verdict != Verdict.NOT_A_CLAIM:
            yield Met(place, matched.step, position, verdict, said.verdict)


def _between_pins(
    results: dict[int, Result], explainers: list[Explainer], findings: dict[int, Json]
) -> Iterator[tuple[list[int], Cause]]:
    """On a row without an oracle, the pins have only each other to disagree with."""
    usable = [line for line, one in results.items() if one.is_usable and one.oracle is None]
    for lines in combinations(usable, 2):
        first, second = (results[line] for line in lines)
        mine, theirs = (findings.get(one.score_id, {}) for one in (first, second))
        if difference(first.on_oracles_scale or 0, second.on_oracles_scale or 0):
            yield list(lines), Cause.PINS_DIFFER
        elif explainers[lines[0]].has_other_claims(explainers[lines[1]], mine, theirs):
            yield list(lines), Cause.SAME_SCORE
