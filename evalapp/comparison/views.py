from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from evalapp.comparison import charts, review
from evalapp.comparison.disagreements import Disagreement, disagreements
from evalapp.comparison.finding import finding
from evalapp.comparison.overview import Overview, PinResults, Result, overview
from evalapp.comparison.statistics import mean
from evalapp.judging.models import Run
from labeling.accounts.access import SignedInRequest
from labeling.annotation.exposure import saw_scores
from labeling.annotation.ledger import load_one
from labeling.annotation.models import RowState, Stage
from labeling.annotation.queue import set_priority
from labeling.datasets.access import as_lead, row_in
from labeling.datasets.models import Dataset, Row
from labeling.oracle.formulas import Oracle, oracle_title

PAGE = 50
APART = 0.25  # pins this far from each other disagree enough to have the row labelled first
_SCOPE = ("rag_version", "oracle")
_FILTERS = (*_SCOPE, "pin", "outcome", "returned", "spot", "rows")


@dataclass
class Selection:
    """What a comparison's URL asks for."""

    whole: Overview
    oracle: str
    pins: list[PinResults]
    query: QueryDict

    @classmethod
    def of(cls, dataset: Dataset, query: QueryDict) -> "Selection":
        whole = overview(dataset, query.get("rag_version"))
        oracles = [one.oracle for one in whole.pins] or [Oracle.FAITHFULNESS.value]
        oracle = asked if (asked := query.get("oracle", "")) in oracles else oracles[0]
        return cls(whole, oracle, [one for one in whole.pins if one.oracle == oracle], query)

    @property
    def chosen(self) -> PinResults | None:
        return next((one for one in self.pins if one.pin.short == self.query.get("pin")), None)

    @property
    def hides_unlabelled(self) -> bool:
        """Their scores stay out of sight unless asked for, so that a lead can still label blind."""
        asked = self.chosen or self.query.get("rows") == "all"
        return not asked and any(self.oracle in row.oracles for row in self.whole.rows.values())

    def rows(self) -> list[Disagreement]:
        rows = disagreements(self.pins)
        if self.chosen:
            errors = {r.row.pk: abs(r.error or 0) for r in self.chosen.results if self._wants(r)}
            rows = [one for one in rows if one.row.pk in errors]
            return sorted(rows, key=lambda one: -errors[one.row.pk])
        return [one for one in rows if one.oracle is not None] if self.hides_unlabelled else rows

    def _wants(self, result: Result) -> bool:
        asked = self.query
        if asked.get("rows") == "compared" or asked.get("spot"):
            if result.error is None or not result.row.in_sample:
                return False
            spot = "{},{}".format(*charts.spot(result.oracle or 0, result.value or 0))
            return asked.get("spot", spot) == spot
        found = {"outcome": result.outcome, "returned": result.returned}
        return all(asked.get(name, value) == value for name, value in found.items())


def _kept(query: QueryDict, names: tuple[str, ...] = _FILTERS) -> str:
    return urlencode({name: query[name] for name in names if query.get(name)})


def compare(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    selection = Selection.of(dataset, request.GET)
    whole, oracle, pins = selection.whole, selection.oracle, selection.pins
    page = Paginator(selection.rows(), PAGE).get_page(request.GET.get("page"))
    shown = [one.row.pk for one in page]
    saw_scores(request.user, shown)
    questions = dict(Row.objects.filter(pk__in=shown).values_list("pk", "question"))
    name = whole.name_of(oracle)
    values, scale = whole.oracle_values(oracle), charts.bar_scale(pins)
    context = {
        "dataset": dataset,
        "selection": selection,
        "title": oracle_title(oracle),
        "oracle_name": name,
        "oracles": {one.oracle: oracle_title(one.oracle) for one in whole.pins},
        "oracle_rows": len(values),
        "oracle_mean": mean(values),
        "out_of_turn": whole.out_of_turn(oracle),
        "range": whole.faithfulness_range() if oracle == Oracle.FAITHFULNESS else None,
        "finding": finding(pins, name),
        "bars": [(one, charts.bars(one, scale)) for one in pins if one.split],
        "plots": [(one, charts.dots(one)) for one in pins if one.compared],
        "page": page,
        "listed": [(one, questions[one.row.pk]) for one in page],
        "scope": _kept(request.GET, _SCOPE),
        "filters": _kept(request.GET),
        "running": dataset.runs.filter(state=Run.State.RUNNING, prompt=None).first(),
    }
    return render(request, "comparison/overview.html", context)


def nth_row(request: SignedInRequest, dataset_id: int, place: int) -> HttpResponse:
    rows = Selection.of(as_lead(request, dataset_id), request.GET).rows()
    if not 1 <= place <= len(rows):
        return redirect(f"{reverse('compare', args=[dataset_id])}?{_kept(request.GET)}")
    url = reverse("compare_row", args=[dataset_id, rows[place - 1].row.pk])
    return redirect(f"{url}?at={place}&of={len(rows)}&{_kept(request.GET)}")


def row(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    ledger = load_one(dataset, row_in(dataset, row_id).pk)
    columns = review.columns(overview(dataset, row_id=row_id).pins)
    if columns:
        saw_scores(request.user, [row_id])
    with_claims = [column for column in columns if column.has_claims]
    place, total = (request.GET.get(name, "") for name in ("at", "of"))
    context = {
        "dataset": dataset,
        "row": ledger.row,
        "state": ledger.state,
        "columns": columns,
        "with_claims": with_claims,
        "lines": review.lines(ledger, with_claims),
        "filters": _kept(request.GET),
    }
    if place.isdecimal() and total.isdecimal() and len(place + total) < 20:
        context |= {"place": int(place), "total": int(total)}
    return render(request, "comparison/row.html", context)


@require_POST
def label_disagreements_first(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    waiting = set(
        RowState.objects.of(dataset).filter(stage=Stage.WAITING).values_list("pk", flat=True)
    )
    rows = disagreements(Selection.of(dataset, request.GET).pins)
    apart = [one.row.pk for one in rows if one.row.pk in waiting and one.spread >= APART]
    set_priority(dataset, apart)
    messages.success(
        request,
        f"Rows put first in the queue: {len(apart)}, where the pins are {APART} or more apart. "
        "They count in the headline figures once the queue has reached their rank.",
    )
    return redirect(f"{reverse('compare', args=[dataset_id])}?{_kept(request.GET)}")
