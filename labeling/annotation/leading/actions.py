"""What a lead does to rows: decide, revise, correct, exclude, choose checks, change settings."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db import transaction
from django.db.models import Q

from labeling.accounts.models import User
from labeling.annotation.labelling.queue import update_states
from labeling.annotation.labels import claims
from labeling.annotation.labels.carrying import carry_over
from labeling.annotation.labels.chunks_only import open_to_tool_results
from labeling.annotation.labels.evidence import Evidence, evidence_for
from labeling.annotation.labels.exposure import is_blind
from labeling.annotation.labels.ledger import (
    BATCH,
    Item,
    Ledger,
    in_batches,
    load,
    load_one,
    writing_together,
)
from labeling.annotation.labels.suggestions import Suggester
from labeling.annotation.leading.twins import with_twins
from labeling.annotation.models import Event, Label, Origin, RowState, Sampling, Source, Stage
from labeling.audit.log import Kind, record
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.oracle.kinds import verdicts_with_kinds
from labeling.oracle.steps import PARTS, Part, Step, Verdict
from labeling.pacing import one_of_many_transactions
from labeling.text.plurals import counted

NOT_ASKED = "This is no longer asked of the row: its claims or questions may have changed."
_SETTINGS_THAT_CHANGE_ROWS = {"labels_per_row", "overlap_percent", "extra_steps", "model_labelled"}
_MOST_KEYS_LOGGED = 20
_ABANDONED_AFTER = 3  # seconds in which no stale row was worked out


@transaction.atomic
def decide(
    dataset: Dataset,
    lead: User,
    row_id: int,
    item: Item,
    verdict: str,
    reason: str,
    evidence: Evidence | None = None,
    kinds: Sequence[str] = (),
) -> None:
    """With a bad verdict, `kinds` replace the kinds of error that the annotators gave."""
    ledger = load_one(dataset, row_id, lock=True)
    if item not in ledger.asked_items():
        raise InputError(NOT_ASKED)
    if verdict == Verdict.UNSURE:
        raise InputError("A decision cannot be unsure.")
    only_names_kinds = bool(kinds) and verdict == ledger.tally(item).verdict
    if not (reason.strip() or only_names_kinds):
        raise InputError("Give a reason.")
    decision = _new_decision(ledger, lead, item, verdict, reason.strip())
    step_spec = ledger.catalogue.steps[item.step]
    located = evidence_for(step_spec, verdict, evidence, ledger.row.source_texts)
    decision.evidence = Suggester(ledger).evidence_to_store(item, verdict, located, lead)
    last = ledger.decision(item)
    if verdict in verdicts_with_kinds(step_spec):
        decision.kinds = ledger.kind_names.to_store(kinds, replaced=last)
    if not last or last.content != decision.content:
        ledger.append([decision])
        ledger.save()
        carry_over(dataset, [ledger.row])
        record(Kind.DECISION, f"Decided {verdict} on row {ledger.row.key}.", dataset, lead.username)


def _new_decision(ledger: Ledger, lead: User, item: Item, verdict: str, reason: str) -> Label:
    return Label(
        row=ledger.row,
        step=item.step,
        claim_id=item.claim_id,
        chunk=item.chunk,
        verdict=verdict,
        note=reason,
        annotator=lead.username,
        user=lead,
        is_decision=True,
        blind=is_blind(lead, ledger.row.pk),
        reference_version=ledger.row.reference_version,
    )


@transaction.atomic
def revise(
    dataset: Dataset, lead: User, row_id: int, part: Part, texts: Sequence[str], reason: str
) -> None:
    """Labels on unchanged claims stay. The row returns to the queue for the others."""
    if not 0 < len(texts) <= claims.MAX_CLAIMS:
        raise InputError(f"A claim set holds 1 to {claims.MAX_CLAIMS:,} claims.")
    ledger = load_one(dataset, row_id, lock=True)
    wordings = claims.placed_wordings(ledger, part, texts)
    claims.set_claims(ledger, part, wordings, lead.username, reason, blind=is_blind(lead, row_id))
    claims.fix_claims(ledger, part)
    _clear_flag(ledger, lead.username)
    ledger.save()
    carry_over(dataset, [ledger.row])
    record(Kind.DECISION, f"Revised the claims of row {ledger.row.key}.", dataset, lead.username)


def claim_lines(ledger: Ledger, part: Part) -> str:
    """What a revision starts from: one claim a line."""
    current = ledger.current_claims(part) or claims.draft_wordings(ledger, part)
    return "\n".join(claims.with_single_spaces(claim.text) for claim in current)


def replace_reference(ledger: Ledger, author: str, reference: str) -> bool:
    """Outdates the labels that used the old one. The caller saves the ledger."""
    row = ledger.row
    if reference == row.reference:
        return False
    replaced = Event(row_id=row.pk, kind=Event.Kind.REFERENCE, author=author, text=row.reference)
    ledger.writes.insert([replaced])
    row.reference = reference
    row.reference_version += 1
    ledger.writes.update(row, "reference", "reference_version")
    claims.set_claims(ledger, Part.REFERENCE, [], author, "The reference was corrected")
    ledger.state.fixed_parts = [part for part in ledger.state.fixed_parts if part != Part.REFERENCE]
    return True


def correct_reference(dataset: Dataset, lead: User, row_ids: Sequence[int], reference: str) -> int:
    """Corrects one question's reference in every RAG version, so that all share the same one."""
    questions: set[str] = set()
    for batch in in_batches(row_ids):
        questions.update(Row.objects.filter(pk__in=batch).values_list("question_digest", flat=True))
    if len(questions) > 1:
        raise InputError(
            f"A reference answers one question, and these rows ask {len(questions):,}. "
            "Nothing was changed."
        )
    same_question = list(Row.objects.of(dataset).filter(question_digest__in=questions))
    chosen_ids = set(row_ids)
    corrected = with_twins([row for row in same_question if row.pk in chosen_ids], same_question)
    changed = []
    for ledger in _edit_each(dataset, [row.pk for row in corrected]):
        if replace_reference(ledger, lead.username, reference):
            changed.append(ledger.row.key)
    carry_over(dataset, corrected[:1])  # another version may have labels on this very reference
    return _log_change(dataset, lead, "Replaced the reference of", changed)


