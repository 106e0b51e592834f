"""Who labels which row next."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.accounts.models import User
from labeling.annotation.ledger import in_batches
from labeling.annotation.models import RowState, Sampling, Stage, Turn
from labeling.datasets.models import Dataset

# The page renews it every 30 s, and a background tab's timers may fire only once a minute.
LEASE = timedelta(minutes=2)
_PAGE = 20


@transaction.atomic
def next_turn(dataset: Dataset, user: User) -> Turn | None:
    """The row already in their hands, else one assigned to them, else the next in rank."""
    own = Turn.objects.filter(dataset=dataset, user=user, state=Turn.State.OPEN)
    own = own.filter(Q(lease_until__isnull=False) | Q(assigned=True))
    for turn in sorted(own, key=lambda turn: (turn.lease_until is None, turn.pk)):
        if renew(turn) or (turn.draft and turn.lease_until and not turn.row.state.exclusion):
            return turn  # with work in it, a lapsed turn is still theirs to submit
        Turn.objects.filter(pk=turn.pk).update(lease_until=None)
    state = _next_free(dataset, user)
    if state is None:
        return None
    check = _due_check(dataset, user)
    if not check and not state.priority and state.sampling == Sampling.UNREACHED:
        RowState.objects.filter(pk=state.pk).update(sampling=Sampling.IN_TURN)
    row_id = (check or state).pk
    earlier = Turn.objects.filter(row_id=row_id, user=user).first()
    turn = earlier or Turn(dataset=dataset, row_id=row_id, user=user, is_check=bool(check))
    turn.lease_until = timezone.now() + LEASE
    turn.save()
    return turn


@transaction.atomic
def renew(turn: Turn) -> bool:
    """Extend the lease, or take it again if it has run out and the row still has a place."""
    state = RowState.objects.select_for_update().get(pk=turn.row_id)
    if turn.state != Turn.State.OPEN or state.exclusion:
        return False
    if not (holds_lease(turn) or turn.is_check or _has_place(state, turn)):
        return False
    turn.lease_until = timezone.now() + LEASE
    turn.save(update_fields=["lease_until"])
    return True


def holds_lease(turn: Turn) -> bool:
    return turn.lease_until is not None and turn.lease_until > timezone.now()


def _holding() -> QuerySet[Turn]:
    membership = Dataset.members.through.objects.filter(
        dataset=OuterRef("dataset"), user=OuterRef("user")
    )
    live = Q(lease_until__gt=timezone.now()) | Q(Exists(membership), assigned=True)
    return Turn.objects.filter(live, state=Turn.State.OPEN)


def _has_place(state: RowState, turn: Turn) -> bool:
    others = _holding().filter(row_id=state.pk).exclude(user_id=turn.user_id)
    if turn.assigned:  # the lead asked for this label, so only another's shaping holds it up
        return bool(state.fixed_parts) or not any(map(holds_lease, others))
    return state.stage == Stage.WAITING and others.count() < state.places


def waiting_for(dataset: Dataset, user: User) -> QuerySet[RowState]:
    closed = Turn.objects.filter(
        row=OuterRef("pk"), user=user, state__in=[Turn.State.SUBMITTED, Turn.State.SKIPPED]
    )
    return RowState.objects.of(dataset).filter(~Exists(closed), stage=Stage.WAITING)


def _next_free(dataset: Dataset, user: User) -> RowState | None:
    waiting = waiting_for(dataset, user).order_by("-priority", "rank")
    start = 0
    while page := list(waiting.values_list("pk", "places")[start : start + _PAGE]):
        taken = list(_holding().filter(row__in=dict(page)).values_list("row_id", flat=True))
        for row_id, places in page:
            if taken.count(row_id) < places:
                # Another transaction may have taken the place since it was read.
                state = RowState.objects.select_for_update().get(pk=row_id)
                if _has_place(state, Turn(user=user)):
                    return state
        start += _PAGE
    return None


def _due_check(dataset: Dataset, user: User) -> RowState | None:
    """A check row, if this person has had less than their share of them."""
    checks = RowState.objects.filter(dataset=dataset, is_check=True)
    if not dataset.check_percent or not checks.exists():
        return None
    turns = Turn.objects.filter(dataset=dataset, user=user)
    had = turns.aggregate(rows=Count("pk"), checks=Count("pk", filter=Q(is_check=True)))
    if 100 * (had["checks"] + 1) > (had["rows"] + 1) * dataset.check_percent:
        return None
    unseen = checks.filter(stage=Stage.DONE).exclude(row__in=turns.values("row"))
    # Nobody is checked against their own decision.
    return unseen.exclude(row__labels__user=user).order_by("rank").first()


def progress(dataset: Dataset, user: User) -> dict[str, int]:
    turns = Turn.objects.filter(dataset=dataset, user=user)
    extra = turns.filter(Q(assigned=True) | Q(is_check=True), state=Turn.State.OPEN)
    return {
        "done": turns.filter(state=Turn.State.SUBMITTED).count(),
        "left": waiting_for(dataset, user).count()
        + extra.exclude(row__state__stage__in=[Stage.WAITING, Stage.EXCLUDED]).count(),
    }


def assign(dataset: Dataset, row_ids: Iterable[int], user: User) -> None:
    """Put rows first in one person's queue. Rows that they have submitted stay as they are."""
    for batch in in_batches(row_ids):
        with transaction.atomic():
            turns = [Turn(dataset=dataset, row_id=row_id, user=user) for row_id in batch]
            Turn.objects.bulk_create(turns, ignore_conflicts=True)
            theirs = Turn.objects.filter(row__in=batch, user=user)
            theirs.exclude(state=Turn.State.SUBMITTED).update(assigned=True, state=Turn.State.OPEN)


def unassign(turns: QuerySet[Turn]) -> int:
    return turns.filter(assigned=True, state=Turn.State.OPEN).update(assigned=False)


def set_priority(dataset: Dataset, row_ids: Iterable[int], priority: int = 1) -> None:
    for batch in in_batches(row_ids):
        RowState.objects.filter(dataset=dataset, pk__in=batch).update(priority=priority)


def in_sample(dataset: Dataset) -> Q:
    """The states of the rows that the queue has reached, which are a random sample."""
    unreached = Q(sampling=Sampling.UNREACHED)
    ahead = RowState.objects.of(dataset).filter(unreached, stage=Stage.WAITING)
    frontier = ahead.aggregate(rank=Min("rank"))["rank"]
    passed = unreached if frontier is None else unreached & Q(rank__lt=frontier)
    return Q(sampling=Sampling.IN_TURN) | passed
