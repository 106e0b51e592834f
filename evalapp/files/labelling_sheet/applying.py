"""Stores a filled labelling sheet as one person's labels, or previews what that would change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from django.db import transaction

from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.sheet_keys import (
    KEY,
    drafts_for,
    row_key,
    shows_tool_results,
    wording_digest,
)
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.journal.all_or_nothing import hidden_import, publish
from evalapp.files.imports.journal.carrying import carry_labels_for
from evalapp.files.imports.journal.entries import EVENTS, changes_its_row
from evalapp.files.imports.journal.recording import BatchRecording, RowRecording, write_entries
from evalapp.files.imports.locking import sole_importer
from evalapp.files.imports.rejects import describe_problems
from evalapp.files.imports.undoing import repeats_the_last_import
from evalapp.files.labelling_sheet.annotators import annotator_of
from evalapp.files.labelling_sheet.own_verdicts import with_own_verdicts
from evalapp.files.labelling_sheet.reading import FilledLine
from evalapp.files.labelling_sheet.subjects import (
    Subject,
    keys_of_claims,
    steps_by_tag,
    subject_column,
    subjects_of,
    tag_of,
    without_tag,
)
from evalapp.files.models import JournalEntry, Receipt
from labeling.annotation.labels import claims
from labeling.annotation.labels.chunks_only import adopt_chunks_only
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, Ledger, in_batches, load, load_each
from labeling.annotation.leading.actions import save_all
from labeling.annotation.models import Event, Exposure, Label, Origin, Sampling, Source
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.oracle.kinds import verdicts_with_kinds, write_kinds
from labeling.oracle.steps import Part, Step, Verdict
from labeling.pacing import one_of_many_transactions
from labeling.sql.scratch import DiskCounter
from labeling.text.storable import digest, make_storable


class LabelChange(NamedTuple):
    row: str  # the row's id in its file
    claim: str  # or the chunk or the answer, for an own question about those
    was: str | None  # this person's verdict until now
    verdict: str
    step: str


@dataclass
class SheetChanges:
    annotator: str
    labels: list[LabelChange] = field(default_factory=list)
    unchanged: int = 0
    remarks: int = 0  # notes without a verdict, which go into their row's history
    changed_oracles: int = 0  # rows of which an oracle appears, moves or goes
    added_disputes: int = 0  # negative if the sheet ends more disputes than it begins
    placed_warnings: Notes = field(default_factory=Notes)  # each with its lines in the sheet

    @property
    def changed(self) -> int:
        return sum(label.was is not None for label in self.labels)

    @property
    def added(self) -> int:
        return len(self.labels) - self.changed

    @property
    def warnings(self) -> list[str]:
        # With a total above every count, each warning names its lines.
        return self.placed_warnings.sentences(of_rows=self.placed_warnings.total() + 1)

    def __str__(self) -> str:
        remarks = f" Notes without a verdict: {self.remarks:,}." if self.remarks else ""
        return (
            f"Labels of {self.annotator}: {self.added:,} new, {self.changed:,} changed, "
            f"{self.unchanged:,} as before. Rows whose oracle changes: {self.changed_oracles:,}. "
            f"Disputes: {self.added_disputes:+,}.{remarks}"
        )


def preview_sheet(
    dataset: Dataset, annotator: str, lines: Sequence[FilledLine], *, picked: bool = False
) -> SheetChanges:
    """Each batch is stored and then rolled back, so the preview is exact."""
    changes, lines_by_row = _match_to_dataset(dataset, annotator, lines)
    for batch in in_batches(lines_by_row):
        with one_of_many_transactions():
            lines_of_batch = {pk: lines_by_row[pk] for pk in batch}
            _apply_batch(dataset, lines_of_batch, changes, import_id=0, picked=picked)
            transaction.set_rollback(True)
    return changes


def store_sheet(
    dataset: Dataset,
    annotator: str,
    lines: Sequence[FilledLine],
    file_name: str,
    *,
    picked: bool = False,
    author: str = "",
) -> SheetChanges:
    """Stores the sheet as an import, so that it is all or nothing and can be undone."""
    receipt = Receipt(author=author, fingerprint=_fingerprint(lines))
    with (
        sole_importer(dataset),
        hidden_import(dataset, make_storable(file_name), receipt) as hidden,
    ):
        changes, lines_by_row = _match_to_dataset(dataset, annotator, lines)
        receipt.annotator = changes.annotator
        is_repeat = repeats_the_last_import(receipt)
        counts = Changes()
        changed_rows, questions = [], DiskCounter()
        for batch in in_batches(lines_by_row):
            with one_of_many_transactions():
                lines_of_batch = {pk: lines_by_row[pk] for pk in batch}
                recordings = _apply_batch(
                    dataset, lines_of_batch, changes, import_id=hidden.pk, picked=picked
                )
                changed = [
                    recording for recording in recordings if changes_its_row(recording.entry)
                ]
                write_entries(changed if is_repeat else recordings)
            for recording in changed:
                counts.add_entry(recording.entry)
                changed_rows.append(recording.entry.row_id)
            questions.add([recording.ledger.row.question_digest for recording in changed])
        for recording in carry_labels_for(hidden, questions):
            counts.add_entry(recording.entry)
        receipt.updated = len(changed_rows)
        receipt.warnings = changes.warnings
        receipt.changes = asdict(counts)
        publish(receipt, str(changes) if changed_rows else "")
    return changes


def _fingerprint(lines: Sequence[FilledLine]) -> str:
    """A digest that is the same however the sheet was sorted or saved."""
    contents = ((line.key, line.verdict, line.evidence, line.note, *line.kinds) for line in lines)
    return digest(sorted(contents))


def _match_to_dataset(
    dataset: Dataset, annotator: str, lines: Sequence[FilledLine]
) -> tuple[SheetChanges, dict[int, list[FilledLine]]]:
    """Finds the annotator, and each line's row. The changes hold only the warnings so far."""
    dataset.require_open()
    name, warnings = annotator_of(dataset, annotator, _fingerprint(lines))
    changes = SheetChanges(name)
    for warning in warnings:
        changes.placed_warnings.add_for_file(warning)
    rows = Row.objects.of(dataset).values_list("pk", "digest")
    row_ids = {row_key(row_digest): pk for pk, row_digest in rows}
    lines_by_row: dict[int, list[FilledLine]] = defaultdict(list)
    for line in with_own_verdicts(lines, dataset.catalogue, changes.placed_warnings):
        if pk := row_ids.get(line.key.partition("-")[0]):
            lines_by_row[pk].append(line)
        else:
            lost = "a verdict" if line.verdict else "a note"
            warning = f"Its row is not in this dataset, so {lost} was left out"
            changes.placed_warnings.add(warning, line.place)
    if not lines_by_row:
        raise InputError(f"None of the sheet's rows is in {dataset}. Is it for another dataset?")
    if missorted := list(_missorted_lines(dataset, lines_by_row)):
        raise InputError("\n".join(describe_problems(missorted)))
    return changes, lines_by_row


