"""The sheet of disagreements: each claim on which a pin differs, with the lead's decision."""

from collections import defaultdict
from collections.abc import Iterator

from openpyxl import Workbook

from evalapp.comparison.disagreements.causes import BY_KEY
from evalapp.comparison.disagreements.matching import Matched, Point
from evalapp.comparison.disagreements.points import Explainer, load_findings
from evalapp.comparison.loading.overview import Overview
from evalapp.comparison.loading.results import Result
from evalapp.comparison.models import Review
from evalapp.comparison.report.board import Board
from evalapp.comparison.report.queue import Queue
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.sheets import Link, Sheet, Verdict
from evalapp.files.exports.workbook.rows import ID, score_cell
from labeling.annotation.labels.ledger import in_batches
from labeling.datasets.models import Row

Cells = tuple[object, ...]
_IN_WORDS: dict[str | None, str] = {"0": "no", "1": "yes"}  # as a digit, it reads like a score


def write(book: Workbook, selection: Selection, whole: Overview, boards: list[Board]) -> None:
    columns = [("question", 36), ("pin", 22), (whole.dataset.oracle_name, 12), ("score", 12)]
    columns += [("cause", 24), ("claim", 44), ("labelled", 14), ("judged", 12)]
    columns += [("the judge's reason", 40), ("who is right", 16), ("note", 30), ("decided by", 14)]
    sheet = Sheet(book, "Disagreements", [*ID, *columns], frozen=1)
    reviews: dict[tuple[int, int], dict[str, Review]] = defaultdict(dict)
    for given in Review.objects.filter(dataset=whole.dataset):
        reviews[given.row_id, given.pin_id][given.point] = given
    for board in boards:
        pins = [one for one in whole.pins if one.oracle == board.found.oracle]
        explainers = [Explainer(one.pin, one.oracle) for one in pins]
        results = [{result.row.pk: result for result in one.results} for one in pins]
        worst_first = Queue(board, {"status": "any"}).row_ids
        # A corrected label ends its disagreement, but the decision stays on record.
        settled = {pk for pk, _ in reviews if pk in whole.rows} - set(worst_first)
        for batch in in_batches([*worst_first, *sorted(settled)]):
            questions = dict(Row.objects.filter(pk__in=batch).values_list("pk", "question"))
            findings = load_findings(own[pk] for own in results for pk in batch if pk in own)
            for pk, explainer, result in _each(batch, explainers, results):
                matched = explainer.matched(result, whole.labels[pk], findings)
                points = explainer.points(result, matched)
                for cells, review in _lines(points, matched, reviews[pk, explainer.pin.pk]):
                    sheet.add(
                        Link(result.row.key, selection.url("compare_row", pk)),
                        *(result.row.rag_version, questions[pk], explainer.pin.name),
                        *(result.oracle, score_cell(result), *cells),
                        *_decision(selection, review),
                    )


def _each(
    row_ids: list[int], explainers: list[Explainer], results: list[dict[int, Result]]
) -> Iterator[tuple[int, Explainer, Result]]:
    for pk in row_ids:
        for explainer, own in zip(explainers, results, strict=True):
            if pk in own:
                yield pk, explainer, own[pk]


def _lines(
    points: list[Point], matched: list[Matched], reviews: dict[str, Review]
) -> Iterator[tuple[Cells, Review | None]]:
    for point in points:
        yield (point.cause.words, point.subject, *_verdicts(point, matched)), reviews.get(point.key)
    for key in sorted(reviews.keys() - {point.key for point in points}):
        causes = [BY_KEY[one].words for one in reviews[key].cause.split() if one in BY_KEY]
        cells = f"No longer: {' · '.join(causes)}", reviews[key].subject, None, None, None
        yield cells, reviews[key]


def _verdicts(point: Point, matched: list[Matched]) -> Cells:
    if (own := next((one for one in matched if one.step == point.step), None)) is None:
        return None, None, None
    if point.place is None:
        labelled, said = None, [one for one in own.own if one.claim == point.subject][:1]
    else:
        labelled, said = own.ours[point.place][1], own.cells[point.place]
    judged = (
        ", ".join(_IN_WORDS.get(one.verdict, one.verdict or "") for one in said) or "not extracted"
    )
    reasons = "\n".join(one.reason for one in said if one.reason)
    return labelled and Verdict(labelled), Verdict(judged), reasons


def _decision(selection: Selection, review: Review | None) -> Cells:
    if review is None:
        return ("open",)
    return review.get_right_display(), review.note, selection.name(review.author)
