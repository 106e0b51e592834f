"""Finds and counts the rows that wait for one person, without reading those that they finished.

The queue's index keeps the waiting rows in groups, by who has finished them. A team makes few such
groups, however many rows there are. So these queries list the groups, and enter only those that
lack the person's name. `REPLACE(text, name, '') = text` says that the name is not in the text.
"""

from typing import Any, Final, NamedTuple

from django.db import connection
from django.utils import timezone

from labeling.accounts.models import User

_IS_WAITING: Final = "state.dataset_id = %(dataset)s AND state.stage = 'waiting'"
_IS_PUBLISHED: Final = """
    state.imported_by_id NOT IN (
        SELECT id FROM datasets_import WHERE dataset_id = %(dataset)s AND NOT published
    )
"""
_LACKS_THEIR_LABELS: Final = "REPLACE(state.finished_by, %(spaced_name)s, '') = state.finished_by"

# Each step of the recursion jumps along the index to the next group.
_WITH_OPEN_GROUPS: Final = f"""
    WITH RECURSIVE every_group(names) AS (
        SELECT (
            SELECT finished_by FROM annotation_rowstate state
            WHERE {_IS_WAITING} ORDER BY finished_by LIMIT 1
        )
        UNION ALL
        SELECT (
            SELECT finished_by FROM annotation_rowstate state
            WHERE {_IS_WAITING} AND finished_by > names ORDER BY finished_by LIMIT 1
        )
        FROM every_group WHERE names IS NOT NULL
    ), open_group AS (
        SELECT names FROM every_group WHERE REPLACE(names, %(spaced_name)s, '') = names
    )
"""
_OF_THE_GROUP: Final = f"""
    FROM annotation_rowstate state
    WHERE {_IS_WAITING} AND state.finished_by = names AND {_IS_PUBLISHED}
"""

# The person has not skipped the row, and it has more places than other people hold.
_HAS_ROOM: Final = """
    state.places > (
        SELECT COUNT(*) FROM annotation_turn other
        WHERE other.row_id = state.row_id AND other.user_id != %(user)s AND other.state = 'open'
        AND (other.lease_until > %(now)s OR other.assigned AND (
            SELECT 1 FROM datasets_dataset_members
            WHERE dataset_id = %(dataset)s AND user_id = other.user_id
        ) = 1)
        AND state.finished_by = REPLACE(
            state.finished_by,
            (SELECT ' ' || username || ' ' FROM accounts_user WHERE id = other.user_id),
            ''
        )
    )
    AND COALESCE((
        SELECT own.state FROM annotation_turn own
        WHERE own.row_id = state.row_id AND own.user_id = %(user)s
    ), '') != 'skipped'
"""
_THEIR_OPEN_TURNS: Final = """
    FROM annotation_turn WHERE dataset_id = %(dataset)s AND user_id = %(user)s AND state = 'open'
"""
# It answers all that the queue usually asks, since everyone else waits while the queue is locked.
_SELECT_PLACE: Final = f"""
    SELECT state.row_id, state.priority, state.sampling,
        (SELECT id FROM annotation_turn WHERE row_id = state.row_id AND user_id = %(user)s),
        (
            SELECT rank FROM annotation_rowstate
            WHERE dataset_id = %(dataset)s AND is_check ORDER BY rank LIMIT 1
        ) IS NOT NULL,
        COALESCE(
            (SELECT 1 {_THEIR_OPEN_TURNS} AND lease_until IS NOT NULL ORDER BY lease_until LIMIT 1),
            (SELECT 1 {_THEIR_OPEN_TURNS} AND assigned ORDER BY id LIMIT 1)
        ) IS NOT NULL
"""
# It joins nothing, since PostgreSQL may answer a join by reading the whole table.
_FIRST_PLACE: Final = f"""
    {_WITH_OPEN_GROUPS}, first_of_group(id) AS MATERIALIZED (
        SELECT (
            SELECT state.row_id {_OF_THE_GROUP} AND {_HAS_ROOM}
            ORDER BY state.priority DESC, state.rank LIMIT 1
        )
        FROM open_group
    )
    {_SELECT_PLACE} FROM annotation_rowstate state WHERE state.row_id = (
        SELECT id FROM first_of_group WHERE id IS NOT NULL
        ORDER BY (SELECT priority FROM annotation_rowstate WHERE row_id = first_of_group.id) DESC,
            (SELECT rank FROM annotation_rowstate WHERE row_id = first_of_group.id)
        LIMIT 1
    )
"""
_PLACE_ON_ROW: Final = f"""
    {_SELECT_PLACE} FROM annotation_rowstate state
    WHERE state.row_id = %(row)s AND {_IS_WAITING} AND {_IS_PUBLISHED}
    AND {_LACKS_THEIR_LABELS} AND {_HAS_ROOM}
"""
_COUNT: Final = f"""
    {_WITH_OPEN_GROUPS}
    SELECT COALESCE(SUM((SELECT COUNT(*) {_OF_THE_GROUP})), 0) - (
        SELECT COUNT(*) FROM annotation_turn own CROSS JOIN annotation_rowstate state
        WHERE own.dataset_id = %(dataset)s AND own.user_id = %(user)s AND own.state = 'skipped'
        AND state.row_id = own.row_id AND state.stage = 'waiting' AND {_IS_PUBLISHED}
        AND {_LACKS_THEIR_LABELS}
    )
    FROM open_group
"""


class Place(NamedTuple):
    """A row that has room for the person. The fields are the columns of `_SELECT_PLACE`."""

    row_id: int
    priority: int
    sampling: str
    earlier_turn_id: int | None
    dataset_has_checks: bool
    has_turns_in_hand: bool  # whether the person has leased or assigned turns, on any row


def first_place(dataset_id: int, user: User) -> Place | None:
    """The person's place on the first row in the queue that has one."""
    columns = _fetch(_FIRST_PLACE, dataset_id, user)
    return Place(*columns) if columns else None


def has_place_on(dataset_id: int, user: User, row_id: int) -> bool:
    return _fetch(_PLACE_ON_ROW, dataset_id, user, row_id) is not None


def count_waiting(dataset_id: int, user: User) -> int:
    """The queued rows that the person has neither finished nor skipped, whoever holds them."""
    return int(_fetch(_COUNT, dataset_id, user)[0])


def _fetch(statement: str, dataset_id: int, user: User, row_id: int | None = None) -> Any:
    values: dict[str, int | str | None] = {
        "dataset": dataset_id,
        "user": user.pk,
        "spaced_name": f" {user.username} ",
        "row": row_id,
        "now": connection.ops.adapt_datetimefield_value(timezone.now()),
    }
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchone()
