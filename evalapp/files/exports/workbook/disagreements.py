"""Writes the sheet Disagreements: each claim on which a pin differs, and who is right."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from evalapp.comparison.disagreements.causes import BY_KEY
from evalapp.comparison.disagreements.matching import Matched, Point
from evalapp.comparison.disagreements.points import Explainer, load_findings
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.models import Review
from evalapp.comparison.report.board import Board
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.queue import ReviewQueue
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet, Verdict
from evalapp.files.exports.workbook.rows import ID_COLUMNS, score_cell
from evalapp.files.exports.xlsx import Workbook
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row

Cells = tuple[object, ...]
_Reviews = dict[tuple[int, int], dict[str, Review]]  # by row and pin, and then by point
# A judge's verdict 0 or 1 would read like a score.
_IN_WORDS: dict[str | None, str] = {"0": "no", "1": "yes"}


def write(book: Workbook, selection: Selection, overview: Overview, report: Report) -> None:
    columns = [*ID_COLUMNS, ("question", 36), ("pin", 22), (overview.dataset.oracle_name, 12)]
    columns += [("score", 12), ("cause", 24), ("claim", 44), ("labelled", 14), ("judged", 12)]
    columns += [("the judge's reason", 40), ("who is right", 16), ("note", 30), ("decided by", 14)]
    sheet = Sheet(book, "Disagreements", columns, frozen=1)
    reviews: _Reviews = defaultdict(dict)
    for review in Review.objects.filter(dataset=overview.dataset):
        reviews[review.row_id, review.pin_id][review.point] = review
    for board in report.boards:
        _add_oracle(sheet, selection, overview, board, reviews)


def _add_oracle(
    sheet: Sheet, selection: Selection, overview: Overview, board: Board, reviews: _Reviews
) -> None:
    pins = [of_pin for of_pin in overview.pins if of_pin.oracle == board.figures.oracle]
    explainers = [Explainer(of_pin.pin, of_pin.oracle, overview.catalogue) for of_pin in pins]
    results = [{result.row.pk: result for result in of_pin.results} for of_pin in pins]
    worst_first = ReviewQueue(board, {"status": "any"}).row_ids
    # A corrected label ends its disagreement, but the decision stays on record.
    settled = {pk for pk, _ in reviews if pk in overview.rows} - set(worst_first)
    for batch in in_batches([*worst_first, *sorted(settled)]):
        questions = dict(Row.objects.filter(pk__in=batch).values_list("pk", "question"))
        findings = load_findings(by_row[pk] for by_row in results for pk in batch if pk in by_row)
        for pk, (explainer, by_row) in product(batch, zip(explainers, results, strict=True)):
            if pk not in by_row:
                continue
            result = by_row[pk]
            matched = explainer.matched(result, overview.labels[pk], findings)
            points = explainer.points(result, matched)
            for cells, review in _lines(points, matched, reviews[pk, explainer.pin.pk]):
                sheet.add(
                    Link(result.row.key, selection.url("compare_row", pk)),
                    result.row.rag_version,
                    questions[pk],
                    explainer.pin.name,
                    result.oracle,
                    score_cell(result),
                    *cells,
                    *_review_cells(selection, review),
                )


def _lines(
    points: list[Point], matched: list[Matched], reviews: dict[str, Review]
) -> Iterator[tuple[Cells, Review | None]]:
    """A line for each point that differs, and then for each reviewed one that no longer does."""
    for point in points:
        yield (point.cause.words, point.subject, *_verdicts(point, matched)), reviews.get(point.key)
    for key in sorted(reviews.keys() - {point.key for point in points}):
        review = reviews[key]
        causes = [BY_KEY[cause].words for cause in review.cause.split() if cause in BY_KEY]
        yield (f"No longer: {' · '.join(causes)}", review.subject, None, None, None), review


def _verdicts(point: Point, matched: list[Matched]) -> Cells:
    """The labelled verdict, the judge's verdicts, and the judge's reasons."""
    match = next((match for match in matched if match.step == point.step), None)
    if match is None:
        return None, None, None
    if point.place is None:  # only the judge found this claim
        labelled = None
        judged = [said for said in match.unmatched if said.claim == point.subject][:1]
    else:
        _, labelled = match.labels[point.place]
        judged = match.cells[point.place]
    verdicts = ", ".join(_IN_WORDS.get(said.verdict, said.verdict or "") for said in judged)
    reasons = "\n".join(said.reason for said in judged if said.reason)
    return labelled and Verdict(labelled), Verdict(verdicts or "not extracted"), reasons


def _review_cells(selection: Selection, review: Review | None) -> Cells:
    if review is None:
        return ("open",)
    return review.get_right_display(), review.note, selection.name_to_show(review.author)
