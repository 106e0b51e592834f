"""A filled sheet as one person's labels: first what it would change, then the change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from evalapp.files.entries import Entry, Notes
from evalapp.files.labelling_sheet.keys import KEY, claim_keys, claim_texts, row_key, wording
from evalapp.files.labelling_sheet.reading import Filled
from evalapp.files.rejects import problems
from labeling.annotation import claims
from labeling.annotation.carrying import carry_over
from labeling.annotation.evidence import Evidence
from labeling.annotation.leading import save_and_reopen
from labeling.annotation.ledger import Item, Ledger, each, in_batches, load
from labeling.annotation.models import Exposure, Label, Origin, Sampling, Source
from labeling.datasets.models import Dataset, Row
from labeling.errors import InputError, explain
from labeling.oracle.formulas import Oracle
from labeling.oracle.steps import Part, Step, Verdict
from labeling.text.storable import FilledName


class Change(NamedTuple):
    row: str  # its id
    claim: str
    was: str | None  # this person's verdict until now
    verdict: str


@dataclass
class Changes:
    annotator: str
    labels: list[Change] = field(default_factory=list)
    unchanged: int = 0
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
        return (
            f"Labels of {self.annotator}: {self.added:,} new, {self.changed:,} changed, "
            f"{self.unchanged:,} as before. Rows whose oracle changes: {self.oracles:,}. "
            f"Disputes: {self.disputes:+,}."
        )


def apply_sheet(
    dataset: Dataset, annotator: str, lines: Sequence[Filled], *, store: bool, picked: bool = False
) -> Changes:
    """Without `store`, each batch is made and then rolled back, so the preview is exact."""
    dataset.require_open()
    changes = Changes(_known_as(dataset, annotator))
    ids = {row_key(one): pk for pk, one in Row.objects.of(dataset).values_list("pk", "digest")}
    by_row: dict[int, list[Filled]] = defaultdict(list)
    for line in lines:
        if pk := ids.get(line.key.partition("-")[0]):
            by_row[pk].append(line)
        else:
            changes.notes.add(
                "Its row is not in this dataset, so a verdict was left out", line.place
            )
    if not by_row:
        raise InputError(f"None of the sheet's rows is in {dataset}. Is it for another dataset?")
    if astray := list(_astray(dataset, by_row)):
        raise InputError("\n".join(problems(astray)))
    for batch in in_batches(by_row):
        seen = Exposure.objects.filter(row__in=batch, user__username=changes.annotator)
        exposed = set(seen.values_list("row", flat=True))
        with transaction.atomic():
            ledgers = load(dataset, batch, lock=True)
            before = {one.row.pk: copy(one.state) for one in ledgers}
            touched = [
                one
                for one in ledgers
                if _label(one, by_row[one.row.pk], changes, one.row.pk not in exposed, picked)
            ]
            save_and_reopen(touched)
            for old, new in ((before[one.row.pk], one.state) for one in touched):
                oracles = [state.oracles.get(Oracle.FAITHFULNESS) for state in (old, new)]
                changes.oracles += oracles[0] != oracles[1]
                changes.disputes += new.disputes - old.disputes
            transaction.set_rollback(not store)
        if store:
            carry_over(dataset, [one.row for one in touched])
    return changes


def _astray(dataset: Dataset, by_row: dict[int, list[Filled]]) -> Iterator[Entry]:
    """Where only some columns were sorted, a key stands beside another claim's verdict."""
    why = f"its claim is not the one that its `{KEY}` names. Were only some columns sorted?"
    for ledger in each(dataset, list(by_row)):
        texts = claim_texts(ledger)
        named = dict(zip(claim_keys(ledger, texts), map(wording, texts), strict=True))
        for line in by_row[ledger.row.pk]:
            if line.wording and named.get(line.key, line.wording) != line.wording:
                yield Entry(line.place, None, why)


def _known_as(dataset: Dataset, annotator: str) -> str:
    """In the letter case that their labels or their account already have."""
    try:
        name = TypeAdapter(FilledName).validate_python(annotator)
    except ValidationError as error:
        raise InputError(f"The annotator's name will not do: {explain(error)}.") from error
    labels = Label.objects.filter(row__dataset=dataset, annotator__iexact=name)
    accounts = dataset.members.filter(username__iexact=name)
    known = labels.values_list("annotator", flat=True), accounts.values_list("username", flat=True)
    return known[0].first() or known[1].first() or name


def _label(
    ledger: Ledger, lines: list[Filled], changes: Changes, blind: bool, picked: bool
) -> bool:
    """Whether the row has changed."""
    texts = claim_texts(ledger)
    places = {key: place for place, key in enumerate(claim_keys(ledger, texts))}
    for line in (one for one in lines if one.key not in places):
        changes.notes.add("Its claim has been revised since, so a verdict was left out", line.place)
    if not (lines := [one for one in lines if one.key in places]):
        return False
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
    return bool(labels)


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
    return {"note": f"{line.note}\nEvidence: {line.evidence}".strip()}


def _passages(text: str, chunks: list[str]) -> Iterator[Evidence]:
    """Pasting changes line breaks, and typing changes letter case."""
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    for number, chunk in enumerate(chunks):
        if text and (found := pattern.search(chunk)):
            yield Evidence(chunk=number, start=found.start(), end=found.end())
