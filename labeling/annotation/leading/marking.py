"""A row's chunks with the labels' evidence marked in them, for a lead to read."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from labeling.annotation.labels.evidence import Evidence

Piece = tuple[str, bool]  # some text, and whether it is evidence


def marked_chunks(chunks: Sequence[str], passages: Iterable[Evidence]) -> list[list[Piece]]:
    """Passages that overlap become one."""
    marked: list[set[int]] = [set() for _ in chunks]
    for passage in passages:
        marked[passage.chunk].update(range(passage.start or 0, passage.end or 0))
    return [_pieces(text, places) for text, places in zip(chunks, marked, strict=True)]


def _pieces(text: str, marked: set[int]) -> list[Piece]:
    runs = groupby(range(len(text)), marked.__contains__)
    return [("".join(text[place] for place in run), is_marked) for is_marked, run in runs]
