"""Hands each annotator their next row, and lets a lead change what the queue holds."""

from collections.abc import Iterable
from datetime import timedelta
from typing import LiteralString, NamedTuple

from django.db import connection, transaction
from django.db.models import Case, Count, Exists, F, Min, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.labelling.turns import (
    holds_lease,
    is_awaited,
    needing_label_from,
    standing,
)
from labeling.annotation.labels.ledger import change_in_batches
from labeling.annotation.models import Exposure, RowState, Sampling, Stage, Turn
from labeling.datasets.locking import lock_queue
from labeling.datasets.models import Dataset

# The page renews it every 30 s, and a background tab's timers may fire only once a minute.
LEASE = timedelta(minutes=2)

# Selects the waiting rows that this person has neither finished nor skipped, and that have more
# places than other people hold. `REPLACE(text, name, '') = text` says that the name is not in it.
_FREE = """
    SELECT state.row_id, state.priority, state.sampling, own.id,
        EXISTS (SELECT 1 FROM annotation_rowstate WHERE dataset_id = %(dataset)s AND is_check)
    FROM annotation_rowstate state
    LEFT JOIN annotation_turn own ON own.row_id = state.row_id AND own.user_id = %(user)s
    WHERE state.dataset_id = %(dataset)s AND state.stage = 'waiting'
    AND REPLACE(state.finished_by, %(spaced_name)s, '') = state.finished_by
    AND (SELECT published FROM datasets_import WHERE id = state.imported_by_id)
    AND (own.id IS NULL OR own.state != 'skipped')
    AND state.places > (
        SELECT COUNT(*) FROM annotation_turn other
        JOIN accounts_user holder ON holder.id = other.user_id
        WHERE other.row_id = state.row_id AND other.user_id != %(user)s AND other.state = 'open'
        AND REPLACE(state.finished_by, ' ' || holder.username || ' ', '') = state.finished_by
        AND (other.lease_until > %(now)s OR other.assigned AND EXISTS (
            SELECT 1 FROM datasets_dataset_members
            WHERE dataset_id = %(dataset)s AND user_id = other.user_id
        ))
    )
"""
_FIRST_FREE = _FREE + "ORDER BY state.priority DESC, state.rank LIMIT 1"
_THIS_IF_FREE = _FREE + "AND state.row_id = %(row)s"
_IN_HAND: LiteralString = """
    dataset_id = %s AND user_id = %s AND state = 'open' AND (lease_until IS NOT NULL OR assigned)
"""


class _Place(NamedTuple):
    """A row that has room for the person. The fields are the columns of `_FREE`."""

    row_id: int
    priority: int
    sampling: str
    earlier_turn_id: int | None
    dataset_has_checks: bool


@transaction.atomic(savepoint=False)
def next_turn(dataset: Dataset, user: User) -> Turn | None:
    """The row already in their hands, else one assigned to them, else the next in rank."""
    if dataset.archived:
        return None
    lock_queue(dataset.pk)
    for turn in _turns_in_hand(dataset, user):
        turn.user = user
        if renew(turn) or _has_begun_work(turn):
            return turn
        Turn.objects.filter(pk=turn.pk).update(lease_until=None)
    place = _free_place(dataset.pk, user)
    if place is None:
        return None
    check = _due_check(dataset, user) if place.dataset_has_checks else None
    if check:
        return _lease(Turn(dataset=dataset, row_id=check.pk, is_check=True), user)
    row_id = place.row_id
    if not place.priority and place.sampling == Sampling.UNREACHED:
        sql.run("UPDATE annotation_rowstate SET sampling = 'in_turn' WHERE row_id = %s", row_id)
    if place.earlier_turn_id:
        return _lease(Turn.objects.get(pk=place.earlier_turn_id), user)
    return _lease(Turn(dataset=dataset, row_id=row_id), user)


def _turns_in_hand(dataset: Dataset, user: User) -> list[Turn]:
    """The person's leased turns, and then those that are only assigned to them."""
    turns = sql.select(Turn, _IN_HAND, dataset.pk, user.pk)
    return sorted(turns, key=lambda turn: (turn.lease_until is None, turn.pk))


def _lease(turn: Turn, user: User) -> Turn:
    turn.user = user
    turn.state = Turn.State.OPEN
    turn.lease_until = timezone.now() + LEASE
    if turn.pk:
        # Drafts are saved without the lock, so saving every field could undo one.
        turn.save(update_fields=["state", "lease_until"])
    else:
        sql.insert([turn])
    return turn


