"""Works out from a row's labels whether the row still waits for a person."""

from django.db.models import Q, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import Exact
from django.utils import timezone

from labeling.accounts.models import User
from labeling.annotation.models import RowState, Turn


def needs_label_from(state: RowState, user: User) -> bool:
    return state.places > 0 and user.username not in state.finished_by.split()


def needing_label_from(user: User) -> Q:
    """`needs_label_from`, as a condition on row states."""
    place_of_name = StrIndex("finished_by", Value(f" {user.username} "))
    return Q(Exact(place_of_name, 0), places__gt=0)


def is_awaited(turn: Turn, state: RowState) -> bool:
    """A check row or an assigned row is asked for once, however many labels it has."""
    if state.exclusion or turn.state == Turn.State.SKIPPED:
        return False
    is_asked_for = (turn.assigned or turn.is_check) and not turn.submits
    return is_asked_for or needs_label_from(state, turn.user)


def standing(turn: Turn, state: RowState) -> Turn.State:
    """The state that the person is shown. A submitted row is open while it needs more from them."""
    if turn.state == Turn.State.SKIPPED:
        return Turn.State.SKIPPED
    if not turn.submits or is_awaited(turn, state):
        return Turn.State.OPEN
    return Turn.State.SUBMITTED


def holds_lease(turn: Turn) -> bool:
    return turn.lease_until is not None and turn.lease_until > timezone.now()


def is_late(turn: Turn, state: RowState) -> bool:
    """Whether the person is still at work on the row without a lease."""
    return standing(turn, state) == Turn.State.OPEN and not holds_lease(turn)
