"""The whole comparison as one HTML page that needs no server and loads nothing."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from evalapp.comparison.analysis.analysing import Analysis
from evalapp.comparison.report.board import boards
from evalapp.comparison.report.queue import Queue
from evalapp.comparison.report.responses import responses
from labeling.datasets.models import Dataset

WORST = 20  # disagreements for each oracle
_STYLES = ("evalapp.css", "comparison.css")


def as_page(
    dataset: Dataset, analysis: Analysis, threshold: float | None = None
) -> tuple[str, list[int]]:
    """And the rows whose scores it shows."""
    queues = [Queue(board, {}) for board in boards(dataset, analysis, threshold)]
    sections = [(queue.board, queue, queue.entries(queue.places[:WORST])) for queue in queues]
    context = {
        "dataset": dataset,
        "figures": analysis.figures,
        "scope": analysis.scope,
        "warnings": analysis.warnings(dataset),
        "sections": sections,
        "responses": responses(dataset, analysis),
        "styles": [Path(str(finders.find(name))).read_text("utf-8") for name in _STYLES],
        "made": timezone.now(),
    }
    shown = [entry.row.pk for _, _, entries in sections for entry in entries]
    return render_to_string("comparison/report.html", context), shown
