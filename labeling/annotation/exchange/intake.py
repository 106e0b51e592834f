"""Stores the claims, labels and ratings that come with imported rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from labeling import sql
from labeling.annotation.exchange.records import ClaimRecord, LabelledRow, LabelRecord
from labeling.annotation.labels import claims
from labeling.annotation.labels.chunks_only import adopt_chunks_only, steps_on_sources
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
# Its multiples spread evenly, so an overlap of 20% takes almost exactly 20% of the rows.
_GOLDEN_RATIO = 0.6180339887498949

Pairs = list[tuple[Claim, ClaimRecord]]  # each claim, with what the file says of it


@dataclass
class AlreadyStored:
    """The parts of a file's row that the stored row already had."""

    reference: bool = False
    expected_tools: bool = False
    claims: list[Part] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)


@dataclass
class Intake:
    """Takes in the rows of one import. The methods work inside the caller's transaction."""

    imported_by: Import
    picked: bool  # the labelled rows were chosen by hand, so they are no sample
    row_count: int  # how many rows the dataset has
    other_claims_keys: list[str] = field(default_factory=list)  # the file has other claims
    corrected_keys: list[str] = field(default_factory=list)  # a lead replaced the reference
    other_tools_keys: list[str] = field(default_factory=list)  # the file expects other tools
    other_sources_keys: list[str] = field(default_factory=list)  # its labels are on other sources

    def add(self, rows: Sequence[tuple[Row, LabelledRow]]) -> None:
        lock_dataset(self.imported_by.dataset_id)
        dataset = with_present_settings(self.imported_by.dataset)
        ledgers = [Ledger(dataset, self._new_state(row, record)) for row, record in rows]
        records = [record for _, record in rows]
        pairs_by_row = list(map(_new_claims, ledgers, records))
        # The claims are stored first, because the labels need their ids.
        sql.insert(claim for ledger in ledgers for claim in ledger.claims)
        claim_sets, events = [], []
        for ledger, record, pairs in zip(ledgers, records, pairs_by_row, strict=True):
            ledger.enter(
                _new_label(ledger.row, label, claim) for label, claim in _labels_in(record, pairs)
            )
            ledger.ratings = _ratings(ledger.row, record)
            claim_sets += _new_claim_sets(ledger, record)
            events += _new_events(ledger.row, record)
            if not record.labelling:
                self._count_as_labelled(ledger)
            ledger.settle()
        ClaimSet.objects.bulk_create(claim_sets)
        Event.objects.bulk_create(events)
        sql.insert(label for ledger in ledgers for label in ledger.history)
        Rating.objects.bulk_create(rating for ledger in ledgers for rating in ledger.ratings)
        sql.insert(ledger.state for ledger in ledgers)

    def merge(self, ledger: Ledger, record: LabelledRow) -> AlreadyStored:
        """Add what is new to a row that is already stored. The caller locks and saves it."""
        already = AlreadyStored()
        record = self._on_the_rows_sources(ledger, record)
        _merge_tags(ledger.row, record)
        already.reference = self._merge_reference(ledger, record)
        already.expected_tools = self._merge_expected_tools(ledger.row, record)
        had_claims = ledger.current_claims(Part.ANSWER)
        pairs: Pairs = []
        for part in Part:
            pairs += self._merge_claims(ledger, record, part, already)
        was_labelled = any(map(ledger.counts, ledger.history))
        labels, already.labels = _new_and_known_labels(ledger, record, pairs)
        ledger.append(labels)
        ratings, already.ratings = _new_and_known_ratings(ledger, record)
        ledger.ratings += Rating.objects.bulk_create(ratings)
        is_first_labelled = (labels or ratings) and not was_labelled
        # Labels that were only in the history begin to count when their claims become current.
        revives_labels = already.labels and ledger.current_claims(Part.ANSWER) != had_claims
        if is_first_labelled or revives_labels:
            self._count_as_labelled(ledger)
        return already

    def _new_state(self, row: Row, record: LabelledRow) -> RowState:
        self.row_count += 1
        state = RowState(
            row=row,
            dataset_id=self.imported_by.dataset_id,
            imported_by_id=self.imported_by.pk,
            rank=int(row.digest[:15], 16),  # 15 hex digits fit a signed 64-bit column
            draw=int(100 * (self.row_count * _GOLDEN_RATIO % 1)),
        )
        if exported := record.labelling:
            state.sampling = Sampling.PICKED if self.picked else exported.sampling
            state.required = exported.labels_required
            state.priority = exported.priority
            state.fixed_parts = sorted({part.value for part in exported.fixed_claims})
            state.is_check = exported.check
            state.flag = exported.flag
            state.exclusion = exported.exclusion
        return state

    def _count_as_labelled(self, ledger: Ledger) -> None:
        state = ledger.state
        is_labelled = ledger.history or ledger.ratings
        if self.picked and is_labelled and state.sampling == Sampling.UNREACHED:
            state.sampling = Sampling.PICKED
        accept_imported(ledger)

    def _on_the_rows_sources(self, ledger: Ledger, record: LabelledRow) -> LabelledRow:
        """The record, changed so that nothing counts that was judged against other sources."""
        row = ledger.row
        if not (row.has_tool_results and (record.every_label() or record.human_scores)):
            return record
        if record.is_chunks_only:
            adopt_chunks_only(ledger)
        has_fewer = record.is_chunks_only and not row.chunks_only
        if not (has_fewer or (record.is_against_tool_results and row.chunks_only)):
            return record
        self.other_sources_keys.append(row.key)
        steps = steps_on_sources(ledger)

        def fitted(labels: list[LabelRecord]) -> list[LabelRecord]:
            if not has_fewer:
                return [label for label in labels if label.chunks_only or label.step not in steps]
            for label in labels:
                label.chunks_only = label.step in steps
            return labels

        record = record.model_copy(deep=True)
        record.human_scores = []
        record.row_labels = fitted(record.row_labels)
        for claim in (*record.claims, *record.reference_claims, *record.retired_claims):
            claim.labels, claim.more_labels = fitted(claim.labels), fitted(claim.more_labels)
        return record

    def _merge_reference(self, ledger: Ledger, record: LabelledRow) -> bool:
        """Takes the file's reference, and returns whether the row had it already."""
        row = ledger.row
        if not record.reference:
            return False
        if record.reference == row.reference:
            return True
        # The file that a row first came in must not undo a lead's correction.
        corrections = row.events.filter(kind=Event.Kind.REFERENCE).exclude(author=AUTHOR)
        if corrections.filter(text=record.reference).exists():
            self.corrected_keys.append(row.key)
        else:
            replace_reference(ledger, AUTHOR, record.reference)
        return False

    def _merge_expected_tools(self, row: Row, record: LabelledRow) -> bool:
        """Takes the file's expected tools, and returns whether the row had them already.

        Stored ones are never replaced, because the row's scores may rest on them.
        """
        in_file = record.expected_tools_as_json
        if in_file is None:
            return False
        if row.expected_tools is None:
            row.expected_tools = in_file
            row.save(update_fields=["expected_tools"])
            return False
        if row.expected_tools != in_file:
            self.other_tools_keys.append(row.key)
        return bool(row.expected_tools == in_file)

    def _merge_claims(
        self, ledger: Ledger, record: LabelledRow, part: Part, already: AlreadyStored
    ) -> Pairs:
        current = record.claims_of(part)
        retired = [claim for claim in record.retired_claims if claim.part == part]
        is_stale = part == Part.REFERENCE and (record.reference or "") != ledger.row.reference
        if current and not is_stale and part not in ledger.state.fixed_parts:
            claims.set_claims(ledger, part, current, AUTHOR)
        in_file = [*current, *retired]
        stored = claims.keep_aside(ledger, part, in_file)
        pairs = list(zip(stored, in_file, strict=True))
        if current and stored[: len(current)] == ledger.current_claims(part):
            already.claims.append(part)
        if any(claim.position is None and filed.labels for claim, filed in pairs[: len(current)]):
            self.other_claims_keys.append(ledger.row.key)
        return pairs


