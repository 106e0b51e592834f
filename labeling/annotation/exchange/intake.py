"""Storing the claims and labels that come with imported rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from labeling import sql
from labeling.annotation.exchange.records import ClaimRecord, LabelledRow, LabelRecord
from labeling.annotation.labels import claims
from labeling.annotation.labels.ledger import Ledger, item_of, with_present_settings
from labeling.annotation.leading.actions import accept_imported, replace_reference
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
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Import, Row
from labeling.oracle.steps import Part

AUTHOR = "import"
_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread evenly, so 20% of the rows is 20%

Pairs = list[tuple[Claim, ClaimRecord]]


@dataclass
class Merged:
    """What a file gave a stored row that the row already had."""

    reference: bool = False
    claims: list[Part] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)


@dataclass
class Intake:
    """The methods work inside the caller's transaction."""

    hidden: Import
    picked: bool  # the labelled rows were chosen by hand, so they are no sample
    position: int  # how many rows the dataset has
    set_aside: list[str] = field(default_factory=list)  # rows whose claims differ from ours
    corrected: list[str] = field(default_factory=list)  # rows whose reference a lead has replaced

    def add(self, rows: Sequence[tuple[Row, LabelledRow]]) -> None:
        lock_dataset(self.hidden.dataset_id)
        dataset = with_present_settings(self.hidden.dataset)
        ledgers = [Ledger(dataset, self._state(row, record)) for row, record in rows]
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

    def merge(self, ledger: Ledger, record: LabelledRow) -> Merged:
        """Add what is new to a row that is already stored. The caller locks and saves it."""
        merged = Merged()
        _merge_tags(ledger.row, record)
        merged.reference = self._merge_reference(ledger, record)
        had_claims = ledger.current_claims(Part.ANSWER)
        pairs: Pairs = []
        for part in Part:
            pairs += self._merge_claims(ledger, record, part, merged)
        was_labelled = any(map(ledger.counts, ledger.history))
        labels, merged.labels = _new_and_known_labels(ledger, record, pairs)
        ledger.append(labels)
        ratings, merged.ratings = _new_and_known_ratings(ledger, record)
        ledger.ratings += Rating.objects.bulk_create(ratings)
        is_first_labelled = (labels or ratings) and not was_labelled
        # Labels that were only in the history begin to count when their claims become current.
        revives_labels = merged.labels and ledger.current_claims(Part.ANSWER) != had_claims
        if is_first_labelled or revives_labels:
            self._count_as_labelled(ledger)
        return merged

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

    def _merge_reference(self, ledger: Ledger, record: LabelledRow) -> bool:
        """Whether the row had the file's reference already."""
        row = ledger.row
        if not record.reference:
            return False
        if record.reference == row.reference:
            return True
        # The file that a row first came in must not undo a lead's correction.
        corrections = row.events.filter(kind=Event.Kind.REFERENCE).exclude(author=AUTHOR)
        if corrections.filter(text=record.reference).exists():
            self.corrected.append(row.key)
        else:
            replace_reference(ledger, AUTHOR, record.reference)
        return False

    def _merge_claims(
        self, ledger: Ledger, record: LabelledRow, part: Part, merged: Merged
    ) -> Pairs:
        given = record.claims_of(part)
        is_stale = part == Part.REFERENCE and (record.reference or "") != ledger.row.reference
        if given and not is_stale and part not in ledger.state.fixed_parts:
            claims.set_claims(ledger, part, given, AUTHOR)
        everything = [*given, *(claim for claim in record.retired_claims if claim.part == part)]
        stored = claims.keep_aside(ledger, part, everything)
        pairs = list(zip(stored, everything, strict=True))
        if given and stored[: len(given)] == ledger.current_claims(part):
            merged.claims.append(part)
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


def _new_and_known_labels(
    ledger: Ledger, record: LabelledRow, pairs: Pairs
) -> tuple[list[Label], list[Label]]:
    """The file's labels that are news, and the stored ones that it repeats.

    An old copy never undoes what was changed since.
    """

    def voice(label: Label) -> object:
        return item_of(label), label.annotator, label.source, label.is_decision

    def said(label: Label) -> object:
        return label.verdict, label.evidence, label.note, ledger.is_outdated(label)

    newest = {voice(label): label for label in ledger.history}
    by_time = {(voice(label), label.created): label for label in ledger.history}
    imported = {voice(label): label for label in ledger.history if label.origin == Origin.IMPORTED}
    new, known, untimed = [], [], {}
    for given, claim in _given(record, pairs):
        label = _label(ledger.row, given, claim)
        if given.time is None:
            untimed[voice(label)] = label
        elif voice(label) not in newest or newest[voice(label)].created < given.time:
            new.append(label)
        elif stored := by_time.get((voice(label), given.time)):
            known.append(stored)
    for its_voice, label in untimed.items():
        if its_voice in imported and said(imported[its_voice]) == said(label):
            known.append(imported[its_voice])
        else:
            new.append(label)
    return new, known


def _new_and_known_ratings(
    ledger: Ledger, record: LabelledRow
) -> tuple[list[Rating], list[Rating]]:
    stored = {(rating.annotator, rating.metric): rating for rating in ledger.ratings}
    given = {(rating.annotator, rating.metric): rating for rating in _ratings(ledger.row, record)}
    new, known = [], []
    for key, rating in given.items():
        if key in stored and stored[key].value == rating.value:
            known.append(stored[key])
        else:
            new.append(rating)
    return new, known


def _ratings(row: Row, record: LabelledRow) -> list[Rating]:
    return [
        Rating(row_id=row.pk, annotator=one.annotator, metric=one.metric, value=one.value)
        for one in record.human_scores
    ]


def _merge_tags(row: Row, record: LabelledRow) -> None:
    if not record.tags.items() <= row.tags.items():
        row.tags |= record.tags
        row.save(update_fields=["tags"])
