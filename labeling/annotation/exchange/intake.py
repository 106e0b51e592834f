"""Stores the claims, labels and ratings that come with imported rows.

This module merges them into rows that are stored already, and leaves the others to `new_rows`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from labeling.annotation.exchange.from_records import AUTHOR, Pairs, labels_in, ratings_in
from labeling.annotation.exchange.new_rows import NewLedgers, count_as_labelled
from labeling.annotation.exchange.records import LabelledRow, LabelRecord
from labeling.annotation.labels import claims
from labeling.annotation.labels.chunks_only import adopt_chunks_only, steps_on_sources
from labeling.annotation.labels.ledger import Ledger, writing_together
from labeling.annotation.leading.actions import replace_reference
from labeling.annotation.models import Event, Label, Origin, Rating
from labeling.datasets.locking import lock_dataset
from labeling.datasets.models import Import, Row
from labeling.oracle.steps import PARTS, Part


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
    """Takes in the rows of one import."""

    imported_by: Import
    picked: bool  # the labelled rows were chosen by hand, so they are no sample
    row_count: int  # how many rows the dataset has
    # These count the stored rows that did not take all that the file says.
    with_other_claims: int = 0
    with_corrected_reference: int = 0  # a lead has replaced the file's reference
    with_other_tools: int = 0  # the file expects other tools
    with_other_sources: int = 0  # the file's labels are on other sources

    def add(self, rows: Sequence[tuple[Row, LabelledRow]]) -> None:
        """Stores the ledgers of new rows, in the caller's transaction."""
        lock_dataset(self.imported_by.dataset_id)
        self.prepare(rows).store()

    def prepare(self, rows: Sequence[tuple[Row, LabelledRow]]) -> NewLedgers:
        """The part of `add` that can be done before the transaction."""
        earlier_rows = self.row_count
        self.row_count += len(rows)
        return NewLedgers(self.imported_by, rows, picked=self.picked, earlier_rows=earlier_rows)

    def merge(self, rows: Sequence[tuple[Ledger, LabelledRow]]) -> list[AlreadyStored]:
        """Adds what is new to rows that are already stored. The caller locks and saves them."""
        corrected = _corrected_references(rows)
        with writing_together([ledger for ledger, _ in rows]):
            return [self._merge_row(ledger, record, corrected) for ledger, record in rows]

    def _merge_row(
        self, ledger: Ledger, record: LabelledRow, corrected: set[tuple[int, str]]
    ) -> AlreadyStored:
        already = AlreadyStored()
        record = self._on_the_rows_sources(ledger, record)
        _merge_tags(ledger, record)
        already.reference = self._merge_reference(ledger, record, corrected)
        already.expected_tools = self._merge_expected_tools(ledger, record)
        has_claims = record.claims or record.reference_claims or record.retired_claims
        if has_claims or record.row_labels or record.human_scores:
            self._merge_labels(ledger, record, already)
        return already

    def _merge_labels(self, ledger: Ledger, record: LabelledRow, already: AlreadyStored) -> None:
        had_claims = ledger.current_claims(Part.ANSWER)
        pairs: Pairs = []
        has_other_claims = False
        for part in PARTS:
            pairs_of_part = _merge_claims(ledger, record, part, already)
            current = pairs_of_part[: len(record.claims_of(part))]
            if any(claim.position is None and filed.labels for claim, filed in current):
                has_other_claims = True
            pairs += pairs_of_part
        self.with_other_claims += has_other_claims
        was_labelled = any(map(ledger.counts, ledger.history))
        labels, already.labels = _new_and_known_labels(ledger, record, pairs)
        ledger.append(labels)
        ratings, already.ratings = _new_and_known_ratings(ledger, record)
        ledger.ratings += ledger.writes.insert(ratings)
        is_first_labelled = (labels or ratings) and not was_labelled
        # Labels that were only in the history begin to count when their claims become current.
        revives_labels = already.labels and ledger.current_claims(Part.ANSWER) != had_claims
        if is_first_labelled or revives_labels:
            count_as_labelled(ledger, picked=self.picked)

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
        self.with_other_sources += 1
        steps = steps_on_sources(ledger)

        def fitted(labels: list[LabelRecord]) -> list[LabelRecord]:
            if not has_fewer:
                return [label for label in labels if label.chunks_only or label.step not in steps]
            return [
                label.model_copy(update={"chunks_only": label.step in steps}) for label in labels
            ]

        record = record.model_copy(deep=True)
        record.human_scores = []
        record.row_labels = fitted(record.row_labels)
        for claim in (*record.claims, *record.reference_claims, *record.retired_claims):
            claim.labels, claim.more_labels = fitted(claim.labels), fitted(claim.more_labels)
        return record

    def _merge_reference(
        self, ledger: Ledger, record: LabelledRow, corrected: set[tuple[int, str]]
    ) -> bool:
        """Takes the file's reference, and returns whether the row had it already."""
        row = ledger.row
        if not record.reference:
            return False
        if record.reference == row.reference:
            return True
        # The file that a row first came in must not undo a lead's correction.
        if (row.pk, record.reference) in corrected:
            self.with_corrected_reference += 1
        else:
            replace_reference(ledger, AUTHOR, record.reference)
        return False

    def _merge_expected_tools(self, ledger: Ledger, record: LabelledRow) -> bool:
        """Takes the file's expected tools, and returns whether the row had them already.

        Stored ones are never replaced, because the row's scores may rest on them.
        """
        row, in_file = ledger.row, record.expected_tools_as_json
        if in_file is None:
            return False
        if row.expected_tools is None:
            row.expected_tools = in_file
            ledger.writes.update(row, "expected_tools")
            return False
        if row.expected_tools != in_file:
            self.with_other_tools += 1
        return bool(row.expected_tools == in_file)


