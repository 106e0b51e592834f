"""Which rows and labels an analysis is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from labeling.text.storable import make_storable


@dataclass(frozen=True)
class Scope:
    rag_version: str = ""
    slice: str = ""  # a slice's key
    blind: bool = False  # leave out the labels that were made after seeing scores
    before: str = ""  # the two RAG versions to compare; by default the two imported last
    after: str = ""
    # Imported ratings, or labels made here, where there are both. None takes those that can answer.
    ratings: bool | None = None

    @classmethod
    def of(cls, query: Mapping[str, object]) -> "Scope":
        texts = ("rag_version", "slice", "before", "after")
        given: dict[str, Any] = {name: make_storable(str(query.get(name, ""))) for name in texts}
        ratings = query.get("ratings")
        if ratings not in (None, ""):
            given["ratings"] = ratings not in (False, "0")
        return cls(**given, blind=bool(query.get("blind")))

    def as_query(self) -> dict[str, str]:
        query = {
            "rag_version": self.rag_version,
            "slice": self.slice,
            "blind": "1" if self.blind else "",
            "before": self.before,
            "after": self.after,
            "ratings": "" if self.ratings is None else str(int(self.ratings)),
        }
        return {name: value for name, value in query.items() if value}

    @property
    def words(self) -> str:
        """Empty for all rows and all labels. The figures name their oracle themselves."""
        parts = (
            f"RAG version {self.rag_version}" if self.rag_version else "",
            f"slice {self.slice}" if self.slice else "",
            "blind labels only" if self.blind else "",
        )
        return ", ".join(filter(None, parts))
