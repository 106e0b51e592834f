"""Splits text into words, and ranks passages by the words that they share with a claim."""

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


def rank(claim: str, passages: Sequence[str]) -> list[int]:
    """The passages' indexes, by most words shared with the claim. Ties keep their order."""
    wanted = words(claim)
    shared = [len(wanted & words(passage)) for passage in passages]
    return sorted(range(len(passages)), key=lambda index: -shared[index])


def closest(claim: str, passages: Sequence[str], count: int) -> list[str]:
    return [passages[index] for index in rank(claim, passages)[:count]]