def _corrected_references(rows: Sequence[tuple[Ledger, LabelledRow]]) -> set[tuple[int, str]]:
    """The references that a lead has replaced on these rows, each with the id of its row."""
    row_ids = [
        ledger.row.pk
        for ledger, record in rows
        if record.reference and record.reference != ledger.row.reference
    ]
    if not row_ids:
        return set()
    replacements = Event.objects.filter(row__in=row_ids, kind=Event.Kind.REFERENCE)
    return set(replacements.exclude(author=AUTHOR).values_list("row", "text"))


def _merge_claims(ledger: Ledger, record: LabelledRow, part: Part, already: AlreadyStored) -> Pairs:
    """The file's current claims come first, and then its retired ones."""
    current = record.claims_of(part)
    in_file = [*current, *(claim for claim in record.retired_claims if claim.part == part)]
    if not in_file:
        return []
    is_stale = part == Part.REFERENCE and (record.reference or "") != ledger.row.reference
    if current and not is_stale and part not in ledger.state.fixed_parts:
        claims.set_claims(ledger, part, current, AUTHOR)
    stored = claims.keep_aside(ledger, part, in_file)
    if current and stored[: len(current)] == ledger.current_claims(part):
        already.claims.append(part)
    return list(zip(stored, in_file, strict=True))


def _new_and_known_labels(
    ledger: Ledger, record: LabelledRow, pairs: Pairs
) -> tuple[list[Label], list[Label]]:
    """The file's labels that are new, and the stored ones that it repeats.

    An older label than the stored one is not new, so an old file undoes no later change.
    """

    def identity(label: Label) -> object:
        """A later label with the same identity replaces an earlier one."""
        item = label.step, label.claim_id, label.chunk
        return item, label.annotator, label.source, label.is_decision

    def content(label: Label) -> object:
        return label.content, ledger.is_outdated(label)

    newest, by_time, imported = {}, {}, {}
    for label in ledger.history:
        key = identity(label)
        newest[key] = by_time[key, label.created] = label
        if label.origin == Origin.IMPORTED:
            imported[key] = label
    new, known = [], []
    untimed = {}
    for label, label_record in labels_in(ledger.row, record, pairs):
        key = identity(label)
        if label_record.time is None:
            untimed[key] = label
        elif key not in newest or newest[key].created < label_record.time:
            new.append(label)
        elif stored := by_time.get((key, label_record.time)):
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
    in_file = {
        (rating.annotator, rating.metric): rating for rating in ratings_in(ledger.row, record)
    }
    new, known = [], []
    for key, rating in in_file.items():
        if key in stored and stored[key].value == rating.value:
            known.append(stored[key])
        else:
            new.append(rating)
    return new, known


def _merge_tags(ledger: Ledger, record: LabelledRow) -> None:
    row = ledger.row
    if not record.tags.items() <= row.tags.items():
        row.tags |= record.tags
        ledger.writes.update(row, "tags")
