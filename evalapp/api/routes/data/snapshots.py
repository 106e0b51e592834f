"""The routes that take, list, compare and delete a dataset's snapshots."""

from datetime import datetime

from django.http import HttpResponse
from ninja import Query, Router

from evalapp.api.access import ApiRequest
from evalapp.api.errors import not_found
from evalapp.api.shapes import Body, Document, Input, unvalidated_response
from evalapp.comparison.snapshots.changes import Aspect, add_snapshot
from evalapp.comparison.snapshots.diff import Diff, snapshot_json
from evalapp.snapshots.counting import Counts
from evalapp.snapshots.models import Snapshot
from evalapp.snapshots.taking import delete_snapshot
from labeling.text.storable import FilledName, Name

dataset_router = Router(tags=["Snapshots"])


class SnapshotDetail(Document):
    id: int
    name: str
    author: str
    time: datetime
    rows: int
    labels: int
    """With those that a later label has replaced. The same holds for scores and thresholds."""
    ratings: int
    scores: int
    control_scores: int
    traces: int
    reviews: int
    thresholds: int


class SnapshotList(Document):
    snapshots: list[SnapshotDetail]


class NewSnapshot(Body):
    name: FilledName


class ChangedSetting(Document):
    name: str
    before: str
    after: str


class ChangedOracle(Document):
    before: float | None
    after: float | None


class ChangedRow(Document):
    id: str
    rag_version: str | None
    changed: list[Aspect]
    oracles: dict[str, ChangedOracle]


class SnapshotDiff(Document):
    before: SnapshotDetail
    after: SnapshotDetail | None
    """Null for today."""
    changed: bool
    summary: str
    added: Counts
    """Negative if `before` is the later one."""
    rows_changed: dict[Aspect, int]
    scores_priced: int
    settings: list[ChangedSetting]
    rows: list[ChangedRow]
    """The rows that both sides have, and that have changed."""


class DiffQuery(Input):
    before: FilledName
    """The name of a snapshot."""
    after: Name = ""
    """The name of another. By default, the dataset as it is today."""


@dataset_router.get("/snapshots", response=SnapshotList)
def list_snapshots(request: ApiRequest) -> HttpResponse:
    """The snapshots, the oldest first, as `evalapp snapshot list --json` prints them."""
    snapshots = Snapshot.objects.of(request.dataset)
    return unvalidated_response({"snapshots": [snapshot_json(snapshot) for snapshot in snapshots]})


@dataset_router.post("/snapshots", response={201: SnapshotDetail, 200: SnapshotDetail})
def create_snapshot(request: ApiRequest, body: NewSnapshot) -> HttpResponse:
    """Fixes the rows, labels, scores and settings as they are now.

    The same name again gives 200 while nothing has changed, and is refused after that.
    """
    snapshot, is_new = add_snapshot(request.dataset, body.name, request.user.username)
    response = unvalidated_response(snapshot_json(snapshot))
    response.status_code = 201 if is_new else 200
    return response


@dataset_router.get("/snapshots/diff", response=SnapshotDiff)
def diff_snapshots(request: ApiRequest, query: Query[DiffQuery]) -> HttpResponse:
    """What has changed, as `evalapp snapshot diff --json` prints it."""
    return unvalidated_response(Diff.between(request.dataset, query.before, query.after).as_json())


@dataset_router.delete("/snapshots/{int:snapshot_id}", response={204: None})
def remove_snapshot(request: ApiRequest, snapshot_id: int) -> HttpResponse:
    """Deletes a snapshot, unless a signed decision rests on it. Rows, labels and scores stay."""
    if (snapshot := Snapshot.objects.of(request.dataset).filter(pk=snapshot_id).first()) is None:
        raise not_found("snapshot_id")
    delete_snapshot(snapshot, request.user.username)
    return HttpResponse(status=204)
