"""Taking a hidden import back in short transactions, from wherever an earlier attempt stopped."""

from collections import defaultdict
from dataclasses import asdict

from django.db import transaction
from django.db.models import Q, QuerySet

from evalapp.files.imports.decisions import remove_decisions
from evalapp.files.imports.erasing import delete_rows
from evalapp.files.imports.journal.carrying import (
    in_batches_of_questions,
    ledgers_by_question,
    row_ids_by_question,
)
from evalapp.files.imports.journal.question_undo import QuestionUndo, Undone
from evalapp.files.imports.prompts import remove_prompts
from evalapp.files.job_results import erase_results
from evalapp.files.models import JournalEntry, Receipt
from evalapp.judging.models import Score
from evalapp.own_questions.importing import remove_questions
from labeling import sql
from labeling.annotation.labels.ledger import in_batches, load
from labeling.annotation.leading.actions import save_all
from labeling.annotation.models import Label, Origin, Source
from labeling.audit import log
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Dataset, Import
from labeling.pacing import one_of_many_transactions


def take_back_leftovers(dataset: Dataset) -> None:
    """Takes back what a killed import or undo has left. The caller holds `sole_importer`."""
    for hidden in dataset.imports.filter(published=False).order_by("-pk"):
        take_back(hidden)


def take_back(hidden: Import) -> Undone:
    """Takes back an import that failed or is being undone. The caller holds `sole_importer`."""
    receipt, _ = Receipt.objects.get_or_create(of=hidden)
    receipt.of = hidden
    is_an_undo = receipt.undone is not None
    undone = Undone(**(receipt.undone or {}))

    def note_progress() -> None:
        if is_an_undo:
            Receipt.objects.filter(pk=receipt.pk).update(undone=asdict(undone))

    erase_results(hidden.dataset)
    with sql.synced_later():
        _take_back_decisions(receipt)
        _take_back_model_labelled(receipt)
        old_scores = _scores_without_journal(receipt)
        for batch in in_batches_of_questions(_questions_to_restore(hidden, old_scores)):
            with one_of_many_transactions():
                ledgers = load(hidden.dataset, batch, lock=True)
                entries = entries_by_row(batch)
                for versions in ledgers_by_question(ledgers):
                    QuestionUndo(receipt, versions, entries, old_scores).run(undone)
                note_progress()
        for batch in in_batches(hidden.rows.values_list("pk", flat=True)):
            with one_of_many_transactions():
                delete_rows(batch)
                undone.removed += len(batch)
                note_progress()
    erase_results(hidden.dataset)  # A job that began meanwhile may have read what is gone now.
    with transaction.atomic():
        remove_prompts(receipt)
        _take_back_questions(receipt)
        if is_an_undo:
            message = f"Undid import {hidden.pk}, of {hidden.file_name}: {undone}"
            log.record(log.Kind.DELETION, message, hidden.dataset, receipt.undone_by)
        Import.objects.filter(pk=hidden.pk).delete()
    return undone


def entries_by_row(row_ids: list[int]) -> dict[int, list[JournalEntry]]:
    entries = defaultdict(list)
    for entry in JournalEntry.objects.filter(row__in=row_ids).order_by("pk"):
        entries[entry.row_id].append(entry)
    return entries


def _questions_to_restore(hidden: Import, old_scores: dict[int, list[int]]) -> list[list[int]]:
    """The row ids of each question for which deleting the import's own rows is not enough."""
    entries = JournalEntry.objects.filter(Q(of=hidden) | Q(row__in=hidden.rows.values("pk")))
    journaled = {*entries.values_list("row", flat=True), *old_scores}
    copies = Label.objects.filter(row__dataset=hidden.dataset, origin=Origin.CARRIED)
    with_copies = set(copies.values_list("row", flat=True).distinct())
    added = set(hidden.rows.values_list("pk", flat=True))
    questions = []
    for row_ids in row_ids_by_question(hidden.dataset).values():
        may_have_given_copies = with_copies.intersection(row_ids) and added.intersection(row_ids)
        if journaled.intersection(row_ids) or may_have_given_copies:
            questions.append(row_ids)
    return questions


def _scores_without_journal(receipt: Receipt) -> dict[int, list[int]]:
    """The ids, by row id, of the scores that an import older than the journal gave stored rows."""
    scores = defaultdict(list)
    for batch in in_batches(receipt.scores):
        for pk, row_id in Score.objects.filter(pk__in=batch).values_list("pk", "row"):
            scores[row_id].append(pk)
    return scores


def _later_receipts(receipt: Receipt) -> QuerySet[Receipt]:
    standing = Receipt.objects.filter(of__dataset=receipt.of.dataset_id, of__published=True)
    return standing.filter(pk__gt=receipt.pk).order_by("pk")


@transaction.atomic
def _take_back_decisions(receipt: Receipt) -> None:
    """A later import that also brought a lead's decisions inherits them. Otherwise they go."""
    if not receipt.decisions:
        return
    if heir := _later_receipts(receipt).filter(decisions__isnull=False).first():
        heir.decisions = receipt.decisions
        heir.save(update_fields=["decisions"])
    else:
        remove_decisions(receipt.of.dataset, receipt.decisions)
    Receipt.objects.filter(pk=receipt.pk).update(decisions=None)


def _take_back_questions(receipt: Receipt) -> None:
    """A question that has to stay is inherited by a later import that also brought it."""
    if not receipt.own_questions:
        return
    lock_dataset(receipt.of.dataset_id)
    for key, (before, after) in remove_questions(receipt.of.dataset, receipt.own_questions).items():
        for heir in _later_receipts(receipt):
            if key in heir.own_questions and heir.own_questions[key][0] == after:
                heir.own_questions[key][0] = before
                heir.save(update_fields=["own_questions"])
                break


def _take_back_model_labelled(receipt: Receipt) -> None:
    """A later import that also asked for the mark inherits it. Otherwise the mark goes."""
    if not receipt.marked_model_labelled:
        return
    dataset = receipt.of.dataset
    if heir := _later_receipts(receipt).filter(marked_model_labelled__isnull=False).first():
        with transaction.atomic():
            Receipt.objects.filter(pk=heir.pk).update(marked_model_labelled=True)
            receipt.of.journal.filter(kind=JournalEntry.Kind.COUNTED).update(of=heir.pk)
        return
    dataset.model_labelled = False
    dataset.save(update_fields=["model_labelled"])
    model_labels = Label.objects.filter(row__dataset=dataset, source=Source.MODEL)
    for batch in in_batches(model_labels.values_list("row", flat=True).distinct()):
        with one_of_many_transactions():
            save_all(load(dataset, batch, lock=True))
