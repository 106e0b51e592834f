"""Cutting pasted documents into passages, and sharing the questions out among them."""

import re
from collections import Counter
from collections.abc import Iterator

MAX_PASSAGE = 3_000  # characters
MAX_PER_PASSAGE = 10
_BETWEEN_DOCUMENTS = re.compile(r"^ *-{3,} *$", re.MULTILINE)
# The best place for a cut comes first.
_BREAKS = [re.compile(one) for one in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


def passages(documents: str) -> list[str]:
    """None spans two documents, which a line of dashes sets apart."""
    parts = _BETWEEN_DOCUMENTS.split(documents.replace("\r\n", "\n"))
    return [one for part in parts for one in map(str.strip, _cut(part)) if one]


def _cut(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_PASSAGE:
        window = start + MAX_PASSAGE // 2, start + MAX_PASSAGE
        ends = ([found.end() for found in one.finditer(text, *window)] for one in _BREAKS)
        end = next(filter(None, ends), window)[-1]
        yield text[start:end]
        start = end
    yield text[start:]


def share_out(questions: int, texts: list[str]) -> list[tuple[str, int]]:
    """Evenly over the length of all the text. A passage that gets none is left out."""
    total, passed, shares = sum(map(len, texts)), 0, Counter[int]()
    for index, text in enumerate(texts):
        passed += len(text)
        shares[index] = round(questions * passed / total) - shares.total()
    return [(texts[index], min(n, MAX_PER_PASSAGE)) for index, n in shares.items() if n]
