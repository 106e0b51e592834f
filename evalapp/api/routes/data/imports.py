"""The routes that list a dataset's imports, and undo one."""

from dataclasses import asdict
from datetime import datetime

from ninja import Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.shapes import Body, Document, Id
from evalapp.files.imports import undoing
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.losses import describe_losses, rows_to_remove
from evalapp.files.imports.undoing import ListedImport
from evalapp.snapshots.protecting import why_import_stays
from labeling.datasets.models import Dataset, Import
from labeling.text.storable import Json

dataset_router = Router(tags=["Imports"])


class ImportSummary(Document):
    id: int
    file_name: str
    author: str | None
    """Null for a command, and for traces."""
    time: datetime
    added: int
    updated: int
    changes: Changes
    partly_undone: bool
    """Undo it again to finish that."""


class ImportList(Document):
    imports: list[ImportSummary]


class ImportDetail(ImportSummary):
    """Also says what undoing it would do."""

    rows_to_remove: int
    losses: list[str]
    """People's work that an undo would lose. It then needs `force`."""
    refusal: str | None
    """Why it cannot be undone at all."""
    caveat: str | None


class UndoChoice(Body):
    force: bool = False
    """Undo it even though people's work on its rows is lost."""


class UndoResult(Document):
    was_undone_already: bool = False
    removed: int = 0
    kept: int = 0
    """Rows that a later import also brought."""
    restored: int = 0
    partly_restored: int = 0
    caveat: str | None = None


@dataset_router.get("/imports", response=ImportList)
def list_imports(request: ApiRequest) -> Json:
    """The newest first. Each post of rows is one."""
    return {"imports": [_summary(listed) for listed in undoing.imports_of(request.dataset)]}


@dataset_router.get("/imports/{int:import_id}", response=ImportDetail)
def get_import(request: ApiRequest, import_id: Id) -> Json:
    listed = _find(request.dataset, import_id)
    if listed is None:
        raise not_found("import_id")
    return _summary(listed) | {
        "rows_to_remove": rows_to_remove(listed.of).count(),
        "losses": [] if listed.is_partly_undone else describe_losses(listed.of),
        "refusal": why_import_stays(listed.of) or None,
        "caveat": listed.caveat or None,
    }


@dataset_router.post("/imports/{int:import_id}/undo", response=UndoResult)
def undo_import(request: ApiRequest, import_id: Id, body: UndoChoice | None = None) -> UndoResult:
    """Removes the rows that it added, and restores those that it changed.

    An import that is gone gives `was_undone_already`, so a retry never undoes another one.
    """
    listed = _find(request.dataset, import_id)
    if listed is None:
        if Import.objects.filter(pk=import_id).exists():
            raise not_found("import_id")
        return UndoResult(was_undone_already=True)
    try:
        undone = undoing.undo(listed.of, force=bool(body and body.force), by=request.user.username)
    except undoing.UndoneAlready:
        return UndoResult(was_undone_already=True)
    return UndoResult(**asdict(undone), caveat=listed.caveat or None)


def _find(dataset: Dataset, import_id: int) -> ListedImport | None:
    return next(
        (listed for listed in undoing.imports_of(dataset) if listed.of.pk == import_id), None
    )


def _summary(listed: ListedImport) -> Json:
    return {
        "id": listed.of.pk,
        "file_name": listed.of.file_name,
        "author": listed.receipt.author or None,
        "time": listed.of.created,
        "added": listed.added,
        "updated": listed.updated,
        "changes": listed.changes,
        "partly_undone": listed.is_partly_undone,
    }
