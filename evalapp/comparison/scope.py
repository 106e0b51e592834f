"""Which rows and labels an analysis is about."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from labeling.text.storable import make_storable


@dataclass(frozen=True)
class Scope:
    rag_version: str = ""
    slice: str = ""  # a slice's key
    blind: bool = False  # leave out the labels that were made after seeing scores
    before: str = ""  # the two RAG versions to compare; by default the two imported last
    after: str = ""
    ratings: bool = False  # compare with imported ratings, though there are labels too

    @classmethod
    def of(cls, query: Mapping[str, object]) -> "Scope":
        texts = ("rag_version", "slice", "before", "after")
        given: dict[str, Any] = {name: make_storable(str(query.get(name, ""))) for name in texts}
        return cls(**given, blind=bool(query.get("blind")), ratings=bool(query.get("ratings")))

    def as_query(self) -> dict[str, str]:
        return {name: "1" if one is True else one for name, one in asdict(self).items() if one}

    @property
    def words(self) -> str:
        parts = (
            self.rag_version and f"RAG version {self.rag_version}",
            self.slice and f"slice {self.slice}",
            "blind labels only" * self.blind,
            "imported ratings" * self.ratings,
        )
        return ", ".join(filter(None, parts))
