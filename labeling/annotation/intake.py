"""Storing the claims and labels that come with imported rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from labeling import sql
from labeling.annotation import claims
from labeling.annotation.leading import accept_imported, replace_reference, save_and_reopen
from labeling.annotation.ledger import Ledger, item_of, load
from labeling.annotation.models import (
    Claim,
    ClaimSet,
    Event,
    Label,
    Origin,
    Rating,
    RowState,
    Sampling,
)
from labeling.annotation.records import ClaimRecord, LabelledRow, LabelRecord
from labeling.datasets.models import Import, Row
from labeling.oracle.steps import Part

AUTHOR = "import"
_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread evenly, so 20% of the rows is 20%

Pairs = list[tuple[Claim, ClaimRecord]]


@dataclass
class Intake:
    """The methods take one batch each, inside the caller's transaction."""

    hidden: Import
    picked: bool  # the labelled rows were chosen by hand, so they are no sample
    position: int  # how many rows the dataset has
    set_aside: list[str] = field(default_factory=list)  # rows whose claims differ from ours

    def add(self, rows: Sequence[tuple[Row, LabelledRow]]) -> None:
        ledgers = [Ledger(self.hidden.dataset, self._state(row, record)) for row, record in rows]
        records = [record for _, record in rows]
        pairs = [_new_claims(*both) for both in zip(ledgers, records, strict=True)]
        sql.insert(claim for ledger in ledgers for claim in ledger.claims)
        claim_sets, events = [], []
        for ledger, record, own_pairs in zip(ledgers, records, pairs, strict=True):
            ledger.enter(_labels(ledger.row, record, own_pairs))
            ledger.ratings = _ratings(ledger.row, record)
            claim_sets += _claim_sets(ledger, record)
            events += [
                Event(
                    row=ledger.row,
                    kind=e.kind,
                    author=e.author,
                    text=e.text,
                    blind=e.blind,
                    created=e.time,
                )
                for e in record.events
            ]
            if not record.labelling:
                self._count_as_labelled(ledger)
            ledger.settle()
        ClaimSet.objects.bulk_create(claim_sets)
        Event.objects.bulk_create(events)
        sql.insert(label for ledger in ledgers for label in ledger.history)
        Rating.objects.bulk_create(rating for ledger in ledgers for rating in ledger.ratings)
        sql.insert(ledger.state for ledger in ledgers)

    def merge(self, rows: Sequence[tuple[Row, LabelledRow]]) -> set[int]:
        """Add what is new to rows that are already stored, and say which of them changed."""
        records = {row.pk: record for row, record in rows}
        ledgers = load(self.hidden.dataset, records, lock=True)
        changed = [ledger for ledger in ledgers if self._merge(ledger, records[ledger.row.pk])]
        save_and_reopen(changed)
        return {ledger.row.pk for ledger in changed}

    def _state(self, row: Row, record: LabelledRow) -> RowState:
        self.position += 1
        state = RowState(
            row=row,
            dataset_id=self.hidden.dataset_id,
            imported_by_id=self.hidden.pk,
            rank=int(row.digest[:15], 16),
            draw=int(100 * (self.position * _GOLDEN_RATIO % 1)),
        )
        if given := record.labelling:
            state.sampling = Sampling.PICKED if self.picked else given.sampling
            state.required, state.priority = given.labels_required, given.priority
            state.fixed_parts = sorted({part.value for part in given.fixed_claims})
            state.is_check, state.flag, state.exclusion = given.check, given.flag, given.exclusion
        return state

    def _count_as_labelled(self, ledger: Ledger) -> None:
        state = ledger.state
        if (
            self.picked
            and state.sampling == Sampling.UNREACHED
            and (ledger.history or ledger.ratings)
        ):
            state.sampling = Sampling.PICKED
        accept_imported(ledger)

    def _merge(self, ledger: Ledger, record: LabelledRow) -> bool:
        row, before = ledger.row, (ledger.state.claim_version, len(ledger.claims))
        changed = _merge_text(ledger, record)
        pairs: Pairs = []
        for part in Part:
            retired = [claim for claim in record.retired_claims if claim.part == part]
            pairs += self._merge_claims(ledger, record, part, retired)
        was_labelled = any(map(ledger.counts, ledger.history))
        labels = _unknown(ledger, record, pairs)
        ledger.append(labels)
        known = {(one.annotator, one.metric): one.value for one in ledger.ratings}
        given = {(one.annotator, one.metric): one for one in _ratings(row, record)}
        ratings = [one for key, one in given.items() if known.get(key) != one.value]
        ledger.ratings += Rating.objects.bulk_create(ratings)
        if (labels or ratings) and not was_labelled:
            self._count_as_labelled(ledger)
        has_new_claims = (ledger.state.claim_version, len(ledger.claims)) != before
        return bool(changed or labels or ratings or has_new_claims)

    def _merge_claims(
        self, ledger: Ledger, record: LabelledRow, part: Part, retired: Sequence[ClaimRecord]
    ) -> Pairs:
        given = record.claims_of(part)
        is_stale = part == Part.REFERENCE and (record.reference or "") != ledger.row.reference
        if given and not is_stale and part not in ledger.state.fixed_parts:
            claims.set_claims(ledger, part, given, AUTHOR)
        everything = [*given, *retired]
        stored = claims.keep_aside(ledger, part, everything)
        pairs = list(zip(stored, everything, strict=True))
        if any(claim.position is None and one.labels for claim, one in pairs[: len(given)]):
            self.set_aside.append(ledger.row.key)
        return pairs


