"""Works out a row's ledger without the labels and revisions that were not blind."""

from collections.abc import Sequence
from copy import copy

from labeling.annotation.labels.claims import Wording, find_stored
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import ClaimSet
from labeling.oracle.steps import Part


def as_blind(ledger: Ledger, claim_sets: Sequence[ClaimSet]) -> Ledger | None:
    """None if nothing had to be left out. `claim_sets` are the row's, oldest first."""
    claims = [copy(claim) for claim in ledger.claims]
    blind = Ledger(ledger.dataset, copy(ledger.state), claims, ledger.ratings)
    blind.enter(label for label in ledger.history if label.blind)
    is_same = len(blind.history) == len(ledger.history)
    for part in Part:
        versions = [claim_set for claim_set in claim_sets if claim_set.part == part]
        if versions and not versions[-1].blind:
            blind_texts = [version.texts for version in versions if version.blind]
            _make_current(blind, part, blind_texts[-1] if blind_texts else [])
            is_same = False
    blind.settle()
    return None if is_same else blind


def _make_current(ledger: Ledger, part: Part, texts: list[str]) -> None:
    earlier = find_stored(ledger, part, [Wording.model_construct(text=text) for text in texts])
    for claim in ledger.current_claims(part):
        claim.position = None
    for position, claim in enumerate(filter(None, earlier)):
        claim.position = position
