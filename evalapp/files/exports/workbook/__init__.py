"""Writes a dataset as a workbook that can be forwarded as it is."""

from typing import IO

from evalapp.comparison.analysis.analysing import analyse
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.loading.source import LabelSource
from evalapp.comparison.report.document import Report
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.workbook import disagreements, questions, remarks, rows, scores, summary
from evalapp.files.exports.xlsx import writing_workbook


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    dataset, scope = selection.dataset, selection.scope
    source = LabelSource(dataset, blind=scope.blind)
    loaded = overview(dataset, only=set(selection.row_ids), ratings=scope.ratings, source=source)
    compared = loaded.without_hidden()
    report = Report(dataset, analyse(compared, scope))
    # The sheets that list scores keep the hidden pins, and one of them needs their figures.
    with_hidden = Report(dataset, analyse(loaded, scope)) if compared.hidden_pins else report
    with writing_workbook(out) as book:
        summary.write(book, selection, report)
        rows.write(book, selection, loaded)
        questions.write(book, dataset)
        remarks.write(book, selection, report)
        disagreements.write(book, selection, compared, report)
        scores.write(book, selection, loaded, with_hidden)
