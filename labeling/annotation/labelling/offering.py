"""Chooses the kinds of error that an annotator is offered, without telling of others' labels."""

from collections import defaultdict
from typing import NamedTuple

from labeling.accounts.models import User
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.replacing import present_labels_with_kinds
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset, Row
from labeling.text.folding import fold

_FINISHED = (Stage.DONE, Stage.DISPUTED)


class _Use(NamedTuple):
    user_id: int | None
    question: str
    can_come: bool  # The queue may still hand out its row.


def offered_kinds(dataset: Dataset, user: User, row: Row) -> list[str]:
    """In alphabetical order and without counts, since either could point at a recent row.

    A kind that others gave on just one question may describe that question's answer. It is held
    back on that question, and on every other one while that question can still be handed out.
    Otherwise it would be seen to leave the list when its row comes up.
    """
    offered = []
    for name, uses in _uses_by_kind(dataset).items():
        is_own = any(use.user_id == user.pk for use in uses)
        could_tell = any(use.question == row.question_digest or use.can_come for use in uses)
        if is_own or _is_widespread(uses) or not could_tell:
            offered.append(name)
    return sorted(offered, key=fold)


def widespread_kinds(dataset: Dataset) -> list[str]:
    """Those that tell of no one row, for someone who is given all the rows at once."""
    uses_by_kind = _uses_by_kind(dataset)
    return sorted((name for name in uses_by_kind if _is_widespread(uses_by_kind[name])), key=fold)


def _is_widespread(uses: list[_Use]) -> bool:
    return len({use.question for use in uses}) > 1


def _uses_by_kind(dataset: Dataset) -> dict[str, list[_Use]]:
    names = KindNames(dataset)
    labels = present_labels_with_kinds(dataset).values_list(
        "kinds", "user", "row__question_digest", "row__state__stage", "row__state__is_check"
    )
    uses = defaultdict(list)
    for kinds, user_id, question, stage, is_check in labels:
        for name in names.present_names(kinds):
            uses[name].append(_Use(user_id, question, is_check or stage not in _FINISHED))
    return uses
