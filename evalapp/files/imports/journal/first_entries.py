"""The entries that an import did not write, worked out when it is undone.

An import writes none for the rows that it adds, since they nearly always go with it. Such a row
needs one only if it stays for a later import.
"""

from evalapp.comparison.models import Review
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
    REVIEWS,
    SAMPLING,
    SCORES,
    WITH_THE_REFERENCE,
    Kind,
    Overwritten,
    aspects_of,
)
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.exchange.intake import AUTHOR
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Event, Sampling
from labeling.oracle.steps import Part

_OF_A_BARE_ROW: dict[str, object] = {
    REFERENCE: "",
    SAMPLING: Sampling.UNREACHED.value,
    REQUIRED: None,
    **{name: [] for name in CLAIMS_OF.values()},
    **dict.fromkeys(FIXED.values(), False),
}


def first_entry(receipt: Receipt, ledger: Ledger, later: list[JournalEntry]) -> JournalEntry:
    """As if the import had found the row with nothing but its question, chunks and answer."""
    row, last = ledger.row, receipt.last_ids
    records = {
        LABELS: [label.pk for label in ledger.history],
        RATINGS: [rating.pk for rating in ledger.ratings],
        CLAIMS: [claim.pk for claim in ledger.claims],
        SCORES: list(row.scores.values_list("pk", flat=True)),
        REVIEWS: list(Review.objects.filter(row=row).values_list("pk", flat=True)),
    }
    entry = JournalEntry(of_id=receipt.pk, row=row, kind=Kind.BROUGHT)
    for kind, ids in records.items():
        if added := [pk for pk in ids if pk <= last[kind]]:
            entry.added[kind] = added
    given = aspects_of(ledger)
    for other in reversed(later):
        given |= {name: overwritten["before"] for name, overwritten in other.changed.items()}
    for name in _given_by_the_file(receipt, ledger, given, entry):
        entry.changed[name] = Overwritten(before=_OF_A_BARE_ROW.get(name), after=given[name])
    if REFERENCE in entry.changed:
        entry.changed[REFERENCE]["version"] = None
    for part in Part:
        if FIXED[part] in entry.changed:
            entry.changed[FIXED[part]]["claims"] = given[CLAIMS_OF[part]]
        if CLAIMS_OF[part] in entry.changed:
            claim_sets = row.claim_sets.filter(part=part, pk__lte=last[CLAIM_SETS])
            ids = list(claim_sets.values_list("pk", flat=True))
            entry.changed[CLAIMS_OF[part]]["history"] = {CLAIM_SETS: ids}
    return entry


def _given_by_the_file(
    receipt: Receipt, ledger: Ledger, given: dict[str, object], entry: JournalEntry
) -> set[str]:
    """The aspects that a bare row lacks, less those that people have set since."""
    row, last = ledger.row, receipt.last_ids
    names = {name for name, value in given.items() if value != _OF_A_BARE_ROW.get(name)}
    if not (LABELS in entry.added or RATINGS in entry.added):
        names -= {SAMPLING, REQUIRED, *FIXED.values()}
    since = row.claim_sets.filter(pk__gt=last[CLAIM_SETS]).exclude(author=AUTHOR)
    for part in map(Part, since.values_list("part", flat=True)):
        names -= {CLAIMS_OF[part], FIXED[part]}
    corrections = row.events.filter(kind=Event.Kind.REFERENCE, pk__gt=last[EVENTS])
    if corrections.exclude(author=AUTHOR).exists():
        names -= {REFERENCE, *WITH_THE_REFERENCE}
    return names | set(WITH_THE_REFERENCE) if REFERENCE in names else names
