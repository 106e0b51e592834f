"""How much an import changes on rows that were already stored."""

from dataclasses import dataclass

from evalapp.files.imports.journal.entries import (
    CLAIMS_OF,
    EVENTS,
    EXPECTED_TOOLS,
    LABELS,
    RATINGS,
    REFERENCE,
    REVIEWS,
    SCORES,
    TAG,
)
from evalapp.files.models import JournalEntry
from labeling.text.plurals import counted


# A receipt stores these counts. The API returns them, and its schema quotes the docstring.
@dataclass
class Changes:
    """What an import gave to rows that were already stored."""

    references: int = 0
    replaced_references: int = 0  # how many of `references` overwrote an earlier reference
    expected_tools: int = 0  # the rows that were given a list of them
    tags: int = 0
    replaced_tags: int = 0
    claim_sets: int = 0
    labels: int = 0  # ratings are counted here too
    carried_labels: int = 0
    scores: int = 0
    reviews: int = 0
    notes: int = 0

    def add_entry(self, entry: JournalEntry) -> None:
        added = {kind: len(ids) for kind, ids in entry.added.items()}
        if entry.kind == JournalEntry.Kind.CARRIED:
            self.carried_labels += added.get(LABELS, 0)
            return
        self.labels += added.get(LABELS, 0) + added.get(RATINGS, 0)
        self.scores += added.get(SCORES, 0)
        self.reviews += added.get(REVIEWS, 0)
        self.notes += added.get(EVENTS, 0)
        for aspect, overwritten in entry.changed.items():
            if aspect == REFERENCE:
                self.references += 1
                if overwritten["before"] != "":
                    self.replaced_references += 1
            elif aspect == EXPECTED_TOOLS:
                self.expected_tools += 1
            elif aspect.startswith(TAG):
                self.tags += 1
                if overwritten["before"] is not None:
                    self.replaced_tags += 1
            elif aspect in CLAIMS_OF.values() and overwritten["after"]:
                self.claim_sets += 1

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        """Such as "3 references (2 overwritten), 1 tag"."""
        counts = [
            ("reference", self.references, self.replaced_references),
            ("expected tool list", self.expected_tools, 0),
            ("tag", self.tags, self.replaced_tags),
            ("claim set", self.claim_sets, 0),
            ("label", self.labels, 0),
            ("carried label", self.carried_labels, 0),
            ("score", self.scores, 0),
            ("review", self.reviews, 0),
            ("note", self.notes, 0),
        ]
        phrases = []
        for noun, count, replaced in counts:
            if count:
                overwriting = f" ({replaced:,} overwritten)" if replaced else ""
                phrases.append(counted(count, noun) + overwriting)
        return ", ".join(phrases)
