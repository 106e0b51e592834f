"""Renders the report as one HTML file that needs no server and loads nothing."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from evalapp.comparison.report.document import Report
from evalapp.comparison.report.queue import ReviewQueue

LISTED_DISAGREEMENTS = 20  # the worst of each oracle
_STYLES = ("evalapp.css", "comparison.css")


def as_page(report: Report) -> tuple[str, list[int]]:
    """Returns the HTML, and the ids of the rows whose scores it shows."""
    sections = []
    shown_rows: list[int] = []
    for board in report.boards:
        queue = ReviewQueue(board, {})
        entries = queue.entries(queue.places[:LISTED_DISAGREEMENTS])
        sections.append((board, queue, entries))
        shown_rows += [entry.row.pk for entry in entries]
    context = {
        "dataset": report.dataset,
        "figures": report.analysis.figures,
        "scope": report.analysis.scope,
        "warnings": report.warnings,
        "sections": sections,
        "responses": report.responses,
        "styles": [Path(str(finders.find(name))).read_text("utf-8") for name in _STYLES],
        "made": timezone.now(),
    }
    return render_to_string("comparison/report.html", context), shown_rows
