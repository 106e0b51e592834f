"""The lead says who is right. That may correct a label, or exclude the row."""

from django.db import transaction

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.review import Difference, columns, differences
from evalapp.comparison.models import Review
from labeling.accounts.models import User
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import Item, Ledger, load_one
from labeling.annotation.leading import actions
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Step, Verdict

Right = Review.Right


def differences_of(dataset: Dataset, row_id: int, ratings: bool | None) -> list[Difference]:
    return differences(columns(dataset, row_id, ratings), list(Review.objects.filter(row=row_id)))


def record_review(
    dataset: Dataset,
    lead: User,
    row_id: int,
    key: str,
    right: str,
    note: str = "",
    *,
    verdict: str = "",
    evidence: Evidence | None = None,
    for_all_open: bool = False,
    ratings: bool | None = None,
) -> None:
    """`key` names the difference. `verdict` is the corrected label, where the judge is right."""
    note = note.strip()
    saw_scores(lead, [row_id])  # so that a correction can never pass for blind
    with transaction.atomic():
        ledger = load_one(dataset, row_id, lock=True)
        every = differences_of(dataset, row_id, ratings)
        chosen = next((difference for difference in every if difference.key == key), None)
        item = item_of(ledger, chosen) if chosen and right == Right.JUDGE else None
        corrects = item is not None and verdict not in ("", ledger.tally(item).verdict)
        is_repeated = _is_last_decision(row_id, key, right, note, lead) and not corrects
        if chosen is None:
            if is_repeated:
                return
            raise InputError("This difference is gone: the labels or the score have changed since.")
        decided = [chosen, *_same_for_other_pins(chosen, every)]
        if for_all_open and right != Right.JUDGE:  # labels are corrected one at a time
            decided += [difference for difference in every if not difference.review]
        if is_repeated and right != Right.FLAWED:
            decided = [difference for difference in decided if not difference.review]
        elif item:
            if not corrects:
                raise InputError(
                    "If the judge is right, choose the verdict that corrects the label."
                )
            reason = note or f"Corrected in the review of {chosen.column.pin.name}"
            actions.decide(dataset, lead, row_id, item, verdict, reason, evidence)
            # The correction proves right every judge that had said the same.
            remaining = {after.key for after in differences_of(dataset, row_id, ratings)}
            on_this_point = (other for other in every if other.point.key == chosen.point.key)
            decided += [other for other in on_this_point if other.key not in remaining]
        elif right == Right.FLAWED:
            actions.exclude(dataset, lead, [row_id], note or "Found flawed in the review")
            decided += [difference for difference in every if not difference.review]
        _store(dataset, lead, ledger, decided, right, note)


def _is_last_decision(row_id: int, key: str, right: str, note: str, lead: User) -> bool:
    """Whether this very decision is on record already, as after a second Enter."""
    short, _, point = key.partition("-")
    last = Review.objects.filter(row=row_id, pin__digest__startswith=short, point=point).last()
    return last is not None and (last.right, last.note, last.author) == (right, note, lead.username)


def _same_for_other_pins(chosen: Difference, every: list[Difference]) -> list[Difference]:
    """Two pins that say the same of the same thing are right or wrong together.

    A pin on which the lead has decided otherwise keeps that decision.
    """

    def substance(difference: Difference) -> tuple[object, ...]:
        point, column = difference.point, difference.column
        if point.step:
            return point.key, point.cause
        return point.cause, column.oracle, column.result.outcome, column.result.on_oracles_scale

    earlier = chosen.review.right if chosen.review else None
    return [
        other
        for other in every
        if other is not chosen and substance(other) == substance(chosen)
        if other.review is None or other.review.right == earlier
    ]


def _store(
    dataset: Dataset, lead: User, ledger: Ledger, decided: list[Difference], right: str, note: str
) -> None:
    if not (by_key := {difference.key: difference for difference in decided}):
        return
    Review.objects.bulk_create(
        Review(
            dataset=dataset,
            row=ledger.row,
            pin=difference.column.pin,
            point=difference.point.key,
            subject=difference.point.subject,
            cause=" ".join(difference.point.cause.keys),
            right=right,
            note=note,
            author=lead.username,
        )
        for difference in by_key.values()
    )
    pins = ", ".join(dict.fromkeys(difference.column.pin.short for difference in decided))
    said = f"Reviewed pin {pins} on row {ledger.row.key}: {right}."
    record(Kind.DECISION, said, dataset, lead.username)


def item_of(ledger: Ledger, difference: Difference) -> Item | None:
    """The one label that would be wrong if the judge were right, if there is just one."""
    point, column = difference.point, difference.column
    item = Item(Step.RATING) if column.oracle == Oracle.RATING and column.result.error else None
    if point.step and point.place is not None:
        item = next(iter(ledger.items(point.step)[point.place :]), None)
    return item if item in ledger.asked_items() else None


def judges_verdict(difference: Difference) -> str:
    """In the labels' own words, to start a correction from."""
    point, column = difference.point, difference.column
    if point.place is None:
        return str(round((column.result.on_oracles_scale or 0) * 4) + 1)
    matched = next(one for one in column.matched if one.step == point.step)
    said = [*matched.cells[point.place], *filter(None, [matched.gold[point.place]])]
    if point.step == Step.RELEVANCE:
        return "relevant" if said[0].passes else "irrelevant"
    if point.cause == Cause.EXTRACTION and not matched.cells[point.place]:
        return Verdict.NOT_A_CLAIM
    if point.cause & (Cause.DEFINITION | Cause.PASSED_BAD) or all(one.passes for one in said):
        return Verdict.SUPPORTED
    is_denied = point.step == Step.SUPPORT and any(one.verdict == "no" for one in said)
    return Verdict.CONTRADICTED if is_denied else Verdict.UNSUPPORTED