def label_again(dataset: Dataset, author: str, row_ids: Iterable[int]) -> int:
    """Of these rows, those labelled against their chunks alone go back into the queue."""
    dataset.require_open()
    changed = [
        ledger.row.key
        for ledger in _edit_each(dataset, row_ids)
        if open_to_tool_results(ledger, author)
    ]
    if changed:
        message = f"Made the results of tools sources of {counted(len(changed), 'row')}."
        record(Kind.DECISION, message, dataset, author)
    return len(changed)


def exclude(dataset: Dataset, lead: User, row_ids: Iterable[int], reason: str) -> int:
    if not reason.strip():
        raise InputError("Give a reason for the exclusion.")
    changed = []
    for ledger in _edit_each(dataset, row_ids):
        if not ledger.state.exclusion:
            ledger.state.exclusion = reason.strip()
            ledger.state.flag = ""
            ledger.row.events.create(
                kind=Event.Kind.EXCLUDED,
                author=lead.username,
                text=reason,
                blind=is_blind(lead, ledger.row.pk),
            )
            changed.append(ledger.row.key)
    return _log_change(dataset, lead, "Excluded", changed)


def include(dataset: Dataset, lead: User, row_ids: Iterable[int]) -> int:
    changed = {}
    for ledger in _edit_each(dataset, row_ids):
        if ledger.state.exclusion:
            ledger.state.exclusion = ""
            ledger.row.events.create(kind=Event.Kind.INCLUDED, author=lead.username)
            changed[ledger.row.pk] = ledger.row.key
    for batch in in_batches(changed):  # while they were excluded, their labels reached no other row
        carry_over(dataset, list(Row.objects.filter(pk__in=batch).only("question_digest")))
    return _log_change(dataset, lead, "Included again", list(changed.values()))


def _log_change(dataset: Dataset, lead: User, action: str, keys: list[str]) -> int:
    """Writes the audit log's entry on these rows, and returns their count."""
    if keys:
        count = counted(len(keys), "row")
        named = ", ".join(keys[:_MOST_KEYS_LOGGED])
        ending = ", …" if len(keys) > _MOST_KEYS_LOGGED else "."
        record(Kind.DECISION, f"{action} {count}: {named}{ending}", dataset, lead.username)
    return len(keys)


def clear_flags(dataset: Dataset, lead: User, row_ids: Iterable[int]) -> int:
    return sum(_clear_flag(ledger, lead.username) for ledger in _edit_each(dataset, row_ids))


def _clear_flag(ledger: Ledger, author: str) -> bool:
    if not ledger.state.flag:
        return False
    ledger.state.flag = ""
    ledger.row.events.create(kind=Event.Kind.UNFLAGGED, author=author)
    return True


