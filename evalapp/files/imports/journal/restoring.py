"""Giving one row back the aspects that an import overwrote."""

from collections import defaultdict
from typing import Literal

from django.db.models import Max, Q

from evalapp.files.imports.journal.entries import (
    CLAIM_SETS,
    CLAIMS,
    CLAIMS_OF,
    EVENTS,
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
from evalapp.files.models import JournalEntry
from evalapp.judging.models import Score
from labeling import sql
from labeling.annotation.exchange.intake import AUTHOR
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Claim, ClaimSet, Event, Label, Origin
from labeling.oracle.steps import ASKING, Part, Step

STEPS_ON_THE_REFERENCE = [step for step in Step if ASKING[step].uses_reference]
_PART_OF_CLAIMS = {name: part for part, name in CLAIMS_OF.items()}
_PART_OF_FIXED = {name: part for part, name in FIXED.items()}


def heir_of(aspect: str, later: list[JournalEntry]) -> JournalEntry | None:
    """The first of the later entries that gave the same aspect."""
    return next(
        (entry for entry in later if aspect in entry.changed or aspect in entry.confirmed), None
    )


class Restoring:
    """The ledger is locked, and the labels and scores that are taken back are already deleted.

    An aspect stays as it is where a person has changed it since, or has built on it.
    """

    def __init__(self, ledger: Ledger, remaining_labels: list[Label]) -> None:
        self._ledger, self._row, self._labels = ledger, ledger.row, remaining_labels
        self._restored_parts: set[Part] = set()
        self._obsolete: dict[str, list[int]] = defaultdict(list)  # ids, by kind of record
        self._is_in_hand = False
        self.is_whole = True  # nothing had to stay

    def revert(self, entry: JournalEntry, later: list[JournalEntry]) -> None:
        """The caller reverts a row's entries from the newest, and saves the later ones."""
        present = aspects_of(self._ledger)
        self._is_in_hand = self._is_in_hand or self._is_opened_since(entry)
        since = [label for label in self._labels if label.pk > entry.last_label]
        for name, overwritten in entry.changed.items():
            if REFERENCE in entry.changed and name in WITH_THE_REFERENCE:
                continue
            names = [name, *WITH_THE_REFERENCE] if name == REFERENCE else [name]
            heir = heir_of(name, later)
            if heir and _follows(heir, name, overwritten):
                for inherited in names:
                    self._bequeath(inherited, entry, heir)
                self.is_whole = False
            elif not heir and self._is_free(name, overwritten, present, since):
                for restored in names:
                    self._restore(restored, entry.changed[restored])
            else:
                self.is_whole = False
        self._release_claims(entry, later)

    def save(self) -> None:
        """The caller then loads the ledger afresh, and lets it work out the row's state."""
        Event.objects.filter(pk__in=self._obsolete[EVENTS]).delete()
        if self._restored_parts or self._obsolete[CLAIM_SETS]:
            self._mend_claim_history()
        Claim.objects.filter(pk__in=self._obsolete[CLAIMS]).delete()
        self._row.save(update_fields=["tags", "reference", "reference_version"])
        sql.update(self._ledger.state)

    def _is_opened_since(self, entry: JournalEntry) -> bool:
        """Whether an annotator is at work on the row as the import left it."""
        opened = ~Q(pk__in=entry.open_turns)
        if entry.changed.keys() & {REFERENCE, *_PART_OF_CLAIMS}:
            # A page that was open before may have been reloaded, which its draft gives away.
            opened |= Q(
                draft__work__claim_version=self._ledger.state.claim_version,
                draft__work__reference_version=self._row.reference_version,
            )
        return turns_at_work().filter(opened, row=self._row).exists()

    def _is_free(
        self, name: str, overwritten: Overwritten, present: dict[str, object], since: list[Label]
    ) -> bool:
        if present.get(name) != overwritten["after"]:
            return False
        if name == SAMPLING:
            # The queue would have put the row in the sample when it handed the row to them.
            return not (self._is_in_hand or any(label.origin == Origin.LABELLED for label in since))
        if part := _PART_OF_CLAIMS.get(name):
            return not self._on_claims(part, since)
        if part := _PART_OF_FIXED.get(name):
            is_revised = present[CLAIMS_OF[part]] != overwritten["claims"]
            return not (is_revised or any(map(self._ledger.counts, self._on_claims(part, since))))
        return True

    def _on_claims(self, part: Part, labels: list[Label]) -> list[Label]:
        current = {claim.pk for claim in self._ledger.current_claims(part)}
        return [label for label in labels if label.claim_id in current]

    def _bequeath(self, name: str, entry: JournalEntry, heir: JournalEntry) -> None:
        """Afterwards the heir's entry reads as if the heir had overwritten the older value."""
        inherited: Overwritten = entry.changed[name]
        if its_own := heir.changed.get(name):
            history = its_own.get("history", {})
            # The heir's event quotes the reference that is being taken back.
            self._obsolete[EVENTS] += history.get(EVENTS, [])
            claim_sets = inherited.get("history", {}).get(CLAIM_SETS, [])
            inherited["history"] = {
                EVENTS: inherited.get("history", {}).get(EVENTS, []),
                CLAIM_SETS: claim_sets + history.get(CLAIM_SETS, []),
            }
            inherited["after"] = its_own["after"]
            if "claims" in its_own:
                inherited["claims"] = its_own["claims"]
        heir.changed[name] = inherited
        heir.last_label = min(heir.last_label, entry.last_label)
        heir.open_turns = [pk for pk in heir.open_turns if pk in entry.open_turns]

    def _restore(self, name: str, overwritten: Overwritten) -> None:
        state, before = self._ledger.state, overwritten["before"]
        if name == REFERENCE:
            self._restore_reference(overwritten)
        elif name == SAMPLING:
            state.sampling = before
        elif name == REQUIRED:
            state.required = before
        elif part := _PART_OF_CLAIMS.get(name):
            self._restore_claims(part, overwritten)
        elif part := _PART_OF_FIXED.get(name):
            others = set(state.fixed_parts) - {part.value}
            state.fixed_parts = sorted(others | {part.value} if before else others)
        elif before is None:
            del self._row.tags[name.removeprefix(TAG)]
        else:
            self._row.tags[name.removeprefix(TAG)] = before

    def _restore_reference(self, overwritten: Overwritten) -> None:
        """The version goes back too, unless work names the version that is given up.

        That work would count again for whichever text was given the number next. So the old text
        then gets a new number, and takes the labels and scores that were made against it along.
        """
        row, version = self._row, overwritten["version"]
        labels = Label.objects.filter(row=row, step__in=STEPS_ON_THE_REFERENCE)
        scores = Score.objects.filter(row=row)
        first_given_up = 0 if version is None else version + 1
        given_up = Q(reference_version__range=(first_given_up, row.reference_version))
        if self._is_in_hand or labels.filter(given_up).exists() or scores.filter(given_up).exists():
            row.events.create(kind=Event.Kind.REFERENCE, author=AUTHOR, text=row.reference)
            row.reference_version += 1
            if version is not None:
                for work in (labels, scores):
                    old = work.filter(reference_version=version)
                    old.update(reference_version=row.reference_version)
        else:
            row.reference_version = version or 0
            self._obsolete[EVENTS] += overwritten.get("history", {}).get(EVENTS, [])
        row.reference = overwritten["before"]

    def _restore_claims(self, part: Part, overwritten: Overwritten) -> None:
        if not (
            overwritten["before"] or overwritten.get("history") or self._ledger.current_claims(part)
        ):
            return  # The part has had no claims all along, as most references have none.
        claims = {claim.pk: claim for claim in self._ledger.claims if claim.part == part}
        for claim in claims.values():
            claim.position = None
        for position, (pk, start, end) in enumerate(overwritten["before"]):
            claims[pk].position, claims[pk].start, claims[pk].end = position, start, end
        self._restored_parts.add(part)
        if not self._is_in_hand:
            self._obsolete[CLAIM_SETS] += overwritten.get("history", {}).get(CLAIM_SETS, [])

    def _release_claims(self, entry: JournalEntry, later: list[JournalEntry]) -> None:
        """The claims that the import added go, but for those that anything still needs."""
        if not (added := set(entry.added.get(CLAIMS, []))):
            return
        needed = {claim.pk for claim in self._ledger.claims if claim.position is not None}
        needed |= {label.claim_id for label in self._labels if label.claim_id}
        for other in later:
            needed |= _claims_in(other, "before")
        if self._is_in_hand:
            needed |= _claims_in(entry, "after")
        self._obsolete[CLAIMS] += added - needed
        if later and added & needed:
            later[0].added.setdefault(CLAIMS, []).extend(added & needed)

    def _mend_claim_history(self) -> None:
        """The last claim set of each part must read as its current claims do."""
        ledger, state = self._ledger, self._ledger.state
        moved = [claim for claim in ledger.claims if claim.part in self._restored_parts]
        moved = [claim for claim in moved if claim.pk not in self._obsolete[CLAIMS]]
        Claim.objects.bulk_update(moved, ["position", "start", "end"])
        claim_sets = ClaimSet.objects.filter(row=self._row).order_by("pk")
        claim_sets.filter(pk__in=self._obsolete[CLAIM_SETS]).delete()
        state.claim_version = claim_sets.aggregate(last=Max("version"))["last"] or 0
        last_texts = dict(claim_sets.values_list("part", "texts"))
        for part in sorted(self._restored_parts):
            texts = [claim.text for claim in ledger.current_claims(part)]
            if texts != last_texts.get(part, []):
                state.claim_version += 1
                self._row.claim_sets.create(
                    version=state.claim_version,
                    part=part,
                    texts=texts,
                    author=AUTHOR,
                    reason="An import was undone",
                )


def _claims_in(entry: JournalEntry, when: Literal["before", "after"]) -> set[int]:
    names = entry.changed.keys() & _PART_OF_CLAIMS.keys()
    return {pk for name in names for pk, _start, _end in entry.changed[name][when]}


def _follows(heir: JournalEntry, name: str, overwritten: Overwritten) -> bool:
    """Whether the heir found the aspect as the import had left it."""
    return name not in heir.changed or bool(heir.changed[name]["before"] == overwritten["after"])
