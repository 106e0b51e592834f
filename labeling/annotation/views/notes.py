"""The page on which a lead reads and searches the notes."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from labeling.accounts.access import SignedInRequest
from labeling.annotation.leading.notes import find_notes
from labeling.annotation.views.forms import cleaned_or_refuse
from labeling.datasets.access import as_lead
from labeling.datasets.models import Row

_PAGE_SIZE = 50


class SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)


def notes_page(request: SignedInRequest, dataset_id: int) -> HttpResponse:
    dataset = as_lead(request, dataset_id)
    search = cleaned_or_refuse(SearchForm(request.GET))["q"]
    notes = find_notes(dataset, search)
    page = Paginator(notes, _PAGE_SIZE).get_page(request.GET.get("page"))
    rows = Row.objects.only("question", "rag_version").in_bulk([note.row_id for note in page])
    context = {
        "dataset": dataset,
        "search": search,
        "page": page,
        "listed": [(note, rows[note.row_id]) for note in page if note.row_id in rows],
        "row_count": len({note.row_id for note in notes}),
    }
    return render(request, "annotation/notes.html", context)