def _has_begun_work(turn: Turn) -> bool:
    """With work in it, a turn that lapsed or is not needed any more is still theirs to submit."""
    if not (turn.draft and turn.lease_until):
        return False
    state = RowState.objects.get(pk=turn.row_id)
    return not state.exclusion and standing(turn, state) == Turn.State.OPEN


@transaction.atomic
def renew(turn: Turn) -> bool:
    """Extend the lease, or take it again if it has run out and the row still has a place."""
    lock_queue(turn.dataset_id)
    state = RowState.objects.get(pk=turn.row_id)
    if not is_awaited(turn, state):
        return False
    if not (holds_lease(turn) or turn.is_check or _has_place(state, turn)):
        return False
    # A turn that was submitted or skipped since it was read must not be opened again.
    unchanged = Turn.objects.filter(pk=turn.pk, submits=turn.submits, closed=turn.closed)
    turn.state = Turn.State.OPEN
    turn.lease_until = timezone.now() + LEASE
    return unchanged.update(state=turn.state, lease_until=turn.lease_until) > 0


def turn_on(dataset: Dataset, user: User, row_id: int) -> Turn:
    """Raises a 404 if the row was never handed to the person."""
    condition: LiteralString = "row_id = %s AND user_id = %s AND dataset_id = %s"
    turn = sql.one_or_404(Turn, condition, row_id, user.pk, dataset.pk)
    turn.user = user
    return turn


def _has_place(state: RowState, turn: Turn) -> bool:
    if not turn.assigned:
        return _free_place(state.dataset_id, turn.user, state.pk) is not None
    # The lead asked for this label, so it waits only while someone else shapes the claims.
    others = Turn.objects.filter(row_id=state.pk).exclude(pk=turn.pk)
    return bool(state.fixed_parts) or not any(map(holds_lease, others))


def _free_place(dataset_id: int, user: User, row_id: int | None = None) -> _Place | None:
    """The person's place on this row or, without a row, on the first one in the queue."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    values: dict[str, int | str | None] = {
        "dataset": dataset_id,
        "user": user.pk,
        "spaced_name": f" {user.username} ",
        "row": row_id,
        "now": now,
    }
    with connection.cursor() as cursor:
        cursor.execute(_THIS_IF_FREE if row_id else _FIRST_FREE, values)
        columns = cursor.fetchone()
    return _Place(*columns) if columns else None


def _due_check(dataset: Dataset, user: User) -> RowState | None:
    """A check row, if this person has had less than their share of them."""
    checks = RowState.objects.filter(dataset=dataset, is_check=True)
    turns = Turn.objects.filter(dataset=dataset, user=user)
    counts = turns.aggregate(rows=Count("pk"), checks=Count("pk", filter=Q(is_check=True)))
    if 100 * (counts["checks"] + 1) > (counts["rows"] + 1) * dataset.check_percent:
        return None
    unseen = checks.filter(stage=Stage.DONE).exclude(row__in=turns.values("row"))
    unseen = unseen.exclude(row__in=Exposure.objects.filter(user=user).values("row"))
    # Nobody is checked against their own decision.
    return unseen.exclude(row__labels__user=user).order_by("rank").first()


def count_progress(dataset: Dataset, user: User) -> dict[str, int]:
    """The rows that they have submitted, and those that wait for them. Neither is excluded."""
    turns = Turn.objects.filter(dataset=dataset, user=user)
    included = turns.filter(row__state__exclusion="")
    skipped = Turn.objects.filter(row=OuterRef("pk"), user=user, state=Turn.State.SKIPPED)
    queued = RowState.objects.of(dataset).filter(stage=Stage.WAITING)
    waiting = queued.filter(needing_label_from(user), ~Exists(skipped))
    is_waiting = Exists(waiting.filter(pk=OuterRef("row")))
    out_of_turn = _ahead_of_the_queue(included, user).filter(~is_waiting)
    return {
        "done": included.filter(submits__gt=0).count(),
        "left": waiting.count() + out_of_turn.count(),
    }


def _ahead_of_the_queue(turns: QuerySet[Turn], user: User) -> QuerySet[Turn]:
    """Those of the person's turns that `next_turn` gives them before it looks at the queue."""
    is_assigned = Q(assigned=True)
    is_leased = Q(lease_until__gt=timezone.now())
    is_check_or_begun = Q(lease_until__isnull=False) & (Q(is_check=True) | Q(draft__isnull=False))
    return turns.filter(
        Q(is_assigned | is_check_or_begun, submits=0)
        | Q(is_assigned | is_check_or_begun | is_leased, _is_needed(user)),
        state=Turn.State.OPEN,
    )


