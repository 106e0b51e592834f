"""Giving one row back the aspects that an import overwrote."""

from collections import defaultdict
from copy import copy
from typing import Literal

from django.db.models import Q, QuerySet

from evalapp.files.imports.journal.entries import (
    CHUNKS_ONLY,
    CLAIM_SETS,
    CLAIMS,
    CLAIMS_OF,
    EVENTS,
    EXPECTED_TOOLS,
    FIXED,
    REFERENCE,
    REQUIRED,
    SAMPLING,
    TAG,
    WITH_THE_REFERENCE,
    Overwritten,
    aspects_of,
    turns_at_work,
)
from evalapp.files.imports.journal.restored_batch import RestoredBatch
from evalapp.files.models import JournalEntry
from evalapp.judging.models import Score
from evalapp.judging.scores.expected_tools import delete_scores_of_expected_tools
from labeling.annotation.exchange.from_records import AUTHOR
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Claim, ClaimSet, Event, Label, Origin
from labeling.datasets.models import Row
from labeling.oracle.steps import STEPS, Part, Step

STEPS_ON_THE_REFERENCE = [step for step in Step if STEPS[step].uses_reference]
_RESTORED_FIELDS = ("tags", "reference", "reference_version", "expected_tools", "chunks_only")
_PART_OF_CLAIMS = {aspect: part for part, aspect in CLAIMS_OF.items()}
_PART_OF_FIXED = {aspect: part for part, aspect in FIXED.items()}


def heir_of(aspect: str, later_entries: list[JournalEntry]) -> JournalEntry | None:
    """The first of the later entries that gave the same aspect."""
    for entry in later_entries:
        if aspect in entry.changed or aspect in entry.confirmed:
            return entry
    return None


