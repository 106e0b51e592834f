"""Lays out a row's items and its history for a lead's pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, Ledger, item_of
from labeling.annotation.labels.suggestions import Suggester
from labeling.annotation.models import Event, Label
from labeling.oracle.own_questions import key_and_version
from labeling.oracle.steps import StepSpec, Verdict
from labeling.oracle.tally import Tally

_SUGGESTIONS_OFFERED = 6


@dataclass(frozen=True)
class Judging:
    """One item and its labels, as a lead's pages show them."""

    ledger: Ledger
    item: Item

    @property
    def step_spec(self) -> StepSpec:
        return self.ledger.catalogue.steps[self.item.step]

    @property
    def subject(self) -> str:
        return subject_of(self.ledger, self.item)

    @property
    def tally(self) -> Tally:
        return self.ledger.tally(self.item)

    @property
    def labels(self) -> list[Label]:
        return self.ledger.counted_with_decision(self.item)

    @property
    def choices(self) -> list[tuple[str, str]]:
        return list(self.step_spec.sure_verdicts.items())

    @property
    def contradicting(self) -> list[dict[str, Any]]:
        labels = [label for label in self.labels if label.verdict == Verdict.CONTRADICTED]
        by_text = {label.evidence["text"]: label.evidence for label in labels if label.evidence}
        return list(by_text.values())

    @property
    def evidence(self) -> list[Evidence]:
        return [Evidence(**label.evidence) for label in self.labels if label.evidence]

    @cached_property
    def passages(self) -> list[tuple[Evidence, list[str]]]:
        """What a decision may rest on, each with the verdicts that it was marked for.

        The annotators' evidence comes first, then the sentences that come close.
        """
        if not self.step_spec.takes_evidence or self.item.claim_id is None:
            return []
        marked = [
            (Evidence(**label.evidence), [label.verdict]) for label in self.labels if label.evidence
        ]
        claim = self.ledger.claim(self.item.claim_id)
        closest = self._suggester.close_evidence(claim)[:_SUGGESTIONS_OFFERED]
        offered: dict[object, tuple[Evidence, list[str]]] = {}
        for passage, verdicts in marked + [(passage, []) for passage in closest]:
            place = (passage.chunk, passage.start, passage.end)
            _, all_verdicts = offered.setdefault(place, (passage, []))
            all_verdicts.extend(verdicts)
        return list(offered.values())

    @cached_property
    def far_passages(self) -> list[Evidence]:
        """What else a lead may pick, since a contradiction need share no word with its claim."""
        if not self.step_spec.takes_evidence or self.item.claim_id is None:
            return []
        claim = self.ledger.claim(self.item.claim_id)
        offered = {(passage.chunk, passage.start, passage.end) for passage, _ in self.passages}
        nearest = self._suggester.nearest_evidence(claim, _SUGGESTIONS_OFFERED)
        return [other for other in nearest if (other.chunk, other.start, other.end) not in offered]

    @cached_property
    def _suggester(self) -> Suggester:
        return Suggester(self.ledger)


def subject_of(ledger: Ledger, item: Item) -> str:
    if item.claim_id:
        return ledger.claim(item.claim_id).text
    if item.chunk is not None:
        return f"Chunk {item.chunk + 1}"
    return ledger.catalogue.steps[item.step].prompt


@dataclass(frozen=True)
class HistoryEntry:
    time: datetime
    author: str
    what: str
    text: str = ""
    label: Label | None = None
    texts: Sequence[str] = ()


def _which_question(ledger: Ledger, label: Label) -> str:
    """A yes or a no says nothing without its question."""
    key, version = key_and_version(label.step)
    if key not in ledger.catalogue.questions:
        return ""
    if ledger.catalogue.is_superseded(label.step):
        return f" ({key}, on version {version}, which does not count)"
    return f" ({key})"


def history_of(ledger: Ledger) -> list[HistoryEntry]:
    """Newest first."""
    row = ledger.row
    entries = [
        HistoryEntry(
            time=claim_set.created,
            author=claim_set.author,
            what=f"Claims of the {claim_set.part}, version {claim_set.version}",
            text=claim_set.reason,
            texts=claim_set.texts,
        )
        for claim_set in row.claim_sets.all()
    ]
    for label in ledger.history:
        cause = "against the chunks alone" if label.chunks_only else "on an earlier reference"
        outdated = f" ({cause})" if ledger.is_outdated(label) else ""
        what = subject_of(ledger, item_of(label)) + _which_question(ledger, label) + outdated
        entries.append(HistoryEntry(label.created, label.annotator, what, label.note, label))
    entries += [
        HistoryEntry(event.created, event.author, Event.Kind(event.kind).label, event.text)
        for event in row.events.all()
    ]
    return sorted(entries, key=lambda entry: entry.time)[::-1]
