"""Writing the journal, by comparing rows before and after an import has worked on them."""

from collections.abc import Iterable, Sequence

from evalapp.files.imports.journal.entries import (
    CLAIM_SETS,
    CLAIMS,
    CLAIMS_OF,
    EVENTS,
    FIXED,
    LABELS,
    RATINGS,
    REFERENCE,
    REQUIRED,
    SAMPLING,
    WITH_THE_REFERENCE,
    Kind,
    Overwritten,
    Taken,
    aspects_of,
    changes_its_row,
    turns_at_work,
)
from evalapp.files.models import JournalEntry
from labeling import sql
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import ClaimSet, Event, Label, Origin, Rating
from labeling.oracle.steps import Part


class RowWatch:
    """Made before the import touches the row. It sees for itself what happens to the ledger."""

    def __init__(self, import_id: int, kind: str, ledger: Ledger) -> None:
        self.ledger = ledger
        last_label = ledger.history[-1].pk if ledger.history else 0
        self.entry = JournalEntry(
            of_id=import_id, row_id=ledger.row.pk, kind=kind, last_label=last_label
        )
        self.claim_version = ledger.state.claim_version
        self._reference_version = ledger.row.reference_version
        self._aspects = aspects_of(ledger)
        self._label_count = len(ledger.history)
        self._rating_count = len(ledger.ratings)
        self._claim_count = len(ledger.claims)
        self._known_labels: list[Label] = []
        self._known_ratings: list[Rating] = []

    def confirm(self, aspects: Iterable[str]) -> None:
        self.entry.confirmed += aspects

    def repeat(self, labels: Iterable[Label] = (), ratings: Iterable[Rating] = ()) -> None:
        self._known_labels += labels
        self._known_ratings += ratings

    def note(self, kind: str, added: Sequence[int] = (), repeated: Sequence[int] = ()) -> None:
        if added:
            self.entry.added.setdefault(kind, []).extend(added)
        if repeated:
            self.entry.repeated.setdefault(kind, []).extend(repeated)

    def finish(self) -> None:
        ledger, entry = self.ledger, self.entry
        labels = ledger.history[self._label_count :]
        ratings = ledger.ratings[self._rating_count :]
        self.note(LABELS, _ids(labels), _ids(self._known_labels))
        self.note(RATINGS, _ids(ratings), _ids(self._known_ratings))
        self.note(CLAIMS, [claim.pk for claim in ledger.claims[self._claim_count :]])
        self._compare_aspects()
        self._confirm_what_labels_need([*labels, *self._known_labels])
        if ratings or self._known_ratings:
            self.confirm([SAMPLING])
        entry.confirmed = sorted(set(entry.confirmed) - set(entry.changed))

    def _compare_aspects(self) -> None:
        aspects, changed = aspects_of(self.ledger), self.entry.changed
        if aspects == self._aspects:
            return
        has_new_reference = aspects[REFERENCE] != self._aspects[REFERENCE]
        for name, after in aspects.items():
            before = self._aspects.get(name)
            if after != before or (has_new_reference and name in WITH_THE_REFERENCE):
                changed[name] = Overwritten(before=before, after=after)
        if has_new_reference:
            changed[REFERENCE]["version"] = self._reference_version
        for part in Part:
            if FIXED[part] in changed:
                changed[FIXED[part]]["claims"] = aspects[CLAIMS_OF[part]]

    def _confirm_what_labels_need(self, labels: list[Label]) -> None:
        """The import would have made these changes itself, had no earlier one made them."""
        if not labels:
            return
        ledger = self.ledger
        counted = [label for label in labels if ledger.counts(label)]
        for part in Part:
            current = {claim.pk for claim in ledger.current_claims(part)}
            if any(label.claim_id in current for label in labels):
                self.confirm([CLAIMS_OF[part]])
            if any(label.claim_id in current for label in counted):
                self.confirm([FIXED[part]])
        if any(label.origin == Origin.IMPORTED for label in counted):
            self.confirm([SAMPLING] if self.entry.kind == Kind.SHEET else [SAMPLING, REQUIRED])


class Recording:
    """One batch of locked rows, inside the transaction that changes them."""

    def __init__(self, import_id: int, kind: str, ledgers: Sequence[Ledger]) -> None:
        self.rows = {ledger.row.pk: RowWatch(import_id, kind, ledger) for ledger in ledgers}

    def note(self, kind: str, taken: Taken) -> None:
        for row_id in taken.added.keys() | taken.repeated.keys():
            self.rows[row_id].note(kind, taken.added[row_id], taken.repeated[row_id])

    def finish(self) -> list[RowWatch]:
        """Completes the entries, and gives the rows that have changed."""
        for watch in self.rows.values():
            watch.finish()
        changed = [watch for watch in self.rows.values() if changes_its_row(watch.entry)]
        _note_claim_sets(changed)
        _note_replaced_references(changed)
        at_work = turns_at_work().filter(row__in=[watch.entry.row_id for watch in changed])
        for row_id, turn_id in at_work.values_list("row", "pk"):
            self.rows[row_id].entry.open_turns.append(turn_id)
        return changed


def write(watches: Iterable[RowWatch]) -> None:
    sql.insert(watch.entry for watch in watches)


def _ids(records: Iterable[Label | Rating]) -> list[int]:
    return [record.pk for record in records]


def _note_claim_sets(watches: list[RowWatch]) -> None:
    revised = {
        watch.entry.row_id: watch
        for watch in watches
        if watch.ledger.state.claim_version != watch.claim_version
    }
    claim_sets = ClaimSet.objects.filter(row__in=revised).order_by("pk")
    for pk, row_id, part, version in claim_sets.values_list("pk", "row", "part", "version"):
        if version > revised[row_id].claim_version:
            overwritten = revised[row_id].entry.changed[CLAIMS_OF[Part(part)]]
            overwritten.setdefault("history", {CLAIM_SETS: []})[CLAIM_SETS].append(pk)


def _note_replaced_references(watches: list[RowWatch]) -> None:
    entries = {
        watch.entry.row_id: watch.entry for watch in watches if REFERENCE in watch.entry.changed
    }
    events = Event.objects.filter(row__in=entries, kind=Event.Kind.REFERENCE).order_by("pk")
    newest = dict(events.values_list("row", "pk"))
    for row_id, pk in newest.items():
        entries[row_id].changed[REFERENCE]["history"] = {EVENTS: [pk]}
