"""Hands each annotator their next row, and lets a lead change what the queue holds."""

import math
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import LiteralString

from django.db import transaction
from django.db.models import Case, Exists, F, Min, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from labeling import sql
from labeling.accounts.models import User
from labeling.annotation.labelling.turns import (
    holds_lease,
    is_awaited,
    needing_label_from,
    standing,
)
from labeling.annotation.labelling.waiting import count_waiting, first_place, has_place_on
from labeling.annotation.labels.ledger import change_in_batches
from labeling.annotation.models import RowState, Sampling, Stage, Turn
from labeling.datasets.locking import lock_queue
from labeling.datasets.models import Dataset

# The page renews it every 30 s, and a background tab's timers may fire only once a minute.
LEASE = timedelta(minutes=2)

# A lead may assign any number of rows at once, so those turns are read a few at a time.
_ASSIGNED_AT_ONCE = 5
_OPEN: LiteralString = "dataset_id = %s AND user_id = %s AND state = 'open'"
_LEASED: LiteralString = f"{_OPEN} AND lease_until IS NOT NULL"
_ASSIGNED: LiteralString = f"{_OPEN} AND assigned AND id > %s ORDER BY id LIMIT %s"
_CHECKS_HAD: LiteralString = """
    SELECT COUNT(*) FROM annotation_turn WHERE dataset_id = %s AND user_id = %s AND is_check
"""
_HAS_SO_MANY_TURNS: LiteralString = """
    SELECT 1 FROM annotation_turn WHERE dataset_id = %s AND user_id = %s LIMIT 1 OFFSET %s
"""
# Nobody is checked against their own decision. With `|| ''`, no planner reads all labelled rows.
_UNSEEN_CHECK: LiteralString = """
    dataset_id = %s AND is_check AND stage || '' = 'done' AND (
        SELECT 1 FROM annotation_turn WHERE row_id = annotation_rowstate.row_id AND user_id = %s
        UNION ALL
        SELECT 1 FROM annotation_exposure WHERE row_id = annotation_rowstate.row_id AND user_id = %s
        UNION ALL
        SELECT 1 FROM annotation_label WHERE row_id = annotation_rowstate.row_id AND user_id = %s
        LIMIT 1
    ) IS NULL
    ORDER BY rank LIMIT 1
"""


@transaction.atomic(savepoint=False)
def next_turn(dataset: Dataset, user: User) -> Turn | None:
    """The row already in their hands, else one assigned to them, else the next in rank."""
    if dataset.archived:
        return None
    lock_queue(dataset.pk)
    place = first_place(dataset.pk, user)
    may_have_turns = place is None or place.has_turns_in_hand
    if may_have_turns and (in_hand := _turn_in_hand(dataset, user)):
        return in_hand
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


def _turn_in_hand(dataset: Dataset, user: User) -> Turn | None:
    """It ends the leases of the turns that it passes over."""
    for turn in _leased_and_assigned(dataset, user):
        turn.user = user
        if renew(turn) or _has_begun_work(turn):
            return turn
        if turn.lease_until:
            Turn.objects.filter(pk=turn.pk).update(lease_until=None)
    return None


def _leased_and_assigned(dataset: Dataset, user: User) -> Iterator[Turn]:
    """The person's leased turns, and then those that are only assigned to them."""
    leased = sql.select(Turn, _LEASED, dataset.pk, user.pk)
    yield from sorted(leased, key=lambda turn: turn.pk)
    last_id = 0
    while assigned := sql.select(Turn, _ASSIGNED, dataset.pk, user.pk, last_id, _ASSIGNED_AT_ONCE):
        yield from (turn for turn in assigned if turn not in leased)
        last_id = assigned[-1].pk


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
    state = sql.one_or_404(RowState, "row_id = %s", turn.row_id)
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
        return has_place_on(state.dataset_id, turn.user, state.pk)
    # The lead asked for this label, so it waits only while someone else shapes the claims.
    others = Turn.objects.filter(row_id=state.pk).exclude(pk=turn.pk)
    return bool(state.fixed_parts) or not any(map(holds_lease, others))


def _due_check(dataset: Dataset, user: User) -> RowState | None:
    """A check row, if this person has had less than their share of them."""
    if not dataset.check_percent:
        return None
    checks_had = sql.run(_CHECKS_HAD, dataset.pk, user.pk)[0][0]
    # With the next one counted, checks may be at most `check_percent` of the person's turns.
    turns_needed = math.ceil(100 * (checks_had + 1) / dataset.check_percent) - 1
    if not sql.run(_HAS_SO_MANY_TURNS, dataset.pk, user.pk, turns_needed - 1):
        return None
    checks = sql.select(RowState, _UNSEEN_CHECK, dataset.pk, user.pk, user.pk, user.pk)
    return checks[0] if checks else None


def count_progress(dataset: Dataset, user: User) -> dict[str, int]:
    """The rows that they have submitted, and those that wait for them. Neither is excluded."""
    turns = Turn.objects.filter(dataset=dataset, user=user)
    submitted = turns.filter(submits__gt=0)
    # Few rows are excluded, so it is quicker to take them off than to look up every turn's row.
    excluded = RowState.objects.filter(dataset=dataset, stage=Stage.EXCLUDED)
    theirs = Turn.objects.filter(row=OuterRef("pk"), user=user, submits__gt=0)
    queued = RowState.objects.of(dataset).filter(needing_label_from(user), stage=Stage.WAITING)
    is_waiting = Exists(queued.filter(pk=OuterRef("row")))
    out_of_turn = _ahead_of_the_queue(turns, user).filter(~is_waiting, row__state__exclusion="")
    return {
        "done": submitted.count() - excluded.filter(Exists(theirs)).count(),
        "left": count_waiting(dataset.pk, user) + out_of_turn.count(),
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
