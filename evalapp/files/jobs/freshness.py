"""Tells whether a job's result still shows the dataset as it stands."""

from importlib.metadata import version

from django.db.models import Count, Max, Q, Sum

from evalapp.comparison.analysis.caching import data_version
from evalapp.files.models import DocumentJob
from evalapp.judging.models import Run
from evalapp.snapshots.counting import control_dataset_ids
from evalapp.snapshots.models import Snapshot
from evalapp.snapshots.tables import TABLES
from labeling.annotation.models import RowState, Turn
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset
from labeling.text.storable import digest

_CHANGES_NO_DATA = (Entry.Kind.EXPORT, Entry.Kind.ACCESS)


def is_current(job: DocumentJob) -> bool:
    return job.version == version_of(job.dataset, job.parameters["snapshot"])


def version_of(dataset: Dataset, snapshot_name: str) -> str:
    """A digest that changes whenever anything that a report or an export reads does."""
    release = version("evalapp")
    if snapshot_name:
        # A snapshot never changes, but it can be deleted, and another can then take its name.
        snapshots = Snapshot.objects.of(dataset).filter(name=snapshot_name.strip())
        return digest(release, "snapshot", list(snapshots.values_list("pk", flat=True)))
    dataset_ids = [dataset.pk, *control_dataset_ids(dataset)]
    runs = Run.objects.filter(dataset__in=dataset_ids).order_by("pk")
    return digest(
        release,
        data_version(dataset),
        _records(dataset_ids),
        list(runs.values_list("pk", "state")),
        _state_of_the_queue(dataset),
        _last_logged_change(dataset),
    )


def _records(dataset_ids: list[int]) -> list[object]:
    """A snapshot has to fix every table that a report reads, so its list of them serves here."""
    # Merely opening a row adds a turn, which changes no result.
    tables = (table for table in TABLES if table.to_dataset and table.model is not Turn)
    return [
        table.records_of(dataset_ids).aggregate(count=Count("pk"), last=Max("pk"))
        for table in tables
    ]


def _state_of_the_queue(dataset: Dataset) -> list[object]:
    """An export's filters can select by these, and changing them adds no record."""
    turns = Turn.objects.filter(dataset=dataset).aggregate(
        assigned=Sum("pk", filter=Q(assigned=True)),
        skipped=Sum("pk", filter=Q(state=Turn.State.SKIPPED)),
    )
    states = RowState.objects.filter(dataset=dataset).aggregate(
        checks=Sum("pk", filter=Q(is_check=True)), first=Sum("pk", filter=Q(priority__gt=0))
    )
    # PostgreSQL gives these sums as decimals, which JSON cannot hold.
    return [int(total or 0) for total in (turns | states).values()]


def _last_logged_change(dataset: Dataset) -> int | None:
    """The audit log has each change of a setting: the dataset's own, a price or the currency."""
    entries = Entry.objects.filter(Q(dataset_id=dataset.pk) | Q(dataset_id=None))
    return entries.exclude(kind__in=_CHANGES_NO_DATA).values_list("pk", flat=True).first()
