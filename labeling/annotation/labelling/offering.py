"""Chooses the kinds of error that an annotator is offered, without telling of others' labels."""

from collections import defaultdict

from labeling.accounts.models import User
from labeling.annotation.labels.kind_names import KindNames
from labeling.annotation.labels.replacing import present_labels_with_kinds
from labeling.annotation.models import Stage
from labeling.datasets.models import Dataset, Row

_FINISHED = (Stage.DONE, Stage.DISPUTED)


def offered_kinds(dataset: Dataset, user: User, row: Row) -> list[str]:
    """In alphabetical order and without counts, since either could point at a recent row.

    A kind that others gave on just one question may describe that question's answer. It is held
    back on that question, and on every other one while that question can still be handed out.
    Otherwise it would be seen to leave the list when its row comes up.
    """
    names = KindNames(dataset)
    uses = present_labels_with_kinds(dataset).values_list(
        "kinds", "user", "row__question_digest", "row__state__stage", "row__state__is_check"
    )
    questions: dict[str, set[str]] = defaultdict(set)
    own, telling = set(), set()
    for kinds, user_id, question, stage, is_check in uses:
        for name in names.present_names(kinds):
            questions[name].add(question)
            if user_id == user.pk:
                own.add(name)
            if question == row.question_digest or is_check or stage not in _FINISHED:
                telling.add(name)
    held_back = {name for name in telling - own if len(questions[name]) == 1}
    return names.present_names(questions.keys() - held_back)
