"""Taking an import back from the rows of one question, between which labels are carried."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from evalapp.files.imports.erasing import delete_rows, delete_scores
from evalapp.files.imports.journal.carrying import carry
from evalapp.files.imports.journal.entries import (
    EVENTS,
    LABELS,
    MODELS,
    RATINGS,
    REVIEWS,
    SCORES,
    Kind,
    changes_its_row,
)
from evalapp.files.imports.journal.first_entries import first_entry
from evalapp.files.imports.journal.restoring import Restoring
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.labels.claims import same_words
from labeling.annotation.labels.ledger import Ledger, load
from labeling.annotation.leading.actions import save_all
from labeling.annotation.models import Label, Origin

_CARRYING = (Kind.CARRIED, Kind.CARRIED_AGAIN)


@dataclass
class Undone:
    """Counts of rows."""

    removed: int = 0
    kept: int = 0  # the import added them, and a later one also brought them
    restored: int = 0  # stored rows that it had changed
    partly_restored: int = 0  # likewise, where a part of the change has to stay

    def __str__(self) -> str:
        said = [f"{self.removed:,} removed"]
        if self.kept:
            said.append(f"{self.kept:,} kept because a later import also brought them")
        if self.restored:
            said.append(f"{self.restored:,} restored")
        if self.partly_restored:
            said.append(f"{self.partly_restored:,} restored in part")
        return ", ".join(said) + "."


@dataclass
class _RowPlan:
    ledger: Ledger
    entries: list[JournalEntry]  # of every import, the oldest first
    reverted: list[JournalEntry]  # likewise
    keeper: int | None = None  # the later import that takes the row over
    is_removed: bool = False
    is_whole: bool = True

    def later_than(self, entry: JournalEntry) -> list[JournalEntry]:
        """Those that will stand. An entry that was never stored is the oldest."""
        standing = (other for other in self.entries if other not in self.reverted)
        return [other for other in standing if other.pk > (entry.pk or 0)]


class QuestionUndo:
    """Works inside the caller's transaction, which holds the dataset's lock."""

    def __init__(
        self,
        receipt: Receipt,
        ledgers: list[Ledger],
        entries: dict[int, list[JournalEntry]],
        old_scores: dict[int, list[int]],
    ) -> None:
        """Both tables go by row. `old_scores` stands in for the journal of an older import."""
        self._receipt, self._import = receipt, receipt.of
        self._plans = [
            self._plan(ledger, entries.get(ledger.row.pk, []), old_scores.get(ledger.row.pk))
            for ledger in ledgers
        ]
        self._staying = [plan for plan in self._plans if not plan.is_removed]
        self._doomed: dict[str, set[int]] = defaultdict(set)  # ids, by kind of record

    def run(self, undone: Undone) -> None:
        has_moved_on = self._has_moved_on()
        for plan in self._staying:
            self._doom_records(plan)
        self._doom_copies()
        self._delete_records()
        touched = [plan for plan in self._staying if self._restore(plan)]
        delete_rows([plan.ledger.row.pk for plan in self._plans if plan.is_removed])
        dataset = self._import.dataset
        if touched:
            save_all(load(dataset, [plan.ledger.row.pk for plan in touched]))
        if touched and has_moved_on:
            # The labels that are gone may have stood in the way of others, or beside them.
            ledgers = load(dataset, [plan.ledger.row.pk for plan in self._staying])
            carry(self._last_standing_import(), Kind.CARRIED_AGAIN, ledgers)
        self._count(undone, touched)

    def _plan(
        self, ledger: Ledger, entries: list[JournalEntry], old_scores: list[int] | None
    ) -> _RowPlan:
        its_entries = [entry for entry in entries if entry.of_id == self._import.pk]
        plan = _RowPlan(ledger, entries, its_entries)
        if old_scores:
            plan.reverted.insert(0, JournalEntry(kind=Kind.BROUGHT, added={SCORES: old_scores}))
            plan.is_whole = False  # Nobody knows what else the import changed.
        if ledger.row.imported_by_id != self._import.pk:
            return plan
        bringers = [entry.of_id for entry in entries if entry.kind == Kind.BROUGHT]
        plan.keeper = next((pk for pk in bringers if pk != self._import.pk), None)
        plan.is_removed = plan.keeper is None
        # An import that took the row over from another has an entry for it.
        if plan.keeper and self._receipt.last_ids and self._import.pk not in bringers:
            plan.reverted.insert(0, first_entry(self._receipt, ledger, entries))
        return plan

    def _has_moved_on(self) -> bool:
        """Whether the question has had anything since that may call for other carried labels."""
        number, time = self._import.pk, self._import.created
        for plan in self._plans:
            if plan.ledger.row.imported_by_id > number:
                return True
            for entry in plan.entries:
                if entry.of_id > number or (
                    entry.of_id == number and entry.kind == Kind.CARRIED_AGAIN
                ):
                    return True
            for label in plan.ledger.history:
                if label.origin == Origin.LABELLED and label.created > time:
                    return True
        return False

    def _doom_records(self, plan: _RowPlan) -> None:
        for entry in plan.reverted:
            later = plan.later_than(entry)
            for kind in (LABELS, RATINGS, SCORES, REVIEWS, EVENTS):
                for pk in entry.added.get(kind, []):
                    heirs = (other for other in later if pk in other.repeated.get(kind, []))
                    if heir := next(heirs, None):
                        heir.added.setdefault(kind, []).append(pk)
                        plan.is_whole = False
                    else:
                        self._doomed[kind].add(pk)

    def _doom_copies(self) -> None:
        """A carried label goes with the imported one that it copies, whoever caused the copy."""
        doomed = self._doomed[LABELS]
        gone: dict[Hashable, int] = {}
        standing = set()
        for plan in self._plans:
            for label, saying in _sayings(plan.ledger):
                if label.origin == Origin.CARRIED:
                    continue
                if label.pk in doomed or (plan.is_removed and label.origin != Origin.LABELLED):
                    gone.setdefault(saying, label.pk)
                else:
                    standing.add(saying)
        for plan in self._staying:
            for label, saying in _sayings(plan.ledger):
                is_orphaned = saying in gone and saying not in standing
                if label.origin == Origin.CARRIED and is_orphaned and label.pk > gone[saying]:
                    doomed.add(label.pk)
            remaining = {label.pk for label in self._remaining_labels(plan)}
            for entry in plan.entries:
                copies = entry.added.get(LABELS, []) if entry.kind in _CARRYING else []
                # The claims that were drafted for the copies go with the last of them.
                if copies and remaining.isdisjoint(copies) and entry not in plan.reverted:
                    plan.reverted.append(entry)
            plan.reverted.sort(key=lambda entry: entry.pk or 0)

    def _remaining_labels(self, plan: _RowPlan) -> list[Label]:
        return [label for label in plan.ledger.history if label.pk not in self._doomed[LABELS]]

    def _delete_records(self) -> None:
        for kind, ids in self._doomed.items():
            if kind == SCORES:
                delete_scores(ids)
            elif ids:
                MODELS[kind]._default_manager.filter(pk__in=ids).delete()

    def _restore(self, plan: _RowPlan) -> bool:
        """Whether the row needed anything."""
        ledger, remaining = plan.ledger, self._remaining_labels(plan)
        if plan.keeper:
            ledger.row.imported_by_id = ledger.state.imported_by_id = plan.keeper
            ledger.row.save(update_fields=["imported_by"])
        has_lost_labels = len(remaining) < len(ledger.history)
        is_touched = plan.keeper or has_lost_labels or any(map(changes_its_row, plan.reverted))
        if is_touched:
            restoring = Restoring(ledger, remaining)
            for entry in reversed(plan.reverted):
                restoring.revert(entry, plan.later_than(entry))
            restoring.save()
            plan.is_whole &= restoring.is_whole
            for entry in plan.later_than(plan.reverted[0]) if plan.reverted else []:
                entry.save(update_fields=["changed", "added", "last_label", "open_turns"])
        if stored := [entry.pk for entry in plan.reverted if entry.pk]:
            JournalEntry.objects.filter(pk__in=stored).delete()
        return bool(is_touched)

    def _last_standing_import(self) -> int:
        numbers = {plan.ledger.row.imported_by_id for plan in self._staying}
        numbers |= {entry.of_id for plan in self._staying for entry in plan.entries}
        return max(numbers - {self._import.pk})

    def _count(self, undone: Undone, touched: list[_RowPlan]) -> None:
        undone.removed += len(self._plans) - len(self._staying)
        for plan in touched:
            if plan.keeper:
                undone.kept += 1
            elif plan.is_whole:
                undone.restored += 1
            else:
                undone.partly_restored += 1


def _sayings(ledger: Ledger) -> Iterator[tuple[Label, Hashable]]:
    """Each label, with all that it has in common with its copies."""
    texts = {claim.pk: claim.text for claim in ledger.claims}
    for label in ledger.history:
        chunk = "" if label.chunk is None else ledger.row.contexts[label.chunk]
        subject = same_words(texts[label.claim_id] if label.claim_id else chunk)
        voice = (label.annotator, label.source, label.is_decision)
        yield label, (label.step, subject, voice, label.verdict, label.created)