def _new_claims(ledger: Ledger, record: LabelledRow) -> Pairs:
    pairs: Pairs = [
        (claims.new_claim(ledger, part, claim, position), claim)
        for part in Part
        for position, claim in enumerate(record.claims_of(part))
    ]
    for retired in record.retired_claims:
        pairs.append((claims.new_claim(ledger, retired.part, retired, None), retired))
    ledger.claims = [claim for claim, _ in pairs]
    return pairs


def _new_claim_sets(ledger: Ledger, record: LabelledRow) -> list[ClaimSet]:
    row = ledger.row
    fields = {"version", "part", "texts", "author", "reason", "blind"}
    claim_sets = [
        ClaimSet(row=row, created=claim_set.time, **claim_set.model_dump(include=fields))
        for claim_set in record.claim_sets
    ]
    for part in Part:
        texts = [claim.text for claim in record.claims_of(part)]
        if texts and not record.claim_sets:
            version = len(claim_sets) + 1
            claim_sets.append(
                ClaimSet(row=row, version=version, part=part, texts=texts, author=AUTHOR)
            )
    ledger.state.claim_version = max((claim_set.version for claim_set in claim_sets), default=0)
    return claim_sets


def _new_events(row: Row, record: LabelledRow) -> list[Event]:
    fields = {"kind", "author", "text", "blind"}
    return [
        Event(row=row, created=event.time, **event.model_dump(include=fields))
        for event in record.events
    ]


