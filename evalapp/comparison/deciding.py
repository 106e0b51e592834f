"""The lead says who is right. That may correct a label, or exclude the row."""

from django.db import transaction

from evalapp.comparison.causes import Cause
from evalapp.comparison.models import Review
from evalapp.comparison.review import Difference, columns, differences
from labeling.accounts.models import User
from labeling.annotation import leading
from labeling.annotation.evidence import Evidence
from labeling.annotation.exposure import saw_scores
from labeling.annotation.ledger import Item, Ledger, load_one
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Step, Verdict

Right = Review.Right


def differences_of(dataset: Dataset, row_id: int, ratings: bool) -> list[Difference]:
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
    ratings: bool = False,
) -> None:
    """`key` names the difference. `verdict` is the corrected label, where the judge is right."""
    every = differences_of(dataset, row_id, ratings)
    if (chosen := next((one for one in every if one.key == key), None)) is None:
        raise InputError("This difference is gone: the labels or the score have changed since.")
    for_all_open &= right != Right.JUDGE  # labels are corrected one at a time
    others = [one for one in every if one is not chosen and not one.review] if for_all_open else []
    saw_scores(lead, [row_id])  # so that a correction can never pass for blind
    with transaction.atomic():
        ledger = load_one(dataset, row_id, lock=True)
        if right == Right.JUDGE and (item := item_of(ledger, chosen)):
            if verdict in ("", ledger.tally(item).verdict):
                raise InputError(
                    "If the judge is right, choose the verdict that corrects the label."
                )
            reason = note.strip() or f"Corrected in the review of {chosen.column.pin.name}"
            leading.decide(dataset, lead, row_id, item, verdict, reason, evidence)
        elif right == Right.FLAWED:
            leading.exclude(dataset, lead, [row_id], note.strip() or "Found flawed in the review")
        Review.objects.bulk_create(
            Review(
                dataset=dataset,
                row_id=row_id,
                pin=one.column.pin,
                point=one.point.key,
                subject=one.point.subject,
                cause=" ".join(one.point.cause.keys),
                right=right,
                note=note.strip(),
                author=lead.username,
            )
            for one in (chosen, *others)
        )
        said = f"Reviewed pin {chosen.column.pin.short} on row {ledger.row.key}: {right}."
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
        return str(round((column.result.value or 0) * 4) + 1)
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
