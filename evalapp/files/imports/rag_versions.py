"""Names of RAG versions that are probably one name, typed twice."""

from collections.abc import Iterable, Iterator
from unicodedata import normalize


def respellings(in_file: Iterable[str], stored: Iterable[str] = ()) -> Iterator[str]:
    """A warning for each new version that differs from another only in case or spacing."""
    stored = list(stored)
    known = set(stored)
    first_spellings = {_folded(version): version for version in stored}
    for version in in_file:
        first = first_spellings.setdefault(_folded(version), version)
        if first != version and version not in known:
            pair = " and ".join(f"`{name}`" for name in sorted((first, version)))
            yield (
                f"{pair} are two RAG versions, though they differ only "
                "in letter case or spacing. If they are one, spell them alike"
            )


def _folded(version: str) -> str:
    return " ".join(
        normalize("NFKC", version).casefold().replace("_", " ").replace("-", " ").split()
    )
