"""Putting a dataset away, and deleting one for good."""

from django.db import transaction
from django.utils import timezone

from evalapp.files.locking import sole_importer
from evalapp.files.undoing import erase
from evalapp.judging.jobs import halt
from evalapp.judging.models import Job, Run, Score
from labeling.annotation.models import Label
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError


@transaction.atomic
def archive(dataset: Dataset) -> None:
    datasets = _with_derived(dataset)
    # First, since a run is locked before a dataset.
    for run in Run.objects.filter(dataset__in=datasets, state=Run.State.RUNNING).order_by("pk"):
        halt(run, Run.State.STOPPED, "The dataset was archived.")
    for one in datasets:
        if Dataset.objects.filter(pk=one.pk, archived=None).update(archived=timezone.now()):
            record(Kind.SETTING, "Archived the dataset.", one)
    dataset.refresh_from_db()


@transaction.atomic
def reopen(dataset: Dataset) -> None:
    for one in _with_derived(dataset):
        if Dataset.objects.filter(pk=one.pk).exclude(archived=None).update(archived=None):
            record(Kind.SETTING, "Reopened the dataset.", one)
    dataset.refresh_from_db()


def holdings(dataset: Dataset) -> str:
    counts = {
        "row": Row.objects.of(dataset).count(),
        "label": Label.objects.filter(row__dataset=dataset).count(),
        "score": Score.objects.filter(dataset=dataset).count(),
    }
    rows, labels, scores = (f"{n:,} {what}{'s' * (n != 1)}" for what, n in counts.items())
    return f"{rows}, {labels} and {scores}"


def delete(dataset: Dataset, typed_name: str) -> None:
    """It is archived first, so one that is cut short takes no new work and can be deleted again."""
    if typed_name.split() != dataset.name.split():
        raise InputError(f"To delete it, type its name exactly: {dataset}. Nothing was deleted.")
    archive(dataset)
    doomed = _with_derived(dataset)
    if Job.objects.filter(run__dataset__in=doomed, lease_until__gt=timezone.now()).exists():
        raise InputError(
            f"{dataset} is archived, but a judge is still at work on its last rows. "
            "Delete it again in a minute."
        )
    for one in reversed(doomed):
        with sole_importer(one):
            record(Kind.DELETION, f"Deleted the dataset, with {holdings(one)}.", one)
            for imported in one.imports.order_by("-pk"):
                erase(imported)
            Dataset.objects.filter(pk=one.pk).delete()


def _with_derived(dataset: Dataset) -> list[Dataset]:
    return [dataset, *(one for own in dataset.derived.all() for one in _with_derived(own))]
