"""The journal entry for a row that an import added, worked out when the import is undone.

An import writes no entry for the rows that it adds, since an undo nearly always deletes them. Such
a row needs an entry only if it stays, because a later import also brought it.
"""

from evalapp.comparison.models import Review
from evalapp.files.imports.journal.entries import (
    CHUNKS_ONLY,
    CLAIM_SETS,
    CLAIMS,
    CLAIMS_OF,
    EVENTS,
    FIXED,
    LABELS,
    RATINGS,
    REFERENCE,
    REQUIRED,
    REVIEWS,
    SAMPLING,
    SCORES,
    WITH_THE_REFERENCE,
    Overwritten,
    aspects_of,
)
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.exchange.from_records import AUTHOR
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Event, Sampling
from labeling.oracle.steps import Part

# The aspects of a row that has nothing but its question, chunks and answer.
_BARE_ASPECTS: dict[str, object] = {
    REFERENCE: "",
    SAMPLING: Sampling.UNREACHED.value,
    REQUIRED: None,
    CHUNKS_ONLY: False,
    **{name: [] for name in CLAIMS_OF.values()},
    **dict.fromkeys(FIXED.values(), False),
}


def first_entry(
    receipt: Receipt, ledger: Ledger, later_entries: list[JournalEntry]
) -> JournalEntry:
    """The entry that the import would have written, had it found the row stored and bare."""
    row = ledger.row
    entry = JournalEntry(
        of_id=receipt.pk,
        row=row,
        kind=JournalEntry.Kind.BROUGHT,
        added=_records_from_the_file(receipt, ledger),
    )
    aspects = _aspects_before(later_entries, ledger)
    for aspect in _aspects_from_the_file(receipt, ledger, aspects, entry):
        entry.changed[aspect] = Overwritten(before=_BARE_ASPECTS.get(aspect), after=aspects[aspect])
    if REFERENCE in entry.changed:
        entry.changed[REFERENCE]["version"] = None
    for part in Part:
        if FIXED[part] in entry.changed:
            entry.changed[FIXED[part]]["claims"] = aspects[CLAIMS_OF[part]]
        if CLAIMS_OF[part] in entry.changed:
            claim_sets = row.claim_sets.filter(part=part, pk__lte=receipt.last_ids[CLAIM_SETS])
            claim_set_ids = list(claim_sets.values_list("pk", flat=True))
            entry.changed[CLAIMS_OF[part]]["history"] = {CLAIM_SETS: claim_set_ids}
    return entry


def _records_from_the_file(receipt: Receipt, ledger: Ledger) -> dict[str, list[int]]:
    """The ids, by kind, of the row's records that existed when the import had stored its rows."""
    ids_by_kind = {
        LABELS: [label.pk for label in ledger.history],
        RATINGS: [rating.pk for rating in ledger.ratings],
        CLAIMS: [claim.pk for claim in ledger.claims],
        SCORES: list(ledger.row.scores.values_list("pk", flat=True)),
        REVIEWS: list(Review.objects.filter(row=ledger.row).values_list("pk", flat=True)),
    }
    added = {}
    for kind, ids in ids_by_kind.items():
        if old_ids := [pk for pk in ids if pk <= receipt.last_ids[kind]]:
            added[kind] = old_ids
    return added


def _aspects_before(entries: list[JournalEntry], ledger: Ledger) -> dict[str, object]:
    """The row's aspects as they were before the changes that these entries record."""
    aspects = aspects_of(ledger)
    for entry in reversed(entries):
        for aspect, overwritten in entry.changed.items():
            aspects[aspect] = overwritten["before"]
    return aspects


def _aspects_from_the_file(
    receipt: Receipt, ledger: Ledger, aspects: dict[str, object], entry: JournalEntry
) -> set[str]:
    """The names of the aspects that differ from a bare row's, unless a person set them later."""
    row, last_ids = ledger.row, receipt.last_ids
    names = {name for name, value in aspects.items() if value != _BARE_ASPECTS.get(name)}
    if not (LABELS in entry.added or RATINGS in entry.added):
        names -= {SAMPLING, REQUIRED, *FIXED.values()}
    revisions = row.claim_sets.filter(pk__gt=last_ids[CLAIM_SETS]).exclude(author=AUTHOR)
    for part in map(Part, revisions.values_list("part", flat=True)):
        names -= {CLAIMS_OF[part], FIXED[part]}
    corrections = row.events.filter(kind=Event.Kind.REFERENCE, pk__gt=last_ids[EVENTS])
    if corrections.exclude(author=AUTHOR).exists():
        names -= {REFERENCE, *WITH_THE_REFERENCE}
    if REFERENCE in names:
        names |= set(WITH_THE_REFERENCE)
    return names
