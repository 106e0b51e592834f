"""The routes that read the audit log."""

from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from ninja import Query, Router

from evalapp.api.access import ADMINS, ApiRequest
from evalapp.api.paging import Page, Paging, paginate
from evalapp.api.shapes import Document, inline_enum
from labeling.audit.models import Entry

router = Router(tags=["People"], auth=ADMINS)
dataset_router = Router(tags=["People"])

EntryKind = Annotated[Entry.Kind, inline_enum(Entry.Kind)]


class AuditEntry(Document):
    id: int
    time: datetime
    actor: str
    kind: EntryKind
    dataset_id: int | None
    dataset_name: str
    text: str


class AuditQuery(Paging):
    kind: EntryKind | None = None


@dataset_router.get("/audit", response=Page[AuditEntry])
def list_dataset_log(request: ApiRequest, query: Query[AuditQuery]) -> Page[AuditEntry]:
    """Who decided, exported, deleted or set what in this dataset."""
    return _page_of(Entry.objects.filter(dataset_id=request.dataset.pk), query)


@router.get("/audit", response=Page[AuditEntry])
def list_audit_log(request: ApiRequest, query: Query[AuditQuery]) -> Page[AuditEntry]:
    """The entries of all datasets, and those about people and judges."""
    return _page_of(Entry.objects.all(), query)


def _page_of(entries: QuerySet[Entry], query: AuditQuery) -> Page[AuditEntry]:
    if query.kind:
        entries = entries.filter(kind=query.kind)
    return paginate(entries, query, lambda on_page: map(AuditEntry.model_validate, on_page))
