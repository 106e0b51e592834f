"""Builds the sheets of a practice. Each has its solutions, so that the page gives the feedback."""

from copy import copy

from labeling.accounts.models import User
from labeling.annotation.labelling.sheet import make_page_sheet
from labeling.annotation.labels.evidence import as_read
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import Item, Ledger, load
from labeling.annotation.models import Turn
from labeling.annotation.practice.examples import EXAMPLES, as_ledger
from labeling.annotation.practice.rows import chosen_rows
from labeling.datasets.models import Dataset
from labeling.oracle.tally import NOT_SUPPORTED, REJECTIONS
from labeling.text.storable import Json, digest

_TIP_FOR_A_LEADS_ROW = "Label this row, then submit it to see what your team settled on."
_NOBODY = 0  # No account has this id, so the sheet shows nobody's labels as the person's own.


def practice_sheets(dataset: Dataset, user: User) -> list[Json]:
    row_ids = list(chosen_rows(dataset).values_list("pk", flat=True))
    if not row_ids:
        return [_sheet(as_ledger(example), example.tip) for example in EXAMPLES]
    # Whoever has seen a row's verdicts cannot label it blind any more, should it be reopened.
    saw_scores(user, row_ids)
    without_hints = copy(dataset)
    without_hints.assisted = False
    return [_sheet(ledger, _TIP_FOR_A_LEADS_ROW) for ledger in load(without_hints, row_ids)]


def _sheet(ledger: Ledger, tip: str) -> Json:
    # A check row is asked in full, however many labels it has. This turn is never stored.
    turn = Turn(dataset_id=0, user_id=_NOBODY, is_check=True)
    sheet = make_page_sheet(ledger, turn)
    for step in sheet["steps"]:
        step["verdicts_with_kinds"] = []
        step["solutions"] = [_solution(ledger, item) for item in ledger.items(step["name"])]
    # The page draws a row anew only if the key is another.
    key = f"practice:{digest(ledger.row.pk, ledger.row.answer)}"
    return sheet | {"key": key, "lapsed": False, "tip": tip}


def _solution(ledger: Ledger, item: Item) -> Json | None:
    """The verdicts that are right, and why. None where people's marks on a scale differ."""
    settled = ledger.tally(item).settled
    if settled is None:
        return None
    right = list(REJECTIONS) if settled == NOT_SUPPORTED else [settled]
    # The decision comes last in that list, and says the most.
    labels = reversed(ledger.counted_with_decision(item))
    agreeing = [label for label in labels if label.verdict in right]
    # A note that was written in sight of the scores may give one away.
    reasons = [label.note for label in agreeing if label.note and label.blind]
    passages = [as_read(label.evidence, ledger.row.sources) for label in agreeing if label.evidence]
    return {
        "verdicts": right,
        "reason": next(iter(reasons), ""),
        "passage": next(iter(passages), ""),
    }
