"""Splits text into words, for the figures that count how many of them two texts share."""

import re
import unicodedata

# Thai, kana and Han are written without spaces, so each character stands for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_OUTSIDE_A_WORD = re.compile(rf"[^\w{_UNSPACED}]")
_WORD_BETWEEN_SPACES = re.compile(rf"[{_UNSPACED}]|[^ {_UNSPACED}]+")


def words(text: str) -> frozenset[str]:
    """A combining mark ends a word here. Stored scores and aligned claims depend on that."""
    return frozenset(_WORD.findall(_fold_case(text)))


def words_with_marks(text: str) -> frozenset[str]:
    """Combining marks, such as Hindi's vowel signs, stay in their word."""
    spaced = _OUTSIDE_A_WORD.sub(_mark_or_space, _fold_case(text))
    return frozenset(_WORD_BETWEEN_SPACES.findall(spaced))


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def _fold_case(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _mark_or_space(match: re.Match[str]) -> str:
    return match[0] if unicodedata.category(match[0]).startswith("M") else " "
