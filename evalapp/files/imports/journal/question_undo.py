"""Taking an import back from the rows of one question.

Labels are carried between the RAG versions of a question, so its rows are undone together.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from evalapp.files.imports.journal.entries import (
    EVENTS,
    LABELS,
    RATINGS,
    REVIEWS,
    SCORES,
    changes_its_row,
)
from evalapp.files.imports.journal.first_entries import first_entry
from evalapp.files.imports.journal.restored_batch import RestoredBatch
from evalapp.files.imports.journal.restoring import AspectRestorer
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.labels.claims import with_single_spaces
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Label, Origin

_CARRYING = (JournalEntry.Kind.CARRIED, JournalEntry.Kind.CARRIED_AGAIN)


@dataclass
class Undone:
    """How many rows an undo has dealt with in each way. A receipt stores these fields."""

    removed: int = 0
    kept: int = 0  # rows that the import added, and that a later import also brought
    restored: int = 0  # stored rows that the import had changed
    partly_restored: int = 0  # stored rows on which a part of the change has to stay

    def __str__(self) -> str:
        phrases = [f"{self.removed:,} removed"]
        if self.kept:
            phrases.append(f"{self.kept:,} kept because a later import also brought them")
        if self.restored:
            phrases.append(f"{self.restored:,} restored")
        if self.partly_restored:
            phrases.append(f"{self.partly_restored:,} restored in part")
        return ", ".join(phrases) + "."


@dataclass
class _RowPlan:
    """What the undo is to do with one row."""

    ledger: Ledger
    entries: list[JournalEntry]  # the row's entries of every import, the oldest first
    to_revert: list[JournalEntry]  # the entries that the undo takes back, the oldest first
    keeper_id: int | None = None  # the later import that takes the row over
    is_removed: bool = False
    is_fully_restored: bool = True

    def standing_after(self, entry: JournalEntry) -> list[JournalEntry]:
        """The later entries that are not taken back. An unsaved entry counts as the oldest."""
        standing = (later for later in self.entries if later not in self.to_revert)
        return [later for later in standing if later.pk > (entry.pk or 0)]


class QuestionUndo:
    """Decides what becomes of one question's rows. `taking_back` stores that, for many at once."""

    def __init__(
        self,
        receipt: Receipt,
        ledgers: list[Ledger],
        entries: dict[int, list[JournalEntry]],
        old_scores: dict[int, list[int]],
    ) -> None:
        """`entries` and `old_scores` go by row id.

        `old_scores` stands in for the entries of an import that is older than the journal.
        """
        self._receipt, self._import = receipt, receipt.of
        self._plans = [
            self._plan_row(ledger, entries.get(ledger.row.pk, []), old_scores.get(ledger.row.pk))
            for ledger in ledgers
        ]
        self._staying = [plan for plan in self._plans if not plan.is_removed]
        self._touched: list[_RowPlan] = []
        self.has_later_work = self._has_later_work()
        self.ids_to_delete: dict[str, set[int]] = defaultdict(set)  # by kind of record
        for plan in self._staying:
            self._mark_added_records(plan)
        self._mark_carried_copies()

    @property
    def staying_ids(self) -> list[int]:
        return [plan.ledger.row.pk for plan in self._staying]

    @property
    def removed_ids(self) -> list[int]:
        return [plan.ledger.row.pk for plan in self._plans if plan.is_removed]

    @property
    def touched_ids(self) -> list[int]:
        """The rows that `restore_rows` has changed."""
        return [plan.ledger.row.pk for plan in self._touched]

    def restore_rows(self, batch: RestoredBatch) -> None:
        """The caller has deleted the records in `ids_to_delete`."""
        self._touched = [plan for plan in self._staying if self._restore_row(plan, batch)]

    def _plan_row(
        self, ledger: Ledger, entries: list[JournalEntry], old_scores: list[int] | None
    ) -> _RowPlan:
        entries_of_import = [entry for entry in entries if entry.of_id == self._import.pk]
        plan = _RowPlan(ledger, entries, entries_of_import)
        if old_scores:
            plan.to_revert.insert(
                0, JournalEntry(kind=JournalEntry.Kind.BROUGHT, added={SCORES: old_scores})
            )
            plan.is_fully_restored = False  # Nothing records what else the import changed.
        if ledger.row.imported_by_id != self._import.pk:
            return plan
        bringing_import_ids = [
            entry.of_id for entry in entries if entry.kind == JournalEntry.Kind.BROUGHT
        ]
        plan.keeper_id = next((pk for pk in bringing_import_ids if pk != self._import.pk), None)
        plan.is_removed = plan.keeper_id is None
        # An import has no entry for a row that it added, unless it took the row over in an undo.
        if plan.keeper_id and self._receipt.last_ids and self._import.pk not in bringing_import_ids:
            plan.to_revert.insert(0, first_entry(self._receipt, ledger, entries))
        return plan

    def _has_later_work(self) -> bool:
        """Whether the question has had imports or labels since, which may need carrying anew."""
        import_id = self._import.pk
        for plan in self._plans:
            if plan.ledger.row.imported_by_id > import_id:
                return True
            for entry in plan.entries:
                is_from_an_undo = (
                    entry.of_id == import_id and entry.kind == JournalEntry.Kind.CARRIED_AGAIN
                )
                if entry.of_id > import_id or is_from_an_undo:
                    return True
            for label in plan.ledger.history:
                if label.origin == Origin.LABELLED and label.created > self._import.created:
                    return True
        return False

    def _mark_added_records(self, plan: _RowPlan) -> None:
        """Marks each record that the import added for deletion, unless an heir inherits it."""
        for entry in plan.to_revert:
            later_entries = plan.standing_after(entry)
            for kind in (LABELS, RATINGS, SCORES, REVIEWS, EVENTS):
                for pk in entry.added.get(kind, []):
                    heirs = (later for later in later_entries if pk in later.repeated.get(kind, []))
                    if heir := next(heirs, None):
                        heir.added.setdefault(kind, []).append(pk)
                        plan.is_fully_restored = False
                    else:
                        self.ids_to_delete[kind].add(pk)

    def _mark_carried_copies(self) -> None:
        """Marks each carried label whose original is deleted, whoever caused the copy."""
        labels = (label for plan in self._staying for label in plan.ledger.history)
        has_copies = any(label.origin == Origin.CARRIED for label in labels)
        original_ids = self._lost_originals() if has_copies else {}
        for plan in self._staying:
            for label, content in _labels_with_content(plan.ledger) if original_ids else ():
                is_orphan = label.origin == Origin.CARRIED and content in original_ids
                if is_orphan and label.pk > original_ids[content]:
                    self.ids_to_delete[LABELS].add(label.pk)
            self._revert_emptied_carryings(plan)

    def _lost_originals(self) -> dict[Hashable, int]:
        """The id of the first deleted label of each content, where no original of it stays."""
        deleted: dict[Hashable, int] = {}
        standing = set()
        for plan in self._plans:
            for label, content in _labels_with_content(plan.ledger):
                if label.origin == Origin.CARRIED:
                    continue
                goes_with_its_row = plan.is_removed and label.origin != Origin.LABELLED
                if label.pk in self.ids_to_delete[LABELS] or goes_with_its_row:
                    deleted.setdefault(content, label.pk)
                else:
                    standing.add(content)
        return {content: pk for content, pk in deleted.items() if content not in standing}

    def _revert_emptied_carryings(self, plan: _RowPlan) -> None:
        """The claims that were drafted for carried labels go when the last of the labels goes."""
        remaining_ids = {label.pk for label in self._remaining_labels(plan)}
        for entry in plan.entries:
            copy_ids = entry.added.get(LABELS, []) if entry.kind in _CARRYING else []
            if copy_ids and remaining_ids.isdisjoint(copy_ids) and entry not in plan.to_revert:
                plan.to_revert.append(entry)
        plan.to_revert.sort(key=lambda entry: entry.pk or 0)

    def _remaining_labels(self, plan: _RowPlan) -> list[Label]:
        return [
            label for label in plan.ledger.history if label.pk not in self.ids_to_delete[LABELS]
        ]

    def _restore_row(self, plan: _RowPlan, batch: RestoredBatch) -> bool:
        """Restores a row that stays, and deletes its reverted entries. True if the row changed."""
        ledger, remaining_labels = plan.ledger, self._remaining_labels(plan)
        if plan.keeper_id:
            ledger.row.imported_by_id = ledger.state.imported_by_id = plan.keeper_id
            batch.writes.update(ledger.row, "imported_by")
        has_lost_labels = len(remaining_labels) < len(ledger.history)
        is_touched = plan.keeper_id or has_lost_labels or any(map(changes_its_row, plan.to_revert))
        if is_touched:
            restorer = AspectRestorer(ledger, remaining_labels, batch)
            for entry in reversed(plan.to_revert):
                restorer.revert(entry, plan.standing_after(entry))
            restorer.save()
            plan.is_fully_restored &= restorer.is_fully_restored
            if plan.to_revert:
                for heir in plan.standing_after(plan.to_revert[0]):
                    batch.writes.update(heir, "changed", "added", "last_label", "open_turns")
        batch.writes.delete(JournalEntry, [entry.pk for entry in plan.to_revert if entry.pk])
        return bool(is_touched)

    def last_standing_import(self) -> int:
        import_ids = {plan.ledger.row.imported_by_id for plan in self._staying}
        import_ids |= {entry.of_id for plan in self._staying for entry in plan.entries}
        return max(import_ids - {self._import.pk})

    def count_rows(self, undone: Undone) -> None:
        undone.removed += len(self._plans) - len(self._staying)
        for plan in self._touched:
            if plan.keeper_id:
                undone.kept += 1
            elif plan.is_fully_restored:
                undone.restored += 1
            else:
                undone.partly_restored += 1


def _labels_with_content(ledger: Ledger) -> Iterator[tuple[Label, Hashable]]:
    """Each label with its content, which is all that it has in common with its carried copies."""
    claim_texts = {claim.pk: claim.text for claim in ledger.claims}
    for label in ledger.history:
        chunk = "" if label.chunk is None else ledger.row.contexts[label.chunk]
        subject = with_single_spaces(claim_texts[label.claim_id] if label.claim_id else chunk)
        author = (label.annotator, label.source, label.is_decision)
        yield label, (label.step, subject, author, label.verdict, label.created)
