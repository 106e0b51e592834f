"""Writes a dataset as a workbook that can be forwarded as it is."""

from typing import IO

from openpyxl import Workbook

from evalapp.comparison.analysis.analysing import analyse
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.report.document import Report
from evalapp.files.exports.selection import Selection
from evalapp.files.exports.workbook import disagreements, rows, scores, summary


def write(selection: Selection, out: IO[bytes]) -> None:  # called through `FORMATS`
    loaded = overview(selection.dataset, only=set(selection.row_ids))
    report = Report(selection.dataset, analyse(loaded))
    book = Workbook(write_only=True)
    summary.write(book, selection, report)
    rows.write(book, selection, loaded)
    disagreements.write(book, selection, loaded, report)
    scores.write(book, selection, loaded, report)
    book.save(out)