def _apply_batch(
    dataset: Dataset,
    lines_by_row: dict[int, list[FilledLine]],
    changes: SheetChanges,
    *,
    import_id: int,
    picked: bool,
) -> list[RowRecording]:
    """Works in the caller's transaction. The caller writes the rows' journal entries."""
    exposures = Exposure.objects.filter(row__in=lines_by_row, user__username=changes.annotator)
    exposed_ids = set(exposures.values_list("row", flat=True))
    ledgers = load(dataset, lines_by_row, lock=True)
    old_states = {ledger.row.pk: copy(ledger.state) for ledger in ledgers}
    batch_recording = BatchRecording(import_id, JournalEntry.Kind.SHEET, ledgers)
    for row_id, recording in batch_recording.rows.items():
        keys = [without_tag(line.key) for line in lines_by_row[row_id] if line.verdict]
        if not all(map(shows_tool_results, keys)):
            adopt_chunks_only(recording.ledger)
        subjects = _subjects_by_key(recording.ledger, lines_by_row[row_id])
        judged_lines = []
        for line in lines_by_row[row_id]:
            if line.verdict and line.key in subjects:
                judged_lines.append(line)
                continue
            if line.verdict:
                changes.placed_warnings.add(_why_left_out(recording.ledger, line), line.place)
            if any(line.remarks):
                _keep_remark(recording, _with_kinds_in_note(line), subjects.get(line.key), changes)
        if judged_lines:
            blind = row_id not in exposed_ids
            _add_labels(recording, judged_lines, subjects, changes, blind=blind, picked=picked)
    changed = [recording.ledger for recording in batch_recording.finish()]
    save_all(changed)
    for ledger in changed:
        old, new = old_states[ledger.row.pk], ledger.state
        if old.oracles != new.oracles:
            changes.changed_oracles += 1
        changes.added_disputes += new.disputes - old.disputes
    return list(batch_recording.rows.values())


def _why_left_out(ledger: Ledger, line: FilledLine) -> str:
    row = ledger.row
    if row.has_tool_results and shows_tool_results(without_tag(line.key)) == row.chunks_only:
        return "The sheet shows other sources than the row has now, so a verdict was left out"
    return "Its claim has been revised since, so a verdict was left out"


def _subjects_by_key(ledger: Ledger, lines: list[FilledLine]) -> dict[str, Subject]:
    keys = [line.key for line in lines]
    tags = set(map(tag_of, keys))
    steps = {tag: step for tag, step in steps_by_tag(ledger.catalogue).items() if tag in tags}
    return subjects_of(ledger, steps, keys)


def _missorted_lines(
    dataset: Dataset, lines_by_row: dict[int, list[FilledLine]]
) -> Iterator[Entry]:
    """If someone sorted only some columns, a key stands beside another claim and its verdict."""
    fault = f"is not the one that its `{KEY}` names. Were only some columns sorted?"
    for ledger in load_each(dataset, list(lines_by_row)):
        subjects = _subjects_by_key(ledger, lines_by_row[ledger.row.pk])
        for line in lines_by_row[ledger.row.pk]:
            subject = subjects.get(line.key)
            if line.wording and subject and wording_digest(subject.text) != line.wording:
                yield Entry(line.place, None, f"its {subject_column(line.key)} {fault}")


