"""The names and shapes of what a journal entry holds. They are stored, so none may change."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from django.db.models import Max, Model, Q, QuerySet
from django.utils import timezone

from evalapp.comparison.models import Review
from evalapp.files.models import JournalEntry
from evalapp.judging.models import Score
from labeling.annotation.labels.ledger import Ledger
from labeling.annotation.models import Claim, ClaimSet, Event, Label, Rating, Turn
from labeling.oracle.steps import PARTS, Part

# The kinds of record. They are the keys of an entry's `added` and `repeated`.
LABELS = "labels"
RATINGS = "ratings"
SCORES = "scores"
REVIEWS = "reviews"
CLAIMS = "claims"
CLAIM_SETS = "claim_sets"
EVENTS = "events"
RECORD_MODELS: dict[str, type[Model]] = {
    LABELS: Label,
    RATINGS: Rating,
    SCORES: Score,
    REVIEWS: Review,
    CLAIMS: Claim,
    CLAIM_SETS: ClaimSet,
    EVENTS: Event,
}

# The aspects. They are the keys of an entry's `changed`, and the items of its `confirmed`.
REFERENCE = "reference"
EXPECTED_TOOLS = "expected_tools"
CHUNKS_ONLY = "chunks_only"  # whether the row is labelled without its tools' results
SAMPLING = "sampling"  # whether and how the row came into the labelled sample
REQUIRED = "required"  # how many people are to label the row
TAG = "tag:"  # followed by the tag's name
CLAIMS_OF = {part: f"claims:{part}" for part in Part}  # each claim as its id, start and end
FIXED = {part: f"fixed:{part}" for part in Part}  # whether labels have fixed the part's claims
# The claims of a reference describe one text, so they are changed and restored with that text.
WITH_THE_REFERENCE = (CLAIMS_OF[Part.REFERENCE], FIXED[Part.REFERENCE])


class Overwritten(TypedDict):
    """One aspect that an import changed."""

    before: Any  # None for a tag that the row did not have
    after: Any
    # The ids of the claim sets and events that tell of the change in the row's history.
    history: NotRequired[dict[str, list[int]]]
    # Only for the reference: its version before, or None if the row came with the import.
    version: NotRequired[int | None]
    # Only for an aspect in `FIXED`: the claims that were fixed.
    claims: NotRequired[list[Any]]


@dataclass
class RecordIds:
    """The ids of the records of one kind that a file gave, by the id of their row."""

    added: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    repeated: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def aspects_of(ledger: Ledger) -> dict[str, Any]:
    """The row's present value of each aspect, as JSON holds it."""
    row, state = ledger.row, ledger.state
    aspects: dict[str, Any] = {
        REFERENCE: row.reference,
        EXPECTED_TOOLS: row.expected_tools,
        CHUNKS_ONLY: row.chunks_only,
        SAMPLING: state.sampling,
        REQUIRED: state.required,
    }
    for part in PARTS:
        claims = ledger.current_claims(part)
        aspects[CLAIMS_OF[part]] = [[claim.id, claim.start, claim.end] for claim in claims]
        aspects[FIXED[part]] = part in state.fixed_parts
    return aspects | {TAG + name: value for name, value in row.tags.items()}


def turns_at_work() -> QuerySet[Turn]:
    """The turns of annotators who have the row open, or a draft on it.

    Such a page or draft refers to the row's present claims and reference, so an undo must keep
    those claims and must not reuse their version numbers.
    """
    return Turn.objects.filter(Q(lease_until__gt=timezone.now()) | Q(draft__isnull=False))


def last_ids() -> dict[str, int]:
    """The highest id that each kind of record has now."""
    return {
        kind: model._default_manager.aggregate(last=Max("pk"))["last"] or 0
        for kind, model in RECORD_MODELS.items()
    }


def changes_its_row(entry: JournalEntry) -> bool:
    return bool(entry.changed or entry.added)
