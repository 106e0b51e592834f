"""Suggests evidence for the claims of a row, from its text alone and never from a verdict."""

from collections.abc import Sequence
from functools import cached_property

from labeling.annotation.labels.claims import Wording
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Claim
from labeling.oracle.steps import Part
from labeling.text.storable import Json
from labeling.text.suggesting.finder import Finder, Stretch, Suggestions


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

    def _stretch(self, part: Part, claim: Claim | Wording) -> Stretch:
        return Stretch(self._ledger.text(part), claim.start, claim.end)

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self._ledger.row.contexts)