def make_checks(dataset: Dataset, lead: User, row_ids: Iterable[int]) -> int:
    """The lead takes the present verdicts as their decision. Unsettled rows are passed over."""
    made = []
    for ledger in _edit_each(dataset, row_ids):
        if ledger.state.stage != Stage.DONE or not ledger.state.verdicts:
            continue
        for item in ledger.items(Step.SUPPORT):
            verdict = ledger.tally(item).verdict
            if verdict and not ledger.decision(item):
                decision = _new_decision(ledger, lead, item, verdict, "Confirmed for a check row")
                agreeing = [label for label in ledger.counted(item) if label.verdict == verdict]
                decision.evidence = next(
                    (label.evidence for label in agreeing if label.evidence), None
                )
                ledger.append([decision])
        ledger.state.is_check = True
        made.append(ledger.row.key)
    return _log_change(dataset, lead, "Confirmed the verdicts, for checks, of", made)


def drop_checks(dataset: Dataset, row_ids: Iterable[int]) -> int:
    return update_states(dataset.pk, row_ids, Q(is_check=True), is_check=False)


def apply_settings(dataset: Dataset, changed: Collection[str] = ()) -> None:
    """Saves the named settings, and settles every row again if they bear on the rows.

    The same transaction marks the rows as stale, so another process can finish if this one dies.
    """
    with transaction.atomic():
        lock_dataset(dataset.pk)
        if changed:
            dataset.save(update_fields=changed)  # Someone else may have just changed the others.
            record(Kind.SETTING, f"Changed {', '.join(changed)}.", dataset)
            if _SETTINGS_THAT_CHANGE_ROWS.isdisjoint(changed):
                return
        mark_stale(dataset)
    settle_stale_rows_of(dataset)


def mark_stale(dataset: Dataset) -> None:
    """Call it under the dataset's lock, in the transaction that changes what the rows rest on."""
    RowState.objects.filter(dataset=dataset).update(is_stale=True)


def settle_stale_rows_of(dataset: Dataset) -> None:
    while _settle_stale_batch(dataset):
        pass


def settle_stale_rows() -> None:
    """Settles the rows of any dataset that a migration has marked or a killed process has left."""
    stale = RowState.objects.filter(is_stale=True)
    for dataset in Dataset.objects.filter(pk__in=stale.values("dataset")):
        settle_stale_rows_of(dataset)


def take_over_stale_rows() -> None:
    """Settles stale rows, unless another process is doing so.

    Two processes would each fill the pauses that the other leaves for annotators.
    """
    stale = RowState.objects.filter(is_stale=True)
    count = stale.count()
    if count:
        time.sleep(_ABANDONED_AFTER)
        if stale.count() == count:
            settle_stale_rows()


@one_of_many_transactions()
def _settle_stale_batch(dataset: Dataset) -> bool:
    """Returns whether there was a stale row."""
    lock_dataset(dataset.pk)
    stale = RowState.objects.filter(dataset=dataset, is_stale=True)
    ledgers = load(dataset, stale.values_list("pk", flat=True)[:BATCH], lock=True)
    for ledger in ledgers:
        by_models = [label for label in ledger.history if label.source == Source.MODEL]
        if not ledger.state.fixed_parts and any(map(ledger.counts, by_models)):
            accept_imported(ledger)  # They did not count when they were imported.
        ledger.state.is_stale = False
        ledger.save()
    return bool(ledgers)


def accept_imported(ledger: Ledger) -> None:
    """Imported labels fix their claims, need no second label, and are taken for a sample."""
    state = ledger.state
    imported = [label for label in ledger.history if label.origin == Origin.IMPORTED]
    counting = [label for label in imported if ledger.counts(label)]
    if counting:
        state.required = 1
    labelled_ids = {label.claim_id for label in counting}
    for part in PARTS:
        if any(claim.id in labelled_ids for claim in ledger.current_claims(part)):
            claims.fix_claims(ledger, part)
    if (counting or ledger.ratings) and state.sampling == Sampling.UNREACHED:
        state.sampling = Sampling.IN_TURN


def _edit_each(dataset: Dataset, row_ids: Iterable[int]) -> Iterator[Ledger]:
    """Yields each row's locked ledger, and then saves it. The caller must not stop early."""
    for batch in in_batches(row_ids):
        with one_of_many_transactions():
            ledgers = load(dataset, batch, lock=True)
            yield from ledgers
            save_all(ledgers)


def save_all(ledgers: Sequence[Ledger]) -> None:
    """Settles and saves each row, which is then back in the queue if it needs more labels."""
    with writing_together(ledgers):
        for ledger in ledgers:
            ledger.save()
