"""How many words two texts share."""

import re
import unicodedata
from collections.abc import Sequence

# Thai, kana and Han are written without spaces, so each character stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def closest(text: str, candidates: Sequence[str], count: int) -> list[str]:
    """The candidates that share the most words with the text; ties keep their order."""
    wanted = words(text)
    return sorted(candidates, key=lambda candidate: -len(wanted & words(candidate)))[:count]
