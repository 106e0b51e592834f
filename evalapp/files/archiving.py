"""Archiving, reopening and deleting a dataset, together with the datasets derived from it."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from evalapp.aligning.forgetting import forgetting_candidates
from evalapp.files.imports.erasing import delete_rows
from evalapp.files.imports.locking import sole_importer
from evalapp.files.job_results import erase_results
from evalapp.files.models import Deletion, Upload
from evalapp.files.uploads import staging
from evalapp.judging.models import Job, Run, Score
from evalapp.judging.runs.jobs import halt
from evalapp.snapshots.protecting import require_no_snapshot_of_source
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import Label
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.pacing import one_of_many_transactions
from labeling.text.plurals import counted


@transaction.atomic
def archive(dataset: Dataset) -> None:
    datasets = _with_derived(dataset)
    # The runs come first, since all code locks a run before its dataset to avoid a deadlock.
    for run in Run.objects.filter(dataset__in=datasets, state=Run.State.RUNNING).order_by("pk"):
        halt(run, Run.State.STOPPED, "The dataset was archived.")
    for affected in datasets:
        if Dataset.objects.filter(pk=affected.pk, archived=None).update(archived=timezone.now()):
            record(Kind.SETTING, "Archived the dataset.", affected)
    dataset.refresh_from_db()


@transaction.atomic
def reopen(dataset: Dataset) -> None:
    if is_partly_deleted(dataset):
        raise InputError(f"{dataset} is partly deleted, and cannot be reopened. Delete it again.")
    for affected in _with_derived(dataset):
        if Dataset.objects.filter(pk=affected.pk).exclude(archived=None).update(archived=None):
            record(Kind.SETTING, "Reopened the dataset.", affected)
    dataset.refresh_from_db()


def is_partly_deleted(dataset: Dataset) -> bool:
    return Deletion.objects.filter(dataset=dataset).exists()


def describe_contents(dataset: Dataset) -> str:
    """Such as "3 rows, 1 label and 6 scores". For a partly deleted dataset, what it held before."""
    if deletion := Deletion.objects.filter(dataset=dataset).first():
        return deletion.holdings
    rows = counted(Row.objects.of(dataset).count(), "row")
    labels = counted(Label.objects.filter(row__dataset=dataset).count(), "label")
    scores = counted(Score.objects.filter(dataset=dataset).count(), "score")
    return f"{rows}, {labels} and {scores}"


def delete(dataset: Dataset, typed_name: str) -> None:
    """Archives the dataset first, so that it takes no new work if the deletion is cut short."""
    if typed_name.split() != dataset.name.split():
        raise InputError(f"To delete it, type its name exactly: {dataset}. Nothing was deleted.")
    require_no_snapshot_of_source(dataset)
    archive(dataset)
    datasets = _with_derived(dataset)
    if Job.objects.filter(run__dataset__in=datasets, lease_until__gt=timezone.now()).exists():
        raise InputError(
            f"{dataset} is archived, but a judge is still at work on its last rows. "
            "Delete it again in a minute."
        )
    try:
        for affected in reversed(datasets):
            _erase(affected)
    except BaseException as error:
        error.add_note(f"{dataset} is archived, and may be partly deleted. Delete it again.")
        raise


def _erase(dataset: Dataset) -> None:
    # The uploads go first, so that a worker which is importing one of them gives up the lock.
    _discard_uploads(dataset)
    with sole_importer(dataset):
        if not Dataset.objects.filter(pk=dataset.pk).exists():
            return  # Someone else was deleting it at the same time.
        held = describe_contents(dataset)
        Deletion.objects.get_or_create(dataset=dataset, defaults={"holdings": held})
        erase_results(dataset)
        for batch in in_batches(Row.objects.filter(dataset=dataset).values_list("pk", flat=True)):
            with one_of_many_transactions():
                delete_rows(batch)
        erase_results(dataset)  # A job may have begun meanwhile, and must store nothing more.
        with transaction.atomic(), forgetting_candidates(dataset):
            record(Kind.DELETION, f"Deleted the dataset, with {held}.", dataset)
            Dataset.objects.filter(pk=dataset.pk).delete()


def _discard_uploads(dataset: Dataset) -> None:
    """An upload that waits for its import has only the dataset's name."""
    for upload in Upload.objects.filter(Q(dataset=dataset) | Q(choices__dataset=dataset.name)):
        staging.discard(upload)


def _with_derived(dataset: Dataset) -> list[Dataset]:
    """The dataset, followed by all that derive from it, such as that of its control rows."""
    datasets = [dataset]
    for derived in dataset.derived.all():
        datasets += _with_derived(derived)
    return datasets
