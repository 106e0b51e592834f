"""Carries out the action that `ActionForm` names, for the Rows page and for the API."""

from collections.abc import Callable

from labeling.accounts.models import User
from labeling.annotation.labelling import queue
from labeling.annotation.leading import actions
from labeling.annotation.practice.rows import choose_rows, drop_rows
from labeling.datasets.models import Dataset


def apply_action(
    dataset: Dataset, lead: User, action: str, row_ids: list[int], *, member: User | None, text: str
) -> int:
    """Returns how many of the rows the action changed. The form has checked its arguments."""
    if action == "assign":
        assert member
        return queue.assign(dataset, row_ids, member)
    by_name: dict[str, Callable[[], int]] = {
        "unassign": lambda: queue.unassign(dataset, row_ids),
        "first": lambda: queue.set_priority(dataset, row_ids, 1),
        "in_turn": lambda: queue.set_priority(dataset, row_ids, 0),
        "exclude": lambda: actions.exclude(dataset, lead, row_ids, text),
        "include": lambda: actions.include(dataset, lead, row_ids),
        "reference": lambda: actions.correct_reference(dataset, lead, row_ids, text),
        "unflag": lambda: actions.clear_flags(dataset, lead, row_ids),
        "check": lambda: actions.make_checks(dataset, lead, row_ids),
        "label_again": lambda: actions.label_again(dataset, lead.username, row_ids),
        "uncheck": lambda: actions.drop_checks(dataset, row_ids),
        "practise": lambda: choose_rows(dataset, row_ids),
        "unpractise": lambda: drop_rows(dataset, row_ids),
    }
    return by_name[action]()
