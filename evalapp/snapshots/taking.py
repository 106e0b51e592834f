"""Takes a snapshot, and deletes one."""

from dataclasses import asdict

from django.db import connection, transaction
from django.db.models import Max, ProtectedError, RestrictedError, Value

from evalapp.snapshots.counting import Counts, control_dataset_ids, count_records
from evalapp.snapshots.models import Snapshot
from evalapp.snapshots.reading import as_of
from evalapp.snapshots.tables import SCORES, TABLES, Table
from labeling.annotation.models import RowState
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import
from labeling.errors import InputError
from labeling.text.storable import MAX_NAME


class NameTaken(InputError):
    """The dataset has a snapshot of this name already."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(
            f"{snapshot.dataset} has had a snapshot {snapshot.name!r} since "
            f"{snapshot.created:%Y-%m-%d %H:%M} UTC, and a snapshot never changes. "
            "Choose another name."
        )
        self.snapshot = snapshot
        self.at("name")


@transaction.atomic
def take_snapshot(dataset: Dataset, name: str, author: str) -> Snapshot:
    """Whoever labels the dataset waits until the transaction ends. Workers go on scoring."""
    name = _checked_name(name)
    dataset_ids = [dataset.pk, *control_dataset_ids(dataset)]
    for dataset_id in dataset_ids:
        lock_dataset(dataset_id)
    dataset.refresh_from_db()
    dataset.require_open()
    if namesake := Snapshot.objects.of(dataset).filter(name=name).first():
        raise NameTaken(namesake)
    _require_nothing_half_done(dataset_ids)
    marks = {table.mark: _last_id(table, dataset_ids) for table in TABLES if table.mark}
    snapshot = Snapshot.objects.create(dataset=dataset, name=name, author=author, **marks)
    kept = {table.label: _keep(table, snapshot, dataset_ids) for table in TABLES}
    with as_of(dataset, name):
        snapshot.counts = asdict(count_records(dataset, all_scores=kept[SCORES.label]))
    snapshot.save(update_fields=["counts"])
    record(Kind.DECISION, f"Took the snapshot {name}, of {Counts.of(snapshot)}.", dataset, author)
    return snapshot


@transaction.atomic
def delete_snapshot(snapshot: Snapshot, by: str) -> None:
    """The rows, labels and scores stay. Deleting a snapshot that is gone already does nothing."""
    dataset = snapshot.dataset
    dataset.require_open()
    lock_dataset(dataset.pk)
    try:
        deleted, _ = Snapshot.objects.of(dataset).filter(pk=snapshot.pk).delete()
    except (ProtectedError, RestrictedError):
        raise InputError(
            f"A signed decision rests on the snapshot {snapshot.name!r}, so it cannot be deleted."
        ) from None
    if deleted:
        record(Kind.DELETION, f"Deleted the snapshot {snapshot}.", dataset, by)


def _checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise InputError(
            f"A snapshot's name is one line of at most {MAX_NAME} characters, such as release-3."
        ).at("name")
    return name


def _require_nothing_half_done(dataset_ids: list[int]) -> None:
    """Such work goes in many transactions, so the dataset's lock does not wait for its end."""
    if hidden := Import.objects.filter(dataset__in=dataset_ids, published=False).first():
        raise InputError(
            f"Import {hidden.pk}, of {hidden.file_name}, is being stored or undone. "
            "Take the snapshot when that is finished."
        )
    if RowState.objects.filter(dataset__in=dataset_ids, is_stale=True).exists():
        raise InputError("A change of settings is still reaching the rows. Try again in a minute.")


def _last_id(table: Table, dataset_ids: list[int]) -> int:
    last: int | None = table.records_of(dataset_ids).aggregate(last=Max("pk"))["last"]
    return last or 0


def _keep(table: Table, snapshot: Snapshot, dataset_ids: list[int]) -> int:
    """Returns how many records it has copied. One statement sees the table at one moment."""
    if not table.kept:
        return 0
    records = table.records_of(dataset_ids).filter(table.only)
    values = records.values_list(Value(snapshot.pk), "pk", *table.kept_columns)
    select, parameters = values.query.sql_with_params()
    columns = ", ".join(f'"{name}"' for name in ("snapshot_id", "record", *table.kept_columns))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table.kept._meta.db_table} ({columns}) {select}", parameters)
        return int(cursor.rowcount)
