"""The first sheet: the findings in words, and each pin's figures."""

from collections.abc import Iterator

from django.utils import timezone
from openpyxl import Workbook

from evalapp.comparison.board import Board, Line
from evalapp.comparison.inference.figures import Figure
from evalapp.files.selection import Selection
from evalapp.files.sheets import Bold, Link, Sheet
from evalapp.filters import spaced

Cells = tuple[object, ...]
_COLUMNS = [("about", 30), ("finding", 80), ("value", 10), ("95% from", 11), ("to", 9), ("n", 9)]


def write(book: Workbook, selection: Selection, boards: list[Board]) -> None:
    sheet, figures = Sheet(book, "Summary", _COLUMNS), boards[0].analysis.figures
    sheet.add(Bold("Dataset"), Link(selection.dataset.name, selection.url("compare")))
    sheet.add("Exported", f"{timezone.now():%Y-%m-%d %H:%M} UTC")
    sheet.add("Rows", selection.words or "All", figures.rows)
    sheet.add("Excluded", "Listed on Rows, and in no figure", figures.excluded)
    sheet.add("Open disputes", None, figures.disputes)
    for warning in figures.warnings:
        sheet.add("Warning", warning)
    for board in boards:
        for cells in _of_oracle(board):
            sheet.add(*cells)


def _of_oracle(board: Board) -> Iterator[Cells]:
    found, finding = board.found, board.finding
    yield ()
    headline = finding.headline if board.lines else "There are no scores yet."
    yield Bold(found.heading), Bold(headline)
    sentences = (finding.detail, finding.trust) if board.lines else ()
    alarms = (alarm.sentence for alarm in found.slices.alarms)
    for sentence in filter(None, (*sentences, *finding.cautions, *alarms)):
        yield None, sentence
    yield None, f"A bad answer is {found.bad_answer}."
    yield _figure(found.name.capitalize(), "Mean", found.mean)
    if found.ceiling:
        yield _figure(found.name.capitalize(), "Agreement of the labels, as alpha", found.ceiling)
    for line in board.lines:
        yield ()
        yield Bold(line.pin.name), f"Pin {line.pin.short}: {line.pin.spec}"
        for words, figure in _of_pin(line):
            yield _figure(line.pin.name, words, figure)
        for kind in line.figures.failures.kinds if line.figures.failures else ():
            yield line.pin.name, f"Rows with no usable score: {spaced(kind.outcome)}", kind.rows


def _of_pin(line: Line) -> Iterator[tuple[str, Figure]]:
    one = line.figures
    yield "Mean of the usable scores", one.mean
    if one.failures:
        yield "Mean that the framework would report", one.failures.reported_mean
    if not one.accuracy.bias.n:
        return
    for accuracy, against in ((one.accuracy, ""), (one.blind, ", against the blind labels")):
        if accuracy:
            yield f"Bias: the score less the oracle{against}", accuracy.bias
            yield f"Mean absolute error{against}", accuracy.mae
            yield f"Spearman{against}", accuracy.spearman
    for part in one.gap.parts if one.gap else ():
        yield f"Part of the gap: {part.title}", part.signed
    if one.claims:
        yield "Kappa on the labelled claims", one.claims.kappa
    at = f"at {line.threshold:g}, {line.status}"
    yield f"Share of bad answers passed {at}", line.errors.bad_passed
    yield f"Share of good answers blocked {at}", line.errors.good_blocked


def _figure(about: str, words: str, found: Figure) -> Cells:
    words += f" ({found.why})" * bool(found.why)
    value = "undefined" if found.value is None else found.value
    return about, words, value, *(found.interval or (None, None)), found.n
