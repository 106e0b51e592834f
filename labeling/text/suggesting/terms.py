"""Turns a text in any script into words, and a word into the terms by which it is looked up.

A term is a run of a few characters. So "limits" finds "limit" and "Anfragelimit" finds "Anfrage",
without a stemmer or a dictionary for each language.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

from labeling.text.suggesting.function_words import FUNCTION_CHARACTERS, FUNCTION_WORDS

_TERM_LENGTH = 4
_LONGEST_CACHED = 20
_LONGEST_WORD = 60  # Anything longer is a hash or encoded data, and its beginning is enough.

_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SCRIPTS = {
    "number": r"[0-9]+(?:\.[0-9]+)*",
    "han": r"\p{Han}+",
    "hiragana": r"\p{Hiragana}+",
    "syllables": r"[\p{Katakana}ー]+|\p{Hangul}+",
    "unspaced": rf"[{_UNSPACED}]+",
    "spaced": r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}" + _UNSPACED + "]]+",
}
_RUN = regex.compile(
    "|".join(f"(?P<{script}>{pattern})" for script, pattern in _SCRIPTS.items()),
    regex.VERSION1,
)
_PUNCTUATION = ".,;:!?()\"'"
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_THOUSANDS_MARK = re.compile(r"[,.'’٬](?<=[0-9].)(?=[0-9]{3}(?![0-9]))")
_DECIMAL_MARK = re.compile(r"[,٫](?<=[0-9].)(?=[0-9])")
# Writers of Hebrew and Arabic may leave out the vowel marks, and the others cannot be seen.
_OPTIONAL_MARK = re.compile(
    "[\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u00ad\u0307\u200c\u200d]"
)
_ALEF_WITH_HAMZA = re.compile("[أإآ]")


class Word(NamedTuple):
    text: str
    terms: tuple[str, ...]
    substance: float  # how much it says: 0 for "the", 1 for "day", and 3 for "subscription"

    @property
    def is_number(self) -> bool:
        return self.text[0].isdecimal()


def words_of(text: str) -> list[Word]:
    """In their order. Where a script has no spaces, a few characters in a row stand for a word."""
    words: list[Word] = []
    for token in _spelled_alike(text).split():
        # Only short tokens are cached, since they come again and take little memory.
        words += _cached_words_in(token) if len(token) <= _LONGEST_CACHED else _words_in(token)
    return words


def _spelled_alike(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    if not text.isascii():
        text = _ALEF_WITH_HAMZA.sub("ا", _OPTIONAL_MARK.sub("", text))
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return _DECIMAL_MARK.sub(".", _THOUSANDS_MARK.sub("", text))


def _words_in(token: str) -> list[Word]:
    letters = token.strip(_PUNCTUATION)
    if letters.isascii() and letters.isalpha():  # Most tokens are one such run.
        return _run_words(letters, "spaced")
    return [word for run in _RUN.finditer(token) for word in _run_words(run[0], run.lastgroup)]


_cached_words_in = lru_cache(maxsize=20_000)(_words_in)


def _run_words(run: str, script: str | None) -> list[Word]:
    match script:
        case "number":
            return [Word(run, (run.lstrip("0") or "0",), min(2, len(run) / 2))]
        case "han":
            return _han_words(run)
        case "hiragana":  # It mostly spells endings and particles.
            return [Word(pair, (pair,), 0) for pair in _slices(run, 2)]
        case "unspaced":
            return [Word(piece, (piece,), 0.5) for piece in _slices(run, _TERM_LENGTH)]
        case "syllables":
            return [_word(run, _slices(f" {run[:_LONGEST_WORD]}", 2))]
        case _:
            # A short word has too few terms to survive a plural, as "fees" must to find "fee".
            singular = run.removesuffix("s") if len(run) > 3 else run
            return [_word(run, _slices(f" {singular[:_LONGEST_WORD]} ", _TERM_LENGTH))]


def _word(text: str, terms: tuple[str, ...]) -> Word:
    if len(text) == 1 or text in FUNCTION_WORDS:
        return Word(text, terms, 0)
    return Word(text, terms, min(3, max(1, len(terms) / 2)))


def _han_words(run: str) -> list[Word]:
    """Most Chinese and Japanese words have two characters, and one alone is a weak sign."""
    words = [
        Word(pair, (pair,), 1 if FUNCTION_CHARACTERS.isdisjoint(pair) else 0)
        for pair in _slices(run, 2)
    ]
    if len(run) > 1:
        words += [Word(character, (character,), 0) for character in run]
    return words


def _slices(text: str, length: int) -> tuple[str, ...]:
    starts = range(max(1, len(text) - length + 1))
    return tuple(dict.fromkeys([text[start : start + length] for start in starts]))