def _is_needed(user: User) -> Exists:
    """Holds for a turn whose row still needs a label from the person."""
    return Exists(RowState.objects.filter(needing_label_from(user), pk=OuterRef("row")))


def assign(dataset: Dataset, row_ids: Iterable[int], user: User) -> int:
    """Puts rows first in one person's queue, except rows that have nothing to ask them."""

    def give(batch: list[int]) -> int:
        states = RowState.objects.filter(pk__in=batch, exclusion="").exclude(stage=Stage.EMPTY)
        ids = list(states.values_list("pk", flat=True))
        turns = [Turn(dataset=dataset, row_id=row_id, user=user) for row_id in ids]
        Turn.objects.bulk_create(turns, ignore_conflicts=True)
        theirs = Turn.objects.filter(Q(submits=0) | _is_needed(user), row__in=ids, user=user)
        return theirs.update(assigned=True, state=Turn.State.OPEN)

    return change_in_batches(dataset.pk, row_ids, give)


def unassign(dataset: Dataset, row_ids: Iterable[int]) -> int:
    """Returns how many of the rows were assigned to anyone."""

    def take_back(batch: list[int]) -> int:
        turns = Turn.objects.filter(row__in=batch, assigned=True, state=Turn.State.OPEN)
        rows = turns.values("row").distinct().count()
        turns.update(assigned=False)
        return rows

    return change_in_batches(dataset.pk, row_ids, take_back)


def set_priority(dataset: Dataset, row_ids: Iterable[int], priority: int = 1) -> int:
    is_held = Q(sampling=Sampling.HELD, stage__in=[Stage.HELD, Stage.WAITING])
    moved = When(is_held, then=Value(Stage.WAITING if priority else Stage.HELD))
    stage = Case(moved, default="stage")
    return update_states(dataset.pk, row_ids, ~Q(priority=priority), priority=priority, stage=stage)


def hold_back(dataset_id: int, row_ids: Iterable[int]) -> None:
    """Takes rows out of the queue, except those that it has reached or a lead has put first."""
    unreached = Q(sampling=Sampling.UNREACHED, priority=0)
    _move(dataset_id, row_ids, unreached, Sampling.HELD, old=Stage.WAITING, new=Stage.HELD)


def release_held(dataset_id: int, row_ids: Iterable[int]) -> None:
    """Puts held rows in the queue, at their rank."""
    held = Q(sampling=Sampling.HELD, priority=0)
    _move(dataset_id, row_ids, held, Sampling.UNREACHED, old=Stage.HELD, new=Stage.WAITING)


def _move(
    dataset_id: int, row_ids: Iterable[int], only: Q, sampling: Sampling, *, old: Stage, new: Stage
) -> None:
    """An excluded row keeps its stage, and takes its new place once it is included again."""
    movable = Q(stage=old) | Q(stage=Stage.EXCLUDED, is_blank=True)
    stage = Case(When(stage=old, then=Value(new)), default="stage")
    revision = F("revision") + 1
    update_states(
        dataset_id, row_ids, only & movable, sampling=sampling, stage=stage, revision=revision
    )


def end_holding(dataset_id: int) -> None:
    """No row stays held. One that a lead has picked by hand stays out of the sample."""
    held = Q(sampling=Sampling.HELD)
    row_ids = RowState.objects.filter(held, dataset=dataset_id).values_list("pk", flat=True)
    release_held(dataset_id, row_ids.all())
    update_states(dataset_id, row_ids.all(), held, sampling=Sampling.PICKED)


def update_states(dataset_id: int, row_ids: Iterable[int], only: Q, **values: object) -> int:
    states = RowState.objects.filter(only, dataset=dataset_id)
    return change_in_batches(
        dataset_id, row_ids, lambda batch: states.filter(pk__in=batch).update(**values)
    )


def in_sample(dataset: Dataset) -> Q:
    """The states of the rows that the queue has reached, which are a random sample."""
    unreached = Q(sampling=Sampling.UNREACHED)
    ahead = RowState.objects.of(dataset).filter(unreached, stage=Stage.WAITING)
    frontier = ahead.aggregate(rank=Min("rank"))["rank"]
    passed = unreached if frontier is None else unreached & Q(rank__lt=frontier)
    return Q(sampling=Sampling.IN_TURN) | passed
