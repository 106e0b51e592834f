"""A row as it would stand had nobody labelled or revised it after seeing its scores."""

from collections.abc import Sequence
from copy import copy

from labeling.annotation.labels.claims import Wording, match
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import ClaimSet
from labeling.oracle.steps import Part


def as_blind(ledger: Ledger, claim_sets: Sequence[ClaimSet]) -> Ledger | None:
    """None if it stands so now. The claim sets are the row's, oldest first."""
    blind = Ledger(ledger.dataset, copy(ledger.state), [*map(copy, ledger.claims)], ledger.ratings)
    blind.enter(label for label in ledger.history if label.blind)
    is_same = len(blind.history) == len(ledger.history)
    for part in Part:
        versions = [one for one in claim_sets if one.part == part]
        if versions and not versions[-1].blind:
            _go_back(blind, part, next((one.texts for one in versions[::-1] if one.blind), []))
            is_same = False
    blind.settle()
    return None if is_same else blind


def _go_back(ledger: Ledger, part: Part, texts: list[str]) -> None:
    earlier = match(ledger, part, [Wording.model_construct(text=text) for text in texts])
    for claim in ledger.current_claims(part):
        claim.position = None
    for position, claim in enumerate(filter(None, earlier)):
        claim.position = position