def _new_claims(ledger: Ledger, record: LabelledRow) -> Pairs:
    pairs: Pairs = [
        (claims.new_claim(ledger, part, claim, position), claim)
        for part in Part
        for position, claim in enumerate(record.claims_of(part))
    ]
    pairs += [(claims.new_claim(ledger, one.part, one, None), one) for one in record.retired_claims]
    ledger.claims = [claim for claim, _ in pairs]
    return pairs


def _claim_sets(ledger: Ledger, record: LabelledRow) -> list[ClaimSet]:
    row = ledger.row
    claim_sets = [
        ClaimSet(row=row, created=one.time, **one.model_dump(include=_CLAIM_SET_FIELDS))
        for one in record.claim_sets
    ]
    for part in Part:
        if not record.claim_sets and (texts := [claim.text for claim in record.claims_of(part)]):
            version = len(claim_sets) + 1
            claim_sets.append(
                ClaimSet(row=row, version=version, part=part, texts=texts, author=AUTHOR)
            )
    ledger.state.claim_version = max((one.version for one in claim_sets), default=0)
    return claim_sets


_CLAIM_SET_FIELDS = {"version", "part", "texts", "author", "reason", "blind"}


def _given(record: LabelledRow, pairs: Pairs) -> Iterator[tuple[LabelRecord, Claim | None]]:
    yield from ((label, claim) for claim, given in pairs for label in given.all_labels)
    yield from ((label, None) for label in record.row_labels)


def _labels(row: Row, record: LabelledRow, pairs: Pairs) -> list[Label]:
    return [_label(row, label, claim) for label, claim in _given(record, pairs)]


def _label(row: Row, given: LabelRecord, claim: Claim | None) -> Label:
    made_on = row.reference_version if given.reference_version is None else given.reference_version
    origin = Origin.CARRIED if given.carried else Origin.DRAFTED if given.drafted else None
    return Label(
        row_id=row.pk,
        claim_id=claim.pk if claim else None,
        step=given.step,
        chunk=given.chunk,
        verdict=given.verdict,
        annotator=given.annotator,
        source=given.source,
        origin=origin or Origin.IMPORTED,
        is_decision=given.decision,
        blind=given.blind,
        assisted=given.assisted,
        late=given.late,
        reference_version=made_on,
        created=given.time or timezone.now(),
        evidence=given.evidence.located(row.contexts) if given.evidence else None,
        note=given.note,
    )


def _unknown(ledger: Ledger, record: LabelledRow, pairs: Pairs) -> list[Label]:
    """The file's labels that are news. An old copy never undoes what was changed since."""

    def voice(label: Label) -> object:
        return item_of(label), label.annotator, label.source, label.is_decision

    def said(label: Label | None) -> object:
        return label and (label.verdict, label.evidence, label.note, ledger.is_outdated(label))

    newest = {voice(label): label for label in ledger.history}
    imported = {voice(one): one for one in ledger.history if one.origin == Origin.IMPORTED}
    timed, untimed = [], {}
    for given, claim in _given(record, pairs):
        label = _label(ledger.row, given, claim)
        if given.time is None:
            untimed[voice(label)] = label
        elif voice(label) not in newest or newest[voice(label)].created < given.time:
            timed.append(label)
    return timed + [one for key, one in untimed.items() if said(imported.get(key)) != said(one)]


def _ratings(row: Row, record: LabelledRow) -> list[Rating]:
    return [
        Rating(row_id=row.pk, annotator=one.annotator, metric=one.metric, value=one.value)
        for one in record.human_scores
    ]


def _merge_text(ledger: Ledger, record: LabelledRow) -> bool:
    row = ledger.row
    changed = not record.tags.items() <= row.tags.items()
    if changed:
        row.tags |= record.tags
        row.save(update_fields=["tags"])
    # The file that a row first came in must not undo a lead's correction.
    was_replaced = row.events.filter(kind=Event.Kind.REFERENCE, text=record.reference or "")
    if record.reference and record.reference != row.reference and not was_replaced.exists():
        return replace_reference(ledger, AUTHOR, record.reference)
    return changed
