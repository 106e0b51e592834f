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
    Overwritten,
    RecordIds,
    aspects_of,
    changes_its_row,
    turns_at_work,
)
from evalapp.files.models import JournalEntry
from labeling import sql
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import ClaimSet, Event, Label, Origin, Rating
from labeling.oracle.steps import PARTS, Part


class RowRecording:
    """Builds the journal entry of one row.

    It is made before the import touches the row, and `finish` compares the row's ledger with how it
    was then. The caller notes only what no comparison can show: the aspects and labels that the
    file repeats, and the records that a ledger does not hold, such as scores.
    """

    def __init__(self, import_id: int, kind: str, ledger: Ledger) -> None:
        self.ledger = ledger
        last_label = ledger.history[-1].pk if ledger.history else 0
        self.entry = sql.build(
            JournalEntry, of_id=import_id, row_id=ledger.row.pk, kind=kind, last_label=last_label
        )
        self.claim_version_before = ledger.state.claim_version
        self._reference_version_before = ledger.row.reference_version
        self._aspects_before = aspects_of(ledger)
        self._label_count = len(ledger.history)
        self._rating_count = len(ledger.ratings)
        self._claim_count = len(ledger.claims)
        self._repeated_labels: list[Label] = []
        self._repeated_ratings: list[Rating] = []

    def confirm(self, aspects: Iterable[str]) -> None:
        """Notes that the file gives these aspects. `finish` drops the ones that have changed."""
        self.entry.confirmed += aspects

    def note_repeated(self, labels: Iterable[Label] = (), ratings: Iterable[Rating] = ()) -> None:
        self._repeated_labels += labels
        self._repeated_ratings += ratings

    def note_records(
        self, kind: str, added: Sequence[int] = (), repeated: Sequence[int] = ()
    ) -> None:
        if added:
            self.entry.added.setdefault(kind, []).extend(added)
        if repeated:
            self.entry.repeated.setdefault(kind, []).extend(repeated)

    def finish(self) -> None:
        ledger, entry = self.ledger, self.entry
        new_labels = ledger.history[self._label_count :]
        new_ratings = ledger.ratings[self._rating_count :]
        self.note_records(LABELS, _ids(new_labels), _ids(self._repeated_labels))
        self.note_records(RATINGS, _ids(new_ratings), _ids(self._repeated_ratings))
        self.note_records(CLAIMS, [claim.pk for claim in ledger.claims[self._claim_count :]])
        self._compare_aspects()
        self._confirm_what_labels_need([*new_labels, *self._repeated_labels])
        if new_ratings or self._repeated_ratings:
            self.confirm([SAMPLING])
        entry.confirmed = sorted(set(entry.confirmed) - set(entry.changed))

    def _compare_aspects(self) -> None:
        aspects, changed = aspects_of(self.ledger), self.entry.changed
        if aspects == self._aspects_before:
            return
        has_new_reference = aspects[REFERENCE] != self._aspects_before[REFERENCE]
        for name, after in aspects.items():
            before = self._aspects_before.get(name)
            if after != before or (has_new_reference and name in WITH_THE_REFERENCE):
                changed[name] = Overwritten(before=before, after=after)
        if has_new_reference:
            changed[REFERENCE]["version"] = self._reference_version_before
        for part in PARTS:
            if FIXED[part] in changed:
                changed[FIXED[part]]["claims"] = aspects[CLAIMS_OF[part]]

    def _confirm_what_labels_need(self, labels: list[Label]) -> None:
        """Confirms the aspects that storing these labels sets, such as the fixing of their claims.

        This import would have set them itself, had no earlier import done so. They must therefore
        stay when the earlier import is undone.
        """
        if not labels:
            return
        ledger = self.ledger
        counted_labels = [label for label in labels if ledger.counts(label)]
        labelled_ids = {label.claim_id for label in labels}
        counted_ids = {label.claim_id for label in counted_labels}
        for part in PARTS:
            claim_ids = {claim.id for claim in ledger.current_claims(part)}
            if claim_ids & labelled_ids:
                self.confirm([CLAIMS_OF[part]])
            if claim_ids & counted_ids:
                self.confirm([FIXED[part]])
        if any(label.origin == Origin.IMPORTED for label in counted_labels):
            self.confirm([SAMPLING])
            if self.entry.kind != JournalEntry.Kind.SHEET:
                self.confirm([REQUIRED])


class BatchRecording:
    """Builds the entries of a batch of locked rows, inside the transaction that changes them."""

    def __init__(self, import_id: int, kind: str, ledgers: Sequence[Ledger]) -> None:
        self.rows = {ledger.row.pk: RowRecording(import_id, kind, ledger) for ledger in ledgers}

    def note_records(self, kind: str, ids: RecordIds) -> None:
        for row_id in ids.added.keys() | ids.repeated.keys():
            self.rows[row_id].note_records(kind, ids.added[row_id], ids.repeated[row_id])

    def finish(self) -> list[RowRecording]:
        """Completes the entries, and returns the recordings of the rows that have changed."""
        for recording in self.rows.values():
            recording.finish()
        changed = [
            recording for recording in self.rows.values() if changes_its_row(recording.entry)
        ]
        if not changed:
            return changed
        _note_claim_sets(changed)
        _note_replaced_references(changed)
        at_work = turns_at_work().filter(row__in=[recording.entry.row_id for recording in changed])
        for row_id, turn_id in at_work.values_list("row", "pk"):
            self.rows[row_id].entry.open_turns.append(turn_id)
        return changed


def write_entries(recordings: Iterable[RowRecording]) -> None:
    sql.insert(recording.entry for recording in recordings)


def _ids(records: Iterable[Label | Rating]) -> list[int]:
    return [record.id for record in records]


def _note_claim_sets(recordings: list[RowRecording]) -> None:
    """Notes the claim sets that the import added to each row's history, for an undo to delete."""
    revised = {
        recording.entry.row_id: recording
        for recording in recordings
        if recording.ledger.state.claim_version != recording.claim_version_before
    }
    claim_sets = ClaimSet.objects.filter(row__in=revised).order_by("pk")
    for pk, row_id, part, version in claim_sets.values_list("pk", "row", "part", "version"):
        recording = revised[row_id]
        if version > recording.claim_version_before:
            overwritten = recording.entry.changed[CLAIMS_OF[Part(part)]]
            history = overwritten.setdefault("history", {CLAIM_SETS: []})
            history[CLAIM_SETS].append(pk)


def _note_replaced_references(recordings: list[RowRecording]) -> None:
    """Notes the event that tells of each replaced reference, for an undo to delete."""
    entries = {
        recording.entry.row_id: recording.entry
        for recording in recordings
        if REFERENCE in recording.entry.changed
    }
    events = Event.objects.filter(row__in=entries, kind=Event.Kind.REFERENCE).order_by("pk")
    newest_event_ids = dict(events.values_list("row", "pk"))
    for row_id, event_id in newest_event_ids.items():
        entries[row_id].changed[REFERENCE]["history"] = {EVENTS: [event_id]}
