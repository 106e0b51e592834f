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
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_THOUSANDS_MARK = re.compile(r"[,.'’٬](?<=[0-9].)(?=[0-9]{3}(?![0-9]))")
_DECIMAL_MARK = re.compile(r"[,٫](?<=[0-9].)(?=[0-9])")
# Writers of Hebrew and Arabic may leave out the vowel marks, and the others cannot be seen.
_OPTIONAL_MARK = re.compile(
    "[\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u00ad\u0307\u200c\u200d]"
)
_ALEF_WITH_HAMZA = re.compile("[أإآ]")


class Word(NamedTuple):
    terms: tuple[str, ...]
    is_content: bool  # Sharing a word like "the" says nothing about a passage.


def tokens_of(text: str) -> list[str]:
    """The text between its spaces, spelled in one way. `words_of` takes each of them apart."""
    text = unicodedata.normalize("NFKC", text).casefold()
    if not text.isascii():
        text = _ALEF_WITH_HAMZA.sub("ا", _OPTIONAL_MARK.sub("", text))
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return _DECIMAL_MARK.sub(".", _THOUSANDS_MARK.sub("", text)).split()


def words_of(token: str) -> tuple[Word, ...]:
    # Only short tokens are cached, since they come again and take little memory.
    return _cached_words(token) if len(token) <= _LONGEST_WORD else _words(token)


def _words(token: str) -> tuple[Word, ...]:
    return tuple(word for run in _RUN.finditer(token) for word in _run_words(run[0], run.lastgroup))


_cached_words = lru_cache(maxsize=20_000)(_words)


def _run_words(run: str, script: str | None) -> list[Word]:
    """Where a script does not show its words, every few characters in a row stand for one."""
    match script:
        case "number":
            return [Word((run.lstrip("0") or "0",), is_content=True)]
        case "han":
            return _han_words(run)
        case "hiragana":
            return [Word((pair,), is_content=False) for pair in _slices(run, 2)]
        case "syllables":
            return [Word(_slices(f" {run[:_LONGEST_WORD]}", 2), is_content=len(run) > 1)]
        case "unspaced":
            return [Word((piece,), is_content=True) for piece in _slices(run, _TERM_LENGTH)]
        case _:
            terms = _slices(f" {run[:_LONGEST_WORD]} ", _TERM_LENGTH)
            return [Word(terms, is_content=len(run) > 1 and run not in FUNCTION_WORDS)]


def _han_words(run: str) -> list[Word]:
    """Most Chinese and Japanese words have two characters, and one alone is a weak sign."""
    pieces = [Word((pair,), FUNCTION_CHARACTERS.isdisjoint(pair)) for pair in _slices(run, 2)]
    characters = [Word((character,), is_content=False) for character in run]
    return pieces + characters if len(run) > 1 else pieces


def _slices(text: str, length: int) -> tuple[str, ...]:
    starts = range(max(1, len(text) - length + 1))
    return tuple(dict.fromkeys(text[start : start + length] for start in starts))