def _keep_remark(
    recording: RowRecording, line: FilledLine, subject: Subject | None, changes: SheetChanges
) -> None:
    """Stores a note that belongs to no label in the row's history, unless it is there already."""
    text = f"On {_describe(recording.ledger, subject)}: {_note_with_evidence(line)}"
    remark = {"kind": Event.Kind.NOTED, "author": changes.annotator, "text": text}
    events = recording.ledger.row.events
    if known := events.filter(**remark).first():
        recording.note_records(EVENTS, repeated=[known.pk])
    else:
        recording.note_records(EVENTS, added=[events.create(**remark).pk])
        changes.remarks += 1


def _describe(ledger: Ledger, subject: Subject | None) -> str:
    if subject is None:
        return "a claim that has since been revised"
    step_spec = ledger.catalogue.steps[subject.step]
    by_unit = {
        "claim": f"the claim “{subject.text}”",
        "chunk": f"chunk {subject.place + 1}",
        "row": "the row",
    }
    asked = "" if subject.step == Step.SUPPORT else f", for “{step_spec.prompt}”"
    return by_unit[step_spec.unit] + asked


def _add_labels(
    recording: RowRecording,
    lines: list[FilledLine],
    subjects: dict[str, Subject],
    changes: SheetChanges,
    *,
    blind: bool,
    picked: bool,
) -> None:
    ledger = recording.ledger
    is_on_claims = any(subject_column(line.key) == "claim" for line in lines)
    if is_on_claims and not ledger.current_claims(Part.ANSWER):
        drafts = drafts_for(ledger, keys_of_claims(subjects))
        claims.set_claims(ledger, Part.ANSWER, drafts, changes.annotator)
    steps = {subjects[line.key].step for line in lines}
    items_by_step = {step: ledger.items(step) for step in steps}
    labels = []
    for line in lines:
        subject = subjects[line.key]
        item = items_by_step[subject.step][subject.place]
        last = _last_label(ledger, item, changes.annotator)
        if line.kinds and line.verdict not in verdicts_with_kinds(
            ledger.catalogue.steps[item.step]
        ):
            warning = "A kind of error without a bad verdict was kept as a note"
            changes.placed_warnings.add(warning, line.place)
            line = _with_kinds_in_note(line)
        label = Label(
            row=ledger.row,
            step=item.step,
            claim_id=item.claim_id,
            chunk=item.chunk,
            verdict=line.verdict,
            annotator=changes.annotator,
            origin=Origin.IMPORTED,
            blind=blind,
            reference_version=ledger.row.reference_version,
            kinds=ledger.kind_names.to_store(line.kinds, replaced=last),
            **_evidence_and_note(line, ledger.row.source_texts, changes.placed_warnings),
        )
        if last and _adds_nothing(label, last):
            changes.unchanged += 1
            recording.note_repeated([last])
        else:
            labels.append(label)
            was = last.verdict if last else None
            changes.labels.append(
                LabelChange(ledger.row.key, subject.text, was, label.verdict, item.step)
            )
    if labels:
        ledger.append(labels)
        if any(label.claim_id for label in labels):
            claims.fix_claims(ledger, Part.ANSWER)
        if ledger.state.sampling == Sampling.UNREACHED:
            ledger.state.sampling = Sampling.PICKED if picked else Sampling.IN_TURN


def _last_label(ledger: Ledger, item: Item, annotator: str) -> Label | None:
    for label in ledger.latest(item):
        if label.annotator == annotator and label.source == Source.HUMAN:
            return label
    return None


def _adds_nothing(label: Label, last: Label) -> bool:
    same_evidence = label.evidence is None or label.evidence == last.evidence
    same_remarks = label.note in ("", last.note) and label.kinds in (None, last.kinds)
    return label.verdict == last.verdict and same_evidence and same_remarks


def _with_kinds_in_note(line: FilledLine) -> FilledLine:
    if not line.kinds:
        return line
    note = f"{line.note}\nKinds of error: {write_kinds(line.kinds)}".strip()
    return line.model_copy(update={"note": note, "kinds": []})


def _evidence_and_note(line: FilledLine, chunks: list[str], warnings: Notes) -> dict[str, Any]:
    if not line.evidence:
        return {"note": line.note}
    if line.verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED):
        if passage := _find_in_chunks(line.evidence.strip('"“”„«» '), chunks):
            return {"note": line.note, "evidence": passage.located(chunks)}
        warnings.add("Evidence that is not in the chunks was kept as a note", line.place)
    return {"note": _note_with_evidence(line)}


def _note_with_evidence(line: FilledLine) -> str:
    return f"{line.note}\nEvidence: {line.evidence}".strip() if line.evidence else line.note


def _find_in_chunks(text: str, chunks: list[str]) -> Evidence | None:
    """Ignores white space and letter case, which pasting and typing change."""
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    for number, chunk in enumerate(chunks):
        if text and (match := pattern.search(chunk)):
            return Evidence(chunk=number, start=match.start(), end=match.end())
    return None
