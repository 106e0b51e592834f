"""What restoring needs to know about a batch of rows beside their ledgers, in a few queries."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from evalapp.files.imports.journal.entries import turns_at_work
from evalapp.judging.models import Score
from labeling import sql
from labeling.annotation.models import ClaimSet, Event


class RestoredBatch:
    """Each table is read when a row first needs it. The caller flushes `writes` at the end."""

    def __init__(self, row_ids: Collection[int]) -> None:
        self._row_ids = row_ids
        self.writes = sql.QueuedWrites()

    @cached_property
    def ids_being_labelled(self) -> set[int]:
        return set(turns_at_work().filter(row__in=self._row_ids).values_list("row", flat=True))

    @cached_property
    def ids_scored_on_a_reference(self) -> set[int]:
        scores = Score.objects.filter(row__in=self._row_ids, reference_version__isnull=False)
        return set(scores.order_by().values_list("row", flat=True))

    @cached_property
    def replacement_ids(self) -> dict[int, list[int]]:
        """By the id of the row, the events that tell of a replaced reference."""
        events = Event.objects.filter(row__in=self._row_ids, kind=Event.Kind.REFERENCE)
        ids = defaultdict(list)
        for row_id, pk in events.values_list("row", "pk"):
            ids[row_id].append(pk)
        return ids

    @cached_property
    def claim_sets(self) -> dict[int, list[ClaimSet]]:
        """By the id of the row, the oldest first."""
        of_the_rows = f"row_id IN {sql.slots(self._row_ids)} ORDER BY id"
        claim_sets = defaultdict(list)
        for claim_set in sql.select(ClaimSet, of_the_rows, *self._row_ids):
            claim_sets[claim_set.row_id].append(claim_set)
        return claim_sets
