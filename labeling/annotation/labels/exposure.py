"""Records who has seen which row's scores. Each page that shows scores calls `saw_scores`."""

from collections.abc import Iterable
from typing import LiteralString

from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.labels.ledger import in_batches
from labeling.annotation.models import Exposure

# Scores also count as seen if another RAG version gives the same answer to the same question.
_SEEN: LiteralString = """
    SELECT 1 FROM datasets_row own
    CROSS JOIN datasets_row twin CROSS JOIN annotation_exposure seen
    WHERE own.id = %s AND twin.question_digest = own.question_digest
    AND twin.dataset_id + 0 = own.dataset_id AND seen.row_id = twin.id AND seen.user_id = %s
    AND (twin.id = own.id OR twin.rag_version != own.rag_version AND twin.answer = own.answer)
    LIMIT 1
"""  # The order of the joins and the `+ 0` keep SQLite on the narrow indexes.


def saw_scores(user: User, row_ids: Iterable[int]) -> None:
    for batch in in_batches(row_ids):
        known = set(Exposure.objects.filter(user=user, row__in=batch).values_list("row", flat=True))
        unseen = [pk for pk in batch if pk not in known]
        if unseen:
            # `bulk_create` would hold SQLite's write lock all the while it builds its statement.
            insert = f"""
                INSERT INTO annotation_exposure (user_id, row_id)
                SELECT %s, id FROM datasets_row WHERE id IN {sql.slots(unseen)} ORDER BY id
                ON CONFLICT DO NOTHING
            """
            sql.run(insert, user.pk, *unseen)


def is_blind(user: User, row_id: int) -> bool:
    return not sql.run(_SEEN, row_id, user.pk)
