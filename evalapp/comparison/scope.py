"""Which rows and labels an analysis is about."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Scope:
    rag_version: str = ""
    slice: str = ""  # a slice's key
    blind: bool = False  # leave out the labels that were made after seeing scores
    before: str = ""  # the two RAG versions to compare; by default the two imported last
    after: str = ""

    @classmethod
    def of(cls, query: Mapping[str, object]) -> "Scope":
        names = ("rag_version", "slice", "before", "after")
        return cls(
            **{one: str(query.get(one, "")) for one in names}, blind=bool(query.get("blind"))
        )

    def as_query(self) -> dict[str, str]:
        return {name: "1" if one is True else one for name, one in asdict(self).items() if one}

    @property
    def words(self) -> str:
        parts = (
            self.rag_version and f"RAG version {self.rag_version}",
            self.slice and f"slice {self.slice}",
            "blind labels only" * self.blind,
        )
        return ", ".join(filter(None, parts))
