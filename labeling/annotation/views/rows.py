"""The pages on which a lead lists rows, acts on them, and reads or revises one row."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeling.accounts.access import SignedInRequest
from labeling.annotation.labels.claims import length_warning
from labeling.annotation.labels.ledger import load, load_one
from labeling.annotation.leading import actions
from labeling.annotation.leading.history import Judging, history_of
from labeling.annotation.leading.marking import MarkedRow
from labeling.annotation.leading.searching import RowFilter
from labeling.annotation.models import Label, RowState, Stage, Turn
from labeling.annotation.views.forms import ActionForm, RevisionForm, cleaned_or_refuse
from labeling.annotation.views.refusing import refusal_page
from labeling.annotation.views.row_actions import apply_action
from labeling.datasets.access import as_lead, row_in
from labeling.errors import InputError
from labeling.oracle.formulas import oracle_title
from labeling.oracle.steps import Part, Step, Verdict
from labeling.text.plurals import counted

PAGE_SIZE = 50
_PASSED_OVER = {
    "assign": "The rest are excluded or empty, or that person has submitted them.",
    "label_again": "The rest have imported ratings, which nobody here can give again.",
    "practise": "A practice row needs all its labels, and no dispute or flag.",
    "check": "A check row needs all its labels, and no dispute or flag.",
}


def row_list(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    filters = RowFilter(dataset, request.GET)
    page = _page_of(filters.states(), request.GET.get("page"))
    counts = dict(RowState.objects.of(dataset).values_list("stage").annotate(Count("pk")))
    turns = Turn.objects.filter(row__in=[state.pk for state in page]).select_related("user")
    context = {
        "dataset": dataset,
        "filters": filters,
        "page": page,
        "stages": [(stage, counts[stage]) for stage in Stage if stage in counts],
        "turns": turns.filter(Q(assigned=True) | Q(state=Turn.State.SKIPPED)).defer("draft"),
        "action": ActionForm(dataset),
    }
    return render(request, "annotation/rows.html", context)


def _page_of(states: QuerySet[RowState], number: str | None) -> Page[Any]:
    """It pages through the ids, so that the text of only this page's rows is read."""
    page: Page[Any] = Paginator(states.values_list("pk", flat=True), PAGE_SIZE).get_page(number)
    on_page = RowState.objects.filter(pk__in=list(page)).select_related("row")
    page.object_list = list(on_page.order_by("pk"))
    return page


@require_POST
def act(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """One action on the ticked rows, or on all that the filter in the URL finds."""
    dataset = as_lead(request, dataset_id)
    rows_page = f"{reverse('rows', args=[dataset.pk])}?{request.GET.urlencode()}"
    try:
        filled = cleaned_or_refuse(ActionForm(dataset, request.POST))
        states = RowFilter(dataset, request.GET).states()
        if not filled["everything"]:
            states = RowState.objects.of(dataset).filter(pk__in=filled["rows"])
        row_ids = list(states.values_list("pk", flat=True))
        if not row_ids:
            raise InputError("Tick some rows first.")
        member, text = filled["member"], filled["text"]
        done = apply_action(
            dataset, request.user, filled["action"], row_ids, member=member, text=text
        )
    except InputError as error:
        return refusal_page(request, dataset, error, fields={"text": "The text"}, back=rows_page)
    _show_result(request, filled["action"], done, len(row_ids))
    return redirect("row", dataset.pk, row_ids[0]) if filled["on_row_page"] else redirect(rows_page)


def _show_result(request: SignedInRequest, action: str, done: int, asked: int) -> None:
    message = f"{ActionForm.ACTIONS[action]}: done for {done:,} of {asked:,}."
    if action == "reference" and done:  # it may have reached more rows than were ticked
        rows = counted(done, "row")
        messages.success(request, f"Corrected the reference of {rows} with this question.")
    elif done == asked:
        messages.success(request, message)
    else:
        messages.warning(
            request, f"{message} {_PASSED_OVER.get(action, 'The rest needed no change.')}"
        )


def row_page(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    ledger = load_one(dataset, row_in(dataset, row_id).pk)
    steps = []
    evidence = []
    for step in ledger.asked_steps():
        judgings = [Judging(ledger, item) for item in ledger.items(step)]
        steps.append((ledger.catalogue.steps[step], judgings))
        for judging in judgings:
            evidence += judging.evidence
    parts = [part for part in Part if any(step_spec.part == part for step_spec, _ in steps)]
    revisable = [(part, actions.claim_lines(ledger, part)) for part in parts]
    too_long = [length_warning(ledger, part, len(lines.split("\n"))) for part, lines in revisable]
    context = {
        "dataset": dataset,
        "row": ledger.row,
        "marked": MarkedRow(ledger, evidence),
        "state": ledger.state,
        "required": ledger.required,
        "oracles": {oracle_title(name): value for name, value in ledger.state.oracles.items()},
        "steps": steps,
        "revisable": revisable,
        "warnings": [warning for warning in too_long if warning],
        "history": history_of(ledger),
    }
    return render(request, "annotation/row.html", context)


@require_POST
def revise(request: SignedInRequest, dataset_id: int, row_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    row = row_in(dataset, row_id)
    try:
        filled = cleaned_or_refuse(RevisionForm(request.POST))
        texts = [line.strip() for line in filled["claims"].split("\n") if line.strip()]
        actions.revise(dataset, request.user, row.pk, Part(filled["part"]), texts, filled["reason"])
    except InputError as error:
        fields = {"claims": "The list of claims", "reason": "The reason"}
        back = reverse("row", args=[dataset.pk, row.pk])
        return refusal_page(request, dataset, error, fields=fields, back=back)
    messages.success(request, "The claims are saved. Labels on the unchanged ones carry over.")
    return redirect("row", dataset.pk, row.pk)


def contradictions(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    """Every claim that anyone's present label calls contradicted, unless a lead said otherwise."""
    dataset = as_lead(request, dataset_id)
    states = RowState.objects.of(dataset).exclude(stage=Stage.EXCLUDED)
    labels = Label.objects.filter(row=OuterRef("pk"), step=Step.SUPPORT)
    suspects = states.filter(Exists(labels.filter(verdict=Verdict.CONTRADICTED))).order_by("pk")
    row_ids = suspects.values_list("pk", flat=True)
    page = Paginator(row_ids, PAGE_SIZE).get_page(request.GET.get("page"))
    listed = []
    for ledger in load(dataset, page):
        for item in ledger.items(Step.SUPPORT):
            tally = ledger.tally(item)
            verdicts = (tally.decision,) if tally.decision else tally.verdicts
            if Verdict.CONTRADICTED in verdicts:
                listed.append(Judging(ledger, item))
    context = {"dataset": dataset, "page": page, "listed": listed}
    return render(request, "annotation/contradictions.html", context)
