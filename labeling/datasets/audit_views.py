"""The page of the audit log."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from labeling.accounts.access import SignedInRequest, require_admin
from labeling.audit.models import Entry
from labeling.datasets.access import as_lead

PAGE_SIZE = 100


def audit_log(request: SignedInRequest, dataset_id: int | None = None) -> HttpResponse:
    """Shows one dataset's entries to its leads, or all entries to an admin."""
    entries = Entry.objects.all()
    dataset = None
    if dataset_id is None:
        require_admin(request.user)
    else:
        dataset = as_lead(request, dataset_id)
        entries = entries.filter(dataset_id=dataset.pk)
    kind = request.GET.get("kind")
    if kind in Entry.Kind.values:
        entries = entries.filter(kind=kind)
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"dataset": dataset, "page": page, "kinds": Entry.Kind, "kind": kind}
    return render(request, "audit/log.html", context)
