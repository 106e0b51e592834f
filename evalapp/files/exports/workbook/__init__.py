"""Writes a dataset as a workbook that can be forwarded as it is."""

from typing import IO

from openpyxl import Workbook

from evalapp.comparison.analysis.analysing import analyse
from evalapp.comparison.loading.overview import overview
from evalapp.comparison.report.board import boards
from evalapp.files.exports.selection import Options, Selection
from evalapp.files.exports.workbook import disagreements, rows, scores, summary
from labeling.datasets.models import Dataset


def write(
    dataset: Dataset, rag_version: str | None, out: IO[bytes], options: Options | None = None
) -> None:
    selection, book = Selection(dataset, rag_version, options), Workbook(write_only=True)
    whole = overview(dataset, only=set(selection.row_ids))
    every = boards(dataset, analyse(whole))
    summary.write(book, selection, every)
    rows.write(book, selection, whole)
    disagreements.write(book, selection, whole, every)
    scores.write(book, selection, whole, every)
    book.save(out)
