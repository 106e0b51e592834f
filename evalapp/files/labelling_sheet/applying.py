"""A filled sheet as one person's labels: first what it would change, then the change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from django.db import transaction

from evalapp.files.formats.entries import Entry, Notes
from evalapp.files.formats.sheet_keys import KEY, claim_keys, claim_texts, row_key, wording
from evalapp.files.imports.changes import Changes
from evalapp.files.imports.journal.carrying import carry_for
from evalapp.files.imports.journal.entries import EVENTS, Kind, changes_its_row
from evalapp.files.imports.journal.recording import Recording, RowWatch, write
from evalapp.files.imports.journal.whole import publish, whole_import
from evalapp.files.imports.locking import sole_importer
from evalapp.files.imports.rejects import problems
from evalapp.files.imports.undoing import repeats_the_last_import
from evalapp.files.labelling_sheet.annotators import annotator_of
from evalapp.files.labelling_sheet.reading import Filled
from evalapp.files.models import Receipt
from labeling.annotation.labels import claims
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, each, in_batches, load
from labeling.annotation.leading.actions import save_all
from labeling.annotation.models import Event, Exposure, Label, Origin, Sampling, Source
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Part, Step, Verdict
from labeling.pacing import one_of_many_transactions
from labeling.text.storable import digest, make_storable


class Change(NamedTuple):
    row: str  # its id
    claim: str
    was: str | None  # this person's verdict until now
    verdict: str


@dataclass
class SheetChanges:
    annotator: str
    labels: list[Change] = field(default_factory=list)
    unchanged: int = 0
    remarks: int = 0  # notes without a verdict, which go into their row's history
    oracles: int = 0  # rows whose faithfulness appears, moves or goes
    disputes: int = 0  # how many more there are
    notes: Notes = field(default_factory=Notes)

    @property
    def changed(self) -> int:
        return sum(one.was is not None for one in self.labels)

    @property
    def added(self) -> int:
        return len(self.labels) - self.changed

    @property
    def warnings(self) -> list[str]:
        return self.notes.sentences(of_rows=self.notes.total() + 1)

    def __str__(self) -> str:
        remarks = f" Notes without a verdict: {self.remarks:,}." if self.remarks else ""
        return (
            f"Labels of {self.annotator}: {self.added:,} new, {self.changed:,} changed, "
            f"{self.unchanged:,} as before. Rows whose oracle changes: {self.oracles:,}. "
            f"Disputes: {self.disputes:+,}.{remarks}"
        )


def preview_sheet(
    dataset: Dataset, annotator: str, lines: Sequence[Filled], *, picked: bool = False
) -> SheetChanges:
    """Each batch is made and then rolled back, so the preview is exact."""
    changes, by_row = _sorted_out(dataset, annotator, lines)
    for batch in in_batches(by_row):
        with one_of_many_transactions():
            _apply(dataset, 0, {pk: by_row[pk] for pk in batch}, changes, picked)
            transaction.set_rollback(True)
    return changes


def store_sheet(
    dataset: Dataset,
    annotator: str,
    lines: Sequence[Filled],
    file_name: str,
    *,
    picked: bool = False,
    author: str = "",
) -> SheetChanges:
    """As an import, which happens whole or not at all, and can be undone."""
    receipt = Receipt(author=author, fingerprint=_fingerprint(lines))
    with sole_importer(dataset), whole_import(dataset, make_storable(file_name), receipt) as hidden:
        changes, by_row = _sorted_out(dataset, annotator, lines)
        receipt.annotator = changes.annotator
        is_repeat = repeats_the_last_import(receipt)
        counts, changed_rows = Changes(), []
        for batch in in_batches(by_row):
            with one_of_many_transactions():
                lines_of_batch = {pk: by_row[pk] for pk in batch}
                watches = _apply(dataset, hidden.pk, lines_of_batch, changes, picked)
                changed = [watch for watch in watches if changes_its_row(watch.entry)]
                write(changed if is_repeat else watches)
            for watch in changed:
                counts.count(watch.entry)
                changed_rows.append(watch.entry.row_id)
        for watch in carry_for(hidden, changed_rows):
            counts.count(watch.entry)
        receipt.updated, receipt.warnings = len(changed_rows), changes.warnings
        receipt.changes = asdict(counts)
        publish(receipt, str(changes) if changed_rows else "")
    return changes


def _fingerprint(lines: Sequence[Filled]) -> str:
    """The same however the sheet was sorted or saved."""
    return digest(sorted((line.key, line.verdict, line.evidence, line.note) for line in lines))


def _sorted_out(
    dataset: Dataset, annotator: str, lines: Sequence[Filled]
) -> tuple[SheetChanges, dict[int, list[Filled]]]:
    """The changes, with their first warnings, and the lines of each row."""
    dataset.require_open()
    name, warnings = annotator_of(dataset, annotator, _fingerprint(lines))
    changes = SheetChanges(name)
    for warning in warnings:
        changes.notes.add_for_file(warning)
    rows = Row.objects.of(dataset).values_list("pk", "digest")
    ids = {row_key(row_digest): pk for pk, row_digest in rows}
    by_row: dict[int, list[Filled]] = defaultdict(list)
    for line in lines:
        if pk := ids.get(line.key.partition("-")[0]):
            by_row[pk].append(line)
        else:
            lost = "a verdict" if line.verdict else "a note"
            changes.notes.add(f"Its row is not in this dataset, so {lost} was left out", line.place)
    if not by_row:
        raise InputError(f"None of the sheet's rows is in {dataset}. Is it for another dataset?")
    if astray := list(_astray(dataset, by_row)):
        raise InputError("\n".join(problems(astray)))
    return changes, by_row


def _apply(
    dataset: Dataset,
    import_id: int,
    by_row: dict[int, list[Filled]],
    changes: SheetChanges,
    picked: bool,
) -> list[RowWatch]:
    """One batch, in the caller's transaction. Gives each row with its unwritten journal entry."""
    seen = Exposure.objects.filter(row__in=by_row, user__username=changes.annotator)
    exposed = set(seen.values_list("row", flat=True))
    ledgers = load(dataset, by_row, lock=True)
    before = {ledger.row.pk: copy(ledger.state) for ledger in ledgers}
    recording = Recording(import_id, Kind.SHEET, ledgers)
    for row_id, watch in recording.rows.items():
        texts = claim_texts(watch.ledger)
        texts_by_key = dict(zip(claim_keys(watch.ledger, texts), texts, strict=True))
        judged = []
        for line in by_row[row_id]:
            is_revised = line.key not in texts_by_key
            if line.verdict and is_revised:
                why = "Its claim has been revised since, so a verdict was left out"
                changes.notes.add(why, line.place)
            if line.verdict and not is_revised:
                judged.append(line)
            elif line.note or line.evidence:
                _keep_remark(watch, line, texts_by_key.get(line.key), changes)
        if judged:
            _label(watch, judged, list(texts_by_key), changes, row_id not in exposed, picked)
    changed = [watch.ledger for watch in recording.finish()]
    save_all(changed)
    for ledger in changed:
        old, new = before[ledger.row.pk], ledger.state
        oracles = [state.oracles.get(Oracle.FAITHFULNESS) for state in (old, new)]
        changes.oracles += oracles[0] != oracles[1]
        changes.disputes += new.disputes - old.disputes
    return list(recording.rows.values())


