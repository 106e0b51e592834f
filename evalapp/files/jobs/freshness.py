"""Tells whether a job's result still shows the dataset as it stands."""

from importlib.metadata import version

from django.db.models import Count, Exists, Max, OuterRef, Q

from evalapp.comparison.analysis.storage.versions import data_version
from evalapp.files.models import DocumentJob
from evalapp.judging.models import Run
from evalapp.snapshots.models import Snapshot
from labeling.accounts.models import User
from labeling.annotation.models import Event, Turn
from labeling.audit.models import Entry
from labeling.datasets.models import Dataset, Row
from labeling.text.storable import digest

_CHANGES_NO_DATA = (Entry.Kind.EXPORT, Entry.Kind.ACCESS)


def is_current(job: DocumentJob) -> bool:
    return job.version == version_of(job.dataset, job.parameters["snapshot"])


def version_of(dataset: Dataset, snapshot_name: str) -> str:
    """A digest that changes whenever anything that a report or an export reads does.

    It is the version of an analysis, with the few things that only those outputs read.
    """
    release = version("evalapp")
    if snapshot_name:
        # A snapshot never changes, but it can be deleted, and another can then take its name.
        snapshots = Snapshot.objects.of(dataset).filter(name=snapshot_name.strip())
        return digest(release, "snapshot", list(snapshots.values_list("pk", flat=True)))
    # A report reads the scores of the control rows, which lie in a dataset of their own.
    datasets = [dataset, *dataset.derived.order_by("pk")]
    runs = Run.objects.filter(dataset__in=datasets).order_by("pk")
    return digest(
        release,
        [data_version(each) for each in datasets],
        list(runs.values_list("pk", "state")),
        _events(dataset),
        _state_of_the_queue(dataset),
        _last_logged_change(dataset),
    )


def _events(dataset: Dataset) -> dict[str, int | None]:
    """A skip adds an event, and leaves the row's state as it is."""
    # Few rows have an event, so the query starts from the events.
    is_of_dataset = Exists(Row.objects.filter(pk=OuterRef("row"), dataset=dataset))
    return Event.objects.filter(is_of_dataset).aggregate(count=Count("pk"), last=Max("pk"))


def _state_of_the_queue(dataset: Dataset) -> list[list[int]]:
    """An export's filters can select the assigned and the skipped rows."""
    # With the people named, an index leads straight to these turns.
    turns = Turn.objects.filter(dataset=dataset, user__in=User.objects.all())
    chosen = (turns.filter(assigned=True), turns.filter(state=Turn.State.SKIPPED))
    return [sorted(some.values_list("pk", flat=True)) for some in chosen]


def _last_logged_change(dataset: Dataset) -> int | None:
    """The audit log has each change of a setting: the dataset's own, a price or the currency."""
    entries = Entry.objects.filter(Q(dataset_id=dataset.pk) | Q(dataset_id=None))
    return entries.exclude(kind__in=_CHANGES_NO_DATA).values_list("pk", flat=True).first()
