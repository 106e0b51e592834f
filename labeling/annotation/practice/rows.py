"""Which rows a dataset's practice has, and who is still to be given it."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q

from labeling.accounts.models import User
from labeling.annotation.labelling.queue import update_states
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import Practised, RowState, RowStateQuerySet, Stage, Turn
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset
from labeling.errors import InputError

MAX_ROWS = 10


def chosen_rows(dataset: Dataset) -> RowStateQuerySet:
    """A row that a lead chose is left out for as long as it is not settled."""
    # With the stage in the same query, SQLite would go through all the labelled rows.
    stages = RowState.objects.of(dataset).filter(is_practice=True).values_list("pk", "stage")
    settled = [row_id for row_id, stage in stages if stage == Stage.DONE]
    return RowState.objects.filter(pk__in=settled).order_by("pk")


@transaction.atomic
def choose_rows(dataset: Dataset, row_ids: Iterable[int]) -> int:
    """Rows that are not settled are passed over. Returns how many of the rows are now in use."""
    lock_dataset(dataset.pk)
    states = RowState.objects.of(dataset)
    settled = states.filter(stage=Stage.DONE).exclude(verdicts=[])
    earlier = set(states.filter(is_practice=True).values_list("pk", flat=True))
    chosen: set[int] = set()
    for batch in in_batches(row_ids):
        chosen.update(settled.filter(pk__in=batch).values_list("pk", flat=True))
        if len(earlier | chosen) > MAX_ROWS:
            raise InputError(
                f"A practice has at most {MAX_ROWS} rows, and this one has {len(earlier)} already. "
                "Tick fewer rows. Three are enough."
            )
    return RowState.objects.filter(pk__in=chosen).update(is_practice=True)


def drop_rows(dataset: Dataset, row_ids: Iterable[int]) -> int:
    return update_states(dataset.pk, row_ids, Q(is_practice=True), is_practice=False)


def is_due(dataset: Dataset, user: User) -> bool:
    """A person gets the made-up rows once in all, and a lead's rows once for each dataset."""
    practised = Practised.objects.filter(user=user)
    # An assignment makes a turn too, but only work leaves a draft or closes it.
    worked = Turn.objects.filter(Q(closed__isnull=False) | Q(draft__isnull=False), user=user)
    if dataset.archived or practised.filter(dataset=dataset).exists():
        return False
    if worked.filter(dataset=dataset).exists():
        return False
    worked_anywhere = worked.filter(dataset__in=Dataset.objects.all())  # The index starts with it.
    return chosen_rows(dataset).exists() or not (practised.exists() or worked_anywhere.exists())


def end_practice(dataset: Dataset, user: User) -> None:
    Practised.objects.get_or_create(dataset=dataset, user=user)
