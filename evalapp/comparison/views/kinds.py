"""The page that counts the kinds of error, and the list of the rows behind each of its counts."""

from typing import NamedTuple

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse

from evalapp.comparison.kinds.counting import KIND, LABELLED, Group, KindCounts
from evalapp.comparison.kinds.examples import Fault, faults_of, pick_examples
from evalapp.comparison.kinds.misses import KindMisses
from evalapp.comparison.kinds.summary import cautions_about_counts, commonest_kind
from evalapp.comparison.report.listing import Cell, make_cell
from evalapp.comparison.views.figures import PAGE_SIZE
from evalapp.comparison.views.showing import Showing, with_analysis
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import load
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.models import Row
from labeling.errors import InputError

# A link leaves out empty parameters, and rows may have no RAG version, so a name has this prefix.
_VERSION = "version:"
_PARTS = {
    "missed": "missed by",
    "judged": "scored by",
    "failed": "without a usable score from",
    "unscored": "not scored by",
}


class RowsQuery(forms.Form):
    group = forms.CharField(required=False)
    of = forms.CharField(required=False, strip=False)
    pin = forms.CharField(required=False)
    part = forms.ChoiceField(choices=_PARTS, required=False)


class Count(NamedTuple):
    of: str  # the RAG version, as a link names it; empty for all versions
    answers: int
    labelled: int


class ListedRow(NamedTuple):
    row: Row
    faults: list[Fault]
    score: Cell | None


@with_analysis
def kinds_page(showing: Showing) -> HttpResponse:
    board = showing.board
    counts = KindCounts(showing.dataset, board.analysis)
    examples = pick_examples(counts, board.grid)
    columns = {_VERSION + version: rows for version, rows in counts.versions.items()}
    columns = (columns if len(columns) > 1 else {}) | {"": counts.labelled.rows}

    def counts_of(group: Group) -> list[Count]:
        among = counts.among(group)
        return [
            Count(of, len(group.rows & rows), len(among & rows)) for of, rows in columns.items()
        ]

    misses = KindMisses(counts, board)
    saw_scores(showing.request.user, misses.rows_given_away)
    return showing.render(
        "comparison/kinds.html",
        answer=commonest_kind(counts),
        counts=counts,
        kind_cautions=list(cautions_about_counts(counts, board.analysis.figures.disputes)),
        columns=[(of, of.removeprefix(_VERSION), len(rows)) for of, rows in columns.items()],
        table=[
            (group, counts_of(group), examples.get(group.key, []))
            for group in [*counts.kinds, counts.without_kind]
        ],
        misses=misses,
    )


@with_analysis
def kind_rows(showing: Showing) -> HttpResponse:
    board, request = showing.board, showing.request
    asked = cleaned_or_refuse(RowsQuery(request.GET))
    counts = KindCounts(showing.dataset, board.analysis)
    key = counts.key_today(asked["group"] or LABELLED)
    if asked["pin"]:
        title, row_ids = _rows_of_pin(KindMisses(counts, board), key, asked)
    else:
        title, row_ids = _rows_of_version(counts, key, asked["of"])
    page = Paginator(row_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    kind = key.removeprefix(KIND) if key.startswith(KIND) else None
    line = board.line(asked["pin"])
    listed = []
    for ledger in load(showing.dataset, page):
        place = int(board.grid.places([ledger.row.pk])[0])
        score = make_cell(board.grid, line.number, place) if line else None
        listed.append(ListedRow(ledger.row, list(faults_of(ledger, counts.names, kind)), score))
    saw_scores(request.user, [entry.row.pk for entry in listed if entry.score])
    return showing.render("comparison/kind_rows.html", title=title, page=page, listed=listed)


def _group_named(groups: list[Group], key: str) -> Group:
    """A kind that has lost its last answer has an empty list."""
    if group := next((group for group in groups if group.key == key), None):
        return group
    if key.startswith(KIND):
        return Group(key, key.removeprefix(KIND), frozenset())
    raise InputError("This address names no group of answers. Go back to the kinds of error.")


def _title_of(group: Group) -> str:
    return f"Answers with “{group.kind}”" if group.kind else group.title


def _rows_of_version(counts: KindCounts, key: str, of: str) -> tuple[str, list[int]]:
    group = _group_named(counts.groups, key)
    if not of:
        return _title_of(group), sorted(group.rows)
    version = of.removeprefix(_VERSION)
    where = f"in RAG version {version}" if version else "without a RAG version"
    rows = group.rows & counts.versions.get(version, frozenset())
    return f"{_title_of(group)}, {where}", sorted(rows)


def _rows_of_pin(misses: KindMisses, key: str, asked: dict[str, str]) -> tuple[str, list[int]]:
    group, part = _group_named(misses.groups, key), asked["part"] or "missed"
    cells = next((cells for other, cells in misses.table if other is group), [])
    for cell in cells:
        if cell.pin.line.pin.short == asked["pin"]:
            words = f"{_PARTS[part]} {cell.pin.line.name}, in the half that measures"
            return f"{_title_of(group)}, {words}", getattr(cell, part)
    return _title_of(group), []
