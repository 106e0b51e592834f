"""Cuts a row's chunks into pieces, so that a lead's page can highlight the evidence."""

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
    runs = groupby(range(len(text)), key=lambda place: place in marked)
    return [("".join(text[place] for place in run), is_marked) for is_marked, run in runs]
