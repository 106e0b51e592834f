"""The pages that show figures and lists of rows, and the download of the report."""

from typing import NamedTuple

import numpy as np
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from evalapp.comparison.analysis.sections.ranking import APART
from evalapp.comparison.analysis.sections.series import ORACLE
from evalapp.comparison.disagreements.causes import WORDS
from evalapp.comparison.report.as_html import as_page
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.listing import load_rows, or_none
from evalapp.comparison.report.queue import BEHIND_A_NUMBER, FILTERS, ReviewQueue
from evalapp.comparison.views.showing import Showing, query_parameters, with_analysis
from evalapp.judging.outcomes import Outcome
from evalapp.stats.tolerance import DECIMALS
from labeling.annotation.labelling.queue import set_priority
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.models import RowState, Stage
from labeling.audit.log import Kind, record
from labeling.datasets.models import Row

PAGE_SIZE = 50
ROWS_ON_THE_OVERVIEW = 8


class Side(NamedTuple):
    """One RAG version's answer to a question."""

    row: Row
    value: float | None
    declines: bool


@with_analysis
def overview(showing: Showing) -> HttpResponse:
    is_filtered = bool(query_parameters(showing.request, (*FILTERS, "page")))
    listed = _queue_page(showing, PAGE_SIZE if is_filtered else ROWS_ON_THE_OVERVIEW)
    return showing.render("overview", **listed, is_brief=not is_filtered)


@with_analysis
def review(showing: Showing) -> HttpResponse:
    causes = [(cause.keys[0], words) for cause, words in WORDS.items()]
    return showing.render(
        "review",
        **_queue_page(showing, PAGE_SIZE),
        causes=causes,
        outcomes=list(Outcome),
        unlisted_filters=[name for name in BEHIND_A_NUMBER if name != "outcome"],
    )


def _queue_page(showing: Showing, size: int) -> dict[str, object]:
    request = showing.request
    queue = ReviewQueue(showing.board, query_parameters(request, FILTERS))
    page = Paginator(range(len(queue.places)), size).get_page(request.GET.get("page"))
    entries = queue.entries(queue.places[list(page)])
    saw_scores(request.user, [entry.row.pk for entry in entries])
    return {"queue": queue, "page": page, "entries": entries}


@with_analysis
def slices(showing: Showing) -> HttpResponse:
    return showing.render("slices")


@with_analysis
def versions(showing: Showing) -> HttpResponse:
    board, request = showing.board, showing.request
    if board.figures.versions is None:
        return showing.render("versions")
    changes = board.figures.versions.changes
    grid = board.grid
    by_default = next((change for change in changes if change.worse), changes[0])
    chosen = next((change for change in changes if change.key == request.GET.get("by")), by_default)
    # The oracle's change comes first in the list, and each pin's follows.
    values = grid.oracle if chosen.key == ORACLE else grid.scores[changes.index(chosen) - 1]
    pairs = grid.row_sets[f"worse.{chosen.key}"].T
    page = Paginator(pairs.tolist(), PAGE_SIZE).get_page(request.GET.get("page"))
    row_ids = [pk for pair in page for pk in pair]
    sides = [
        Side(row, or_none(values[place]), not grid.answers[place]) if row else None
        for row, place in zip(load_rows(row_ids), grid.places(row_ids), strict=True)
    ]
    worse = [(old, new) for old, new in zip(sides[::2], sides[1::2], strict=True) if old and new]
    saw_scores(request.user, [side.row.pk for pair in worse for side in pair])
    return showing.render("versions", chosen=chosen, page=page, worse=worse)


@with_analysis
def report(showing: Showing) -> HttpResponse:
    board = showing.board
    text, shown = as_page(Report(board.dataset, board.analysis, board.threshold))
    saw_scores(showing.request.user, [row.pk for row in load_rows(shown) if row])
    record(Kind.EXPORT, "Exported the report.", board.dataset)
    name = f"{slugify(board.dataset.name, allow_unicode=True) or 'dataset'}.html"
    return HttpResponse(
        text, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


@require_POST
@with_analysis
def label_disagreements_first(showing: Showing) -> HttpResponse:
    dataset, grid = showing.dataset, showing.board.grid
    waiting = RowState.objects.of(dataset).filter(stage=Stage.WAITING).values_list("pk", flat=True)
    is_apart = ReviewQueue(showing.board, {}).spread.round(DECIMALS) >= APART
    apart = np.intersect1d(grid.rows[is_apart], list(waiting)).astype(int).tolist()
    set_priority(dataset, apart)
    messages.success(
        showing.request,
        f"Rows put first in the queue: {len(apart)}, where the pins are {APART} or more apart. "
        "They count in the headline figures once the queue has reached their rank.",
    )
    return redirect(showing.links.to("compare"))
