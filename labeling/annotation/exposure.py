"""Who has seen which row's scores. The pages that show scores report it here."""

from collections.abc import Iterable

from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.ledger import in_batches
from labeling.annotation.models import Exposure


def saw_scores(user: User, row_ids: Iterable[int]) -> None:
    for batch in in_batches(row_ids):
        known = set(Exposure.objects.filter(user=user, row__in=batch).values_list("row", flat=True))
        if unseen := [Exposure(user=user, row_id=pk) for pk in batch if pk not in known]:
            Exposure.objects.bulk_create(unseen, ignore_conflicts=True)


def is_blind(user: User, row_id: int) -> bool:
    return not sql.select(Exposure, "row_id = %s AND user_id = %s", row_id, user.pk)
