"""The list of rows to review, and the download of the report."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from evalapp.comparison.analysis.sections.ranking import APART
from evalapp.comparison.disagreements.causes import WORDS
from evalapp.comparison.report.as_html import as_page
from evalapp.comparison.report.document import Report
from evalapp.comparison.report.listing import load_rows
from evalapp.comparison.report.pages import answers
from evalapp.comparison.report.queue import BEHIND_A_NUMBER, FILTERS, ReviewQueue
from evalapp.comparison.trials.prioritising import put_disagreements_first
from evalapp.comparison.views.showing import (
    Showing,
    query_parameters,
    with_analysis,
    with_current_analysis,
)
from evalapp.judging.outcomes import Outcome
from labeling.annotation.labels.exposure import saw_scores
from labeling.audit.log import Kind, record

PAGE_SIZE = 50


@with_analysis
def review(showing: Showing) -> HttpResponse:
    causes = [(cause.keys[0], words) for cause, words in WORDS.items()]
    return showing.render(
        "comparison/review.html",
        **_queue_page(showing),
        causes=causes,
        outcomes=list(Outcome),
        unlisted_filters=[name for name in BEHIND_A_NUMBER if name != "outcome"],
    )


def _queue_page(showing: Showing) -> dict[str, object]:
    request = showing.request
    queue = ReviewQueue(showing.board, query_parameters(request, FILTERS))
    page = Paginator(range(len(queue.places)), PAGE_SIZE).get_page(request.GET.get("page"))
    entries = queue.entries(queue.places[list(page)])
    saw_scores(request.user, [entry.row.pk for entry in entries])
    answer = answers.rows_to_review(queue) if showing.line or entries else ""
    return {"queue": queue, "page": page, "entries": entries, "answer": answer}


@with_current_analysis
def report(showing: Showing) -> HttpResponse:
    board = showing.board
    text, shown = as_page(Report(board.dataset, board.analysis, board.threshold), board.number)
    saw_scores(showing.request.user, [row.pk for row in load_rows(shown) if row])
    record(Kind.EXPORT, "Exported the report.", board.dataset)
    name = f"{slugify(board.dataset.name, allow_unicode=True) or 'dataset'}.html"
    return HttpResponse(
        text, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


@require_POST
@with_analysis
def label_disagreements_first(showing: Showing) -> HttpResponse:
    count = put_disagreements_first(showing.board)
    messages.success(
        showing.request,
        f"Rows put first in the queue: {count}, where the pins are {APART} or more apart. "
        "They count in the headline figures once the queue has reached their rank.",
    )
    return redirect(showing.links.to("compare_review"))
