"""Cutting pasted documents into passages, and sharing the questions out among them."""

import re
from collections.abc import Iterator

MAX_PASSAGE = 3_000  # characters
MAX_PER_PASSAGE = 10
_BETWEEN_DOCUMENTS = re.compile(r"^ *-{3,} *$", re.MULTILINE)
# The best place for a cut comes first.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


def split_into_passages(documents: str) -> list[str]:
    """A line of dashes separates two documents, and no passage spans two of them."""
    passages: list[str] = []
    for document in _BETWEEN_DOCUMENTS.split(documents.replace("\r\n", "\n")):
        passages += [piece.strip() for piece in _cut(document) if piece.strip()]
    return passages


def _cut(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_PASSAGE:
        end = _best_cut(text, earliest=start + MAX_PASSAGE // 2, latest=start + MAX_PASSAGE)
        yield text[start:end]
        start = end
    yield text[start:]


def _best_cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if matches := list(pattern.finditer(text, earliest, latest)):
            return matches[-1].end()
    return latest


def share_out(questions: int, passages: list[str]) -> list[tuple[str, int]]:
    """Each passage with its number of questions, by its length. One that gets none is left out."""
    total_length = sum(map(len, passages))
    length_so_far = questions_so_far = 0
    shares = []
    for passage in passages:
        length_so_far += len(passage)
        share = round(questions * length_so_far / total_length) - questions_so_far
        questions_so_far += share
        if share:
            shares.append((passage, min(share, MAX_PER_PASSAGE)))
    return shares
