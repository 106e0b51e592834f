"""Suggests evidence for the claims of a row, from its text alone and never from a verdict."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from labeling.accounts.models import User
from labeling.annotation.labels.claims import Wording
from labeling.annotation.labels.evidence import Evidence
from labeling.annotation.labels.ledger import Item, Ledger
from labeling.annotation.models import Claim
from labeling.errors import InputError
from labeling.oracle.steps import Part, Verdict
from labeling.text.storable import Json
from labeling.text.suggesting.finder import Finder, Stretch, Suggestions
from labeling.text.suggesting.passages import Passage


class Suggester:
    """Reads the row's sources when it is first asked, and only once."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def suggest(self, part: Part, claim: Claim | Wording) -> Suggestions:
        return self._finder.suggest(claim.text, self._stretch(part, claim))

    def as_json(self, part: Part, claims: Sequence[Claim | Wording]) -> list[Json]:
        """For each claim its `passages`, which are none if none comes close, and its `cited`."""
        return [
            {"passages": [passage._asdict() for passage in passages], "cited": cited}
            for passages, cited in (self.suggest(part, claim) for claim in claims)
        ]

    def close_evidence(self, claim: Claim) -> list[Evidence]:
        passages = self.suggest(Part(claim.part), claim).passages
        return [self._evidence(passage, "suggested") for passage in passages]

    def nearest_evidence(self, claim: Claim, limit: int) -> list[Evidence]:
        """For a person to pick from. They need not come close, so to pick one is to select it."""
        passages = self._finder.nearest(claim.text, limit)
        return [self._evidence(passage, "selected") for passage in passages]

    def is_far_suggestion(self, claim: Claim, evidence: Json | None) -> bool:
        if not evidence or evidence["origin"] != "suggested":
            return False
        passage = Passage(evidence["chunk"], evidence["start"], evidence["end"])
        stretch = self._stretch(Part(claim.part), claim)
        return not self._finder.comes_close(passage, claim.text, stretch)

    def evidence_to_store(
        self, item: Item, verdict: str, evidence: Json | None, user: User
    ) -> Json | None:
        """None for a suggestion that does not come close, unless the person has it already."""
        if evidence is None or item.claim_id is None:
            return evidence
        own = (label for label in self._ledger.latest(item) if label.user_id == user.pk)
        if any(label.evidence == evidence for label in own):
            return evidence
        if not self.is_far_suggestion(self._ledger.claim(item.claim_id), evidence):
            return evidence
        if verdict == Verdict.CONTRADICTED:
            raise InputError(
                "Contradicted needs evidence, and the suggested passage does not come close to "
                "the claim. Select the passage that says otherwise."
            ).at("evidence")
        return None

    def _evidence(self, passage: Passage, origin: Literal["suggested", "selected"]) -> Evidence:
        chunk, start, end = passage
        text = self._ledger.row.source_texts[chunk][start:end]
        return Evidence(chunk=chunk, start=start, end=end, text=text, origin=origin)

    def _stretch(self, part: Part, claim: Claim | Wording) -> Stretch:
        return Stretch(self._ledger.text(part), claim.start, claim.end)

    @cached_property
    def _finder(self) -> Finder:
        row = self._ledger.row
        return Finder(row.source_texts, citable=len(row.contexts))