class AspectRestorer:
    """Restores one row. Call `revert` for each entry, the newest first, and then `save`.

    The caller has locked the ledger, and deleted the labels and scores that are taken back. An
    aspect stays as it is where a person has changed it since, or has built on it.
    """

    def __init__(self, ledger: Ledger, remaining_labels: list[Label], batch: RestoredBatch) -> None:
        self._ledger, self._row = ledger, ledger.row
        self._batch = batch
        self._row_before = _restored_values(ledger.row)
        self._remaining_labels = remaining_labels
        self._restored_parts: set[Part] = set()
        self._ids_to_delete: dict[str, list[int]] = defaultdict(list)  # ids, by kind of record
        self._is_being_labelled = False
        self.is_fully_restored = True

    def revert(self, entry: JournalEntry, later_entries: list[JournalEntry]) -> None:
        """Restores each changed aspect or passes it to its heir. The caller saves the heirs."""
        present = aspects_of(self._ledger)
        self._is_being_labelled = self._is_being_labelled or self._is_opened_since(entry)
        newer_labels = [label for label in self._remaining_labels if label.pk > entry.last_label]
        for aspect, overwritten in entry.changed.items():
            if REFERENCE in entry.changed and aspect in WITH_THE_REFERENCE:
                continue  # The reference takes these along.
            aspects = [aspect, *WITH_THE_REFERENCE] if aspect == REFERENCE else [aspect]
            heir = heir_of(aspect, later_entries)
            if heir and _found_as_left(heir, aspect, overwritten):
                for inherited in aspects:
                    self._pass_to_heir(inherited, entry, heir)
                self.is_fully_restored = False
            elif not heir and self._can_restore(aspect, overwritten, present, newer_labels):
                for restored in aspects:
                    self._restore(restored, entry.changed[restored])
            else:
                self.is_fully_restored = False
        self._release_claims(entry, later_entries)

    def save(self) -> None:
        """The caller flushes the writes, loads the ledger afresh, and lets it settle the row."""
        writes = self._batch.writes
        writes.delete(Event, self._ids_to_delete[EVENTS])
        if self._restored_parts or self._ids_to_delete[CLAIM_SETS]:
            self._mend_claim_history()
        writes.delete(Claim, self._ids_to_delete[CLAIMS])
        if _restored_values(self._row) != self._row_before:
            writes.update(self._row, *_RESTORED_FIELDS)
        writes.update(self._ledger.state)

    def _is_opened_since(self, entry: JournalEntry) -> bool:
        """Whether an annotator is at work on the row as the import left it."""
        if self._row.pk not in self._batch.ids_being_labelled:
            return False
        opened = ~Q(pk__in=entry.open_turns)
        if entry.changed.keys() & {REFERENCE, *_PART_OF_CLAIMS}:
            # A page that was open before may have been reloaded. Its draft then has these versions.
            opened |= Q(
                draft__work__claim_version=self._ledger.state.claim_version,
                draft__work__reference_version=self._row.reference_version,
            )
        return turns_at_work().filter(opened, row=self._row).exists()

    def _can_restore(
        self,
        aspect: str,
        overwritten: Overwritten,
        present: dict[str, object],
        newer_labels: list[Label],
    ) -> bool:
        """Whether the aspect is still as the import left it, and nobody's work depends on it."""
        if present.get(aspect) != overwritten["after"]:
            return False
        if aspect == CHUNKS_ONLY:
            is_rated = self._row.ratings.exists()
            return not (self._is_being_labelled or self._remaining_labels or is_rated)
        if aspect == SAMPLING:
            # Handing the row to an annotator would have put it in the sample without the import.
            was_labelled = any(label.origin == Origin.LABELLED for label in newer_labels)
            return not (self._is_being_labelled or was_labelled)
        if part := _PART_OF_CLAIMS.get(aspect):
            return not self._labels_on_claims(part, newer_labels)
        if part := _PART_OF_FIXED.get(aspect):
            is_revised = present[CLAIMS_OF[part]] != overwritten["claims"]
            labels = self._labels_on_claims(part, newer_labels)
            return not (is_revised or any(self._ledger.counts(label) for label in labels))
        return True

    def _labels_on_claims(self, part: Part, labels: list[Label]) -> list[Label]:
        claim_ids = {claim.pk for claim in self._ledger.current_claims(part)}
        return [label for label in labels if label.claim_id in claim_ids]

    def _pass_to_heir(self, aspect: str, entry: JournalEntry, heir: JournalEntry) -> None:
        """Afterwards the heir's entry reads as if the heir had overwritten the older value."""
        inherited: Overwritten = entry.changed[aspect]
        if heirs_change := heir.changed.get(aspect):
            heirs_history = heirs_change.get("history", {})
            # The heir's event quotes the reference that is being taken back.
            self._ids_to_delete[EVENTS] += heirs_history.get(EVENTS, [])
            claim_sets = inherited.get("history", {}).get(CLAIM_SETS, [])
            inherited["history"] = {
                EVENTS: inherited.get("history", {}).get(EVENTS, []),
                CLAIM_SETS: claim_sets + heirs_history.get(CLAIM_SETS, []),
            }
            inherited["after"] = heirs_change["after"]
            if "claims" in heirs_change:
                inherited["claims"] = heirs_change["claims"]
        heir.changed[aspect] = inherited
        heir.last_label = min(heir.last_label, entry.last_label)
        heir.open_turns = [pk for pk in heir.open_turns if pk in entry.open_turns]

    def _restore(self, aspect: str, overwritten: Overwritten) -> None:
        state, before = self._ledger.state, overwritten["before"]
        if aspect == REFERENCE:
            self._restore_reference(overwritten)
        elif aspect == EXPECTED_TOOLS:
            self._row.expected_tools = before
            delete_scores_of_expected_tools(self._row)
        elif aspect == CHUNKS_ONLY:
            self._row.chunks_only = before
        elif aspect == SAMPLING:
            state.sampling = before
        elif aspect == REQUIRED:
            state.required = before
        elif part := _PART_OF_CLAIMS.get(aspect):
            self._restore_claims(part, overwritten)
        elif part := _PART_OF_FIXED.get(aspect):
            fixed_parts = set(state.fixed_parts) - {part.value}
            if before:
                fixed_parts.add(part.value)
            state.fixed_parts = sorted(fixed_parts)
        elif before is None:  # Every other aspect is a tag.
            del self._row.tags[aspect.removeprefix(TAG)]
        else:
            self._row.tags[aspect.removeprefix(TAG)] = before

    def _restore_reference(self, overwritten: Overwritten) -> None:
        """Restores the old text, and its version number unless later work names a newer number.

        Such labels and scores would count again for whichever text was given their number next. So
        the old text then gets a new number, which the labels and scores made against it get too.
        The same holds if the reference was replaced again since. The history then keeps every
        replacement, since a snapshot finds its reference in the first one that followed it.
        """
        row, version = self._row, overwritten["version"]
        own_events = overwritten.get("history", {}).get(EVENTS, [])
        replacement_ids = self._batch.replacement_ids[row.pk]
        by_others = set(replacement_ids) - {*own_events, *self._ids_to_delete[EVENTS]}
        records_on_a_reference = self._records_on_a_reference()
        first_given_up = 0 if version is None else version + 1
        given_up = Q(reference_version__range=(first_given_up, row.reference_version))
        if (
            self._is_being_labelled
            or (own_events and any(pk > min(own_events) for pk in by_others))
            or any(records.filter(given_up).exists() for records in records_on_a_reference)
        ):
            event = row.events.create(kind=Event.Kind.REFERENCE, author=AUTHOR, text=row.reference)
            replacement_ids.append(event.pk)
            row.reference_version += 1
            if version is not None:
                for records in records_on_a_reference:
                    on_old_text = records.filter(reference_version=version)
                    on_old_text.update(reference_version=row.reference_version)
        else:
            row.reference_version = version or 0
            self._ids_to_delete[EVENTS] += own_events
        row.reference = overwritten["before"]

    def _records_on_a_reference(self) -> list[QuerySet[Label] | QuerySet[Score]]:
        """The row's labels and scores that name a version of the reference. Most rows have none."""
        records: list[QuerySet[Label] | QuerySet[Score]] = []
        if any(label.step in STEPS_ON_THE_REFERENCE for label in self._remaining_labels):
            records.append(Label.objects.filter(row=self._row, step__in=STEPS_ON_THE_REFERENCE))
        if self._row.pk in self._batch.ids_scored_on_a_reference:
            records.append(Score.objects.filter(row=self._row))
        return records

    def _restore_claims(self, part: Part, overwritten: Overwritten) -> None:
        had_claims = overwritten["before"] or overwritten.get("history")
        if not (had_claims or self._ledger.current_claims(part)):
            return  # The part has had no claims all along, as most references have none.
        claims = {claim.pk: claim for claim in self._ledger.claims if claim.part == part}
        for claim in claims.values():
            claim.position = None
        for position, (pk, start, end) in enumerate(overwritten["before"]):
            claims[pk].position, claims[pk].start, claims[pk].end = position, start, end
        self._restored_parts.add(part)
        if not self._is_being_labelled:
            self._ids_to_delete[CLAIM_SETS] += overwritten.get("history", {}).get(CLAIM_SETS, [])

    def _release_claims(self, entry: JournalEntry, later_entries: list[JournalEntry]) -> None:
        """Marks each claim that the import added for deletion, unless it is still needed."""
        if not (added := set(entry.added.get(CLAIMS, []))):
            return
        needed = {claim.pk for claim in self._ledger.claims if claim.position is not None}
        needed |= {label.claim_id for label in self._remaining_labels if label.claim_id}
        for later in later_entries:
            needed |= _claim_ids_in(later, "before")
        if self._is_being_labelled:
            needed |= _claim_ids_in(entry, "after")
        self._ids_to_delete[CLAIMS] += added - needed
        if later_entries and added & needed:
            later_entries[0].added.setdefault(CLAIMS, []).extend(added & needed)

    def _mend_claim_history(self) -> None:
        """Saves the restored claims, and makes the last claim set of each part agree with them."""
        ledger, state = self._ledger, self._ledger.state
        writes, deleted_ids = self._batch.writes, self._ids_to_delete[CLAIM_SETS]
        for claim in ledger.claims:
            if claim.part in self._restored_parts and claim.pk not in self._ids_to_delete[CLAIMS]:
                writes.update(claim, "position", "start", "end")
        writes.delete(ClaimSet, deleted_ids)
        stored = self._batch.claim_sets[self._row.pk]
        claim_sets = [claim_set for claim_set in stored if claim_set.pk not in deleted_ids]
        state.claim_version = max((claim_set.version for claim_set in claim_sets), default=0)
        last_texts = {claim_set.part: claim_set.texts for claim_set in claim_sets}
        for part in sorted(self._restored_parts):
            texts = [claim.text for claim in ledger.current_claims(part)]
            if texts != last_texts.get(part, []):
                state.claim_version += 1
                mended = ClaimSet(
                    row=self._row,
                    version=state.claim_version,
                    part=part,
                    texts=texts,
                    author=AUTHOR,
                    reason="An import was undone",
                )
                writes.insert([mended])


def _restored_values(row: Row) -> list[object]:
    return [copy(getattr(row, name)) for name in _RESTORED_FIELDS]


def _claim_ids_in(entry: JournalEntry, when: Literal["before", "after"]) -> set[int]:
    aspects = entry.changed.keys() & _PART_OF_CLAIMS.keys()
    return {pk for aspect in aspects for pk, _start, _end in entry.changed[aspect][when]}


def _found_as_left(heir: JournalEntry, aspect: str, overwritten: Overwritten) -> bool:
    """Whether the heir found the aspect as the import had left it."""
    heirs_change = heir.changed.get(aspect)
    return heirs_change is None or heirs_change["before"] == overwritten["after"]
