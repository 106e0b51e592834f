"""Records who a lead says is right on a difference, which may correct a label or exclude a row."""

from django.db import transaction

from evalapp.comparison.disagreements.causes import Cause
from evalapp.comparison.disagreements.review import Difference, list_differences, load_columns
from evalapp.comparison.loading.labels import value_of_verdict
from evalapp.comparison.models import Review
from labeling.accounts.models import User
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.exposure import saw_scores
from labeling.annotation.labels.ledger import Item, Ledger, load_one
from labeling.annotation.leading import actions
from labeling.audit.log import Kind, record
from labeling.datasets.models import Dataset
from labeling.errors import InputError
from labeling.oracle.catalogue import Catalogue
from labeling.oracle.steps import STEPS, Step, Verdict

Right = Review.Right


def differences_of(dataset: Dataset, row_id: int, ratings: bool | None) -> list[Difference]:
    columns = load_columns(dataset, row_id, ratings)
    return list_differences(columns, list(Review.objects.filter(row=row_id)))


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
        on_row = differences_of(dataset, row_id, ratings)
        chosen = next((difference for difference in on_row if difference.key == key), None)
        item = item_of(ledger, chosen) if chosen and right == Right.JUDGE else None
        corrects = item is not None and verdict not in ("", ledger.tally(item).verdict)
        is_repeated = _is_last_decision(row_id, key, right, note, lead) and not corrects
        if chosen is None:
            if is_repeated:
                return
            raise InputError("This difference is gone: the labels or the score have changed since.")
        still_open = [difference for difference in on_row if not difference.review]
        decided = [chosen, *_same_for_other_pins(chosen, on_row)]
        if for_all_open and right != Right.JUDGE:  # labels are corrected one at a time
            decided += still_open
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
            on_this_point = (other for other in on_row if other.point.key == chosen.point.key)
            decided += [other for other in on_this_point if other.key not in remaining]
        elif right == Right.FLAWED:
            actions.exclude(dataset, lead, [row_id], note or "Found flawed in the review")
            decided += still_open
        _store(dataset, lead, ledger, decided, right, note)


def _is_last_decision(row_id: int, key: str, right: str, note: str, lead: User) -> bool:
    """Whether this very decision is on record already, as after a second Enter."""
    short, _, point = key.partition("-")
    last = Review.objects.filter(row=row_id, pin__digest__startswith=short, point=point).last()
    return last is not None and (last.right, last.note, last.author) == (right, note, lead.username)


def _same_for_other_pins(chosen: Difference, on_row: list[Difference]) -> list[Difference]:
    """Two pins that say the same of the same thing are right or wrong together.

    A pin on which the lead has decided otherwise keeps that decision.
    """

    def substance(difference: Difference) -> tuple[object, ...]:
        point, column = difference.point, difference.column
        if point.step:
            return point.key, point.cause
        return point.cause, column.oracle, column.result.outcome, column.result.on_oracles_scale

    earlier = chosen.review.right if chosen.review else None
    alike = [
        other for other in on_row if other is not chosen and substance(other) == substance(chosen)
    ]
    return [other for other in alike if other.review is None or other.review.right == earlier]


def _store(
    dataset: Dataset, lead: User, ledger: Ledger, decided: list[Difference], right: str, note: str
) -> None:
    if not decided:
        return
    by_key = {difference.key: difference for difference in decided}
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
    sentence = f"Reviewed pin {pins} on row {ledger.row.key}: {right}."
    record(Kind.DECISION, sentence, dataset, lead.username)


def item_of(ledger: Ledger, difference: Difference) -> Item | None:
    """The one label that would be wrong if the judge were right, if there is just one."""
    point, column = difference.point, difference.column
    spec = ledger.catalogue.oracles.get(column.oracle)
    items = []
    if point.step and point.place is not None:
        items = ledger.items(point.step)[point.place :]
    elif spec and len(spec.steps) == 1 and column.result.error:
        items = [Item(step) for step in spec.steps if ledger.catalogue.steps[step].is_about_row]
    return items[0] if items and items[0] in ledger.asked_items() else None


def judges_verdict(catalogue: Catalogue, difference: Difference) -> str:
    """The label that would agree with the judge, for a difference that has an `item_of`."""
    point, column = difference.point, difference.column
    if point.step is None or point.place is None:
        return _verdict_for_score(catalogue, column.oracle, column.result.on_oracles_scale or 0)
    step_spec = STEPS[point.step]
    good, bad, *_ = step_spec.verdicts
    matched = column.matched_on(point.step)
    assert matched
    cell, gold = matched.cells[point.place], matched.gold[point.place]
    verdicts = [*cell, gold] if gold else cell
    if step_spec.per_chunk:
        return good if verdicts[0].passes else bad
    if point.cause == Cause.EXTRACTION and not cell:
        return Verdict.NOT_A_CLAIM
    if point.cause & (Cause.DEFINITION | Cause.PASSED_BAD) or all(said.passes for said in verdicts):
        return good
    is_denied = point.step == Step.SUPPORT and any(said.verdict == "no" for said in verdicts)
    return Verdict.CONTRADICTED if is_denied else bad


def _verdict_for_score(catalogue: Catalogue, oracle: str, score: float) -> str:
    """For an oracle of one step about the whole row. It takes the verdicts as evenly spaced."""
    spec = catalogue.oracles[oracle]
    (step,) = spec.steps
    sure = catalogue.steps[step].sure_verdicts
    rising = sorted(sure, key=lambda verdict: value_of_verdict(spec, step, verdict) or 0)
    return rising[round(min(max(score, 0), 1) * (len(rising) - 1))]