def _labels_in(record: LabelledRow, pairs: Pairs) -> Iterator[tuple[LabelRecord, Claim | None]]:
    """Every label in the file's row, with the claim that it is on."""
    for claim, claim_record in pairs:
        for label in claim_record.all_labels:
            yield label, claim
    for label in record.row_labels:
        yield label, None


def _origin_of(record: LabelRecord) -> Origin:
    if record.carried:
        return Origin.CARRIED
    return Origin.DRAFTED if record.drafted else Origin.IMPORTED


def _new_label(row: Row, record: LabelRecord, claim: Claim | None) -> Label:
    made_on = (
        row.reference_version if record.reference_version is None else record.reference_version
    )
    return Label(
        row_id=row.pk,
        claim_id=claim.pk if claim else None,
        step=record.step,
        chunk=record.chunk,
        verdict=record.verdict,
        annotator=record.annotator,
        source=record.source,
        origin=_origin_of(record),
        is_decision=record.decision,
        blind=record.blind,
        assisted=record.assisted,
        late=record.late,
        chunks_only=record.chunks_only,
        reference_version=made_on,
        created=record.time or timezone.now(),
        evidence=record.evidence.located(row.source_texts) if record.evidence else None,
        note=record.note,
        kinds=record.kinds or None,
    )


def _new_and_known_labels(
    ledger: Ledger, record: LabelledRow, pairs: Pairs
) -> tuple[list[Label], list[Label]]:
    """The file's labels that are new, and the stored ones that it repeats.

    An older label than the stored one is not new, so an old file undoes no later change.
    """

    def identity(label: Label) -> object:
        """A later label with the same identity replaces an earlier one."""
        return item_of(label), label.annotator, label.source, label.is_decision

    def content(label: Label) -> object:
        return label.content, ledger.is_outdated(label)

    newest = {identity(label): label for label in ledger.history}
    by_time = {(identity(label), label.created): label for label in ledger.history}
    imported = {
        identity(label): label for label in ledger.history if label.origin == Origin.IMPORTED
    }
    new, known = [], []
    untimed = {}
    for label_record, claim in _labels_in(record, pairs):
        label = _new_label(ledger.row, label_record, claim)
        if label_record.time is None:
            untimed[identity(label)] = label
        elif identity(label) not in newest or newest[identity(label)].created < label_record.time:
            new.append(label)
        elif stored := by_time.get((identity(label), label_record.time)):
            known.append(stored)
    for key, label in untimed.items():
        if key in imported and content(imported[key]) == content(label):
            known.append(imported[key])
        else:
            new.append(label)
    return new, known


def _new_and_known_ratings(
    ledger: Ledger, record: LabelledRow
) -> tuple[list[Rating], list[Rating]]:
    stored = {(rating.annotator, rating.metric): rating for rating in ledger.ratings}
    in_file = {(rating.annotator, rating.metric): rating for rating in _ratings(ledger.row, record)}
    new, known = [], []
    for key, rating in in_file.items():
        if key in stored and stored[key].value == rating.value:
            known.append(stored[key])
        else:
            new.append(rating)
    return new, known


def _ratings(row: Row, record: LabelledRow) -> list[Rating]:
    return [
        Rating(row_id=row.pk, annotator=rating.annotator, metric=rating.metric, value=rating.value)
        for rating in record.human_scores
    ]


def _merge_tags(row: Row, record: LabelledRow) -> None:
    if not record.tags.items() <= row.tags.items():
        row.tags |= record.tags
        row.save(update_fields=["tags"])