def _astray(dataset: Dataset, by_row: dict[int, list[Filled]]) -> Iterator[Entry]:
    """Where only some columns were sorted, a key stands beside another claim's verdict."""
    why = f"its claim is not the one that its `{KEY}` names. Were only some columns sorted?"
    for ledger in each(dataset, list(by_row)):
        texts = claim_texts(ledger)
        named = dict(zip(claim_keys(ledger, texts), map(wording, texts), strict=True))
        for line in by_row[ledger.row.pk]:
            if line.wording and named.get(line.key, line.wording) != line.wording:
                yield Entry(line.place, None, why)


def _keep_remark(watch: RowWatch, line: Filled, claim: str | None, changes: SheetChanges) -> None:
    """A note that has no label to stand on goes into the row's history."""
    subject = f"On the claim “{claim}”" if claim else "On a claim that has since been revised"
    text = f"{subject}: {_with_evidence(line)}"
    remark = {"kind": Event.Kind.NOTED, "author": changes.annotator, "text": text}
    events = watch.ledger.row.events
    if known := events.filter(**remark).first():
        watch.note(EVENTS, repeated=[known.pk])
    else:
        watch.note(EVENTS, added=[events.create(**remark).pk])
        changes.remarks += 1


def _label(
    watch: RowWatch,
    lines: list[Filled],
    keys: list[str],
    changes: SheetChanges,
    blind: bool,
    picked: bool,
) -> None:
    """`keys` are those of the row's claims, in their order."""
    ledger = watch.ledger
    places = {key: place for place, key in enumerate(keys)}
    current = ledger.current_claims(Part.ANSWER) or claims.set_claims(
        ledger, Part.ANSWER, claims.drafts(ledger, Part.ANSWER), changes.annotator
    )
    labels = []
    for line in lines:
        claim = current[places[line.key]]
        label = Label(
            row=ledger.row,
            step=Step.SUPPORT,
            claim_id=claim.pk,
            verdict=line.verdict,
            annotator=changes.annotator,
            origin=Origin.IMPORTED,
            blind=blind,
            reference_version=ledger.row.reference_version,
            **_evidence_and_note(line, ledger.row.contexts, changes.notes),
        )
        own = ledger.latest(Item(Step.SUPPORT, claim.pk))
        last = next(
            (o for o in own if (o.annotator, o.source) == (label.annotator, Source.HUMAN)), None
        )
        if last and _adds_nothing(label, last):
            changes.unchanged += 1
            watch.repeat([last])
        else:
            labels.append(label)
            changes.labels.append(
                Change(ledger.row.key, claim.text, last.verdict if last else None, label.verdict)
            )
    if labels:
        ledger.append(labels)
        claims.fix(ledger, Part.ANSWER)
        if ledger.state.sampling == Sampling.UNREACHED:
            ledger.state.sampling = Sampling.PICKED if picked else Sampling.IN_TURN


def _adds_nothing(label: Label, last: Label) -> bool:
    same_evidence = label.evidence is None or label.evidence == last.evidence
    return label.verdict == last.verdict and same_evidence and label.note in ("", last.note)


def _evidence_and_note(line: Filled, chunks: list[str], notes: Notes) -> dict[str, Any]:
    if not line.evidence:
        return {"note": line.note}
    if line.verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED):
        for passage in _passages(line.evidence.strip('"“”„«» '), chunks):
            return {"note": line.note, "evidence": passage.located(chunks)}
        notes.add("Evidence that is not in the chunks was kept as a note", line.place)
    return {"note": _with_evidence(line)}


def _with_evidence(line: Filled) -> str:
    return f"{line.note}\nEvidence: {line.evidence}".strip() if line.evidence else line.note


def _passages(text: str, chunks: list[str]) -> Iterator[Evidence]:
    """Pasting changes line breaks, and typing changes letter case."""
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    for number, chunk in enumerate(chunks):
        if text and (found := pattern.search(chunk)):
            yield Evidence(chunk=number, start=found.start(), end=found.end())
