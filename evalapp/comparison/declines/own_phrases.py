"""Finds a lead's own phrase in an answer. A phrase is text, and none of its signs is a pattern."""

import re
from functools import cache

import regex

from evalapp.comparison.declines.clauses import Clause, clauses_of, plain
from evalapp.comparison.declines.language import any_of
from evalapp.comparison.declines.recognising import LANGUAGES, is_aside, is_courtesy

# This made-up word takes the phrase's place, so that a phrase of two sentences is one clause.
_MARK = "\ua500\ua500"
_LONGEST_REST = 120  # characters after the phrase that are not known to be advice
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}]")


def words_of_phrase(phrase: str) -> list[str]:
    """Two phrases with the same words are one, whatever their capitals and punctuation."""
    return _WORD.findall(plain(phrase))


class OwnPhrase:
    """Its methods take a `brief_text`."""

    def __init__(self, phrase: str) -> None:
        words = words_of_phrase(phrase)
        self._longest_word = max(words, key=len)
        before = "" if _UNSPACED.match(words[0][0]) else r"(?<!\w)"
        after = "" if _UNSPACED.match(words[-1][-1]) else r"(?!\w)"
        self._pattern = re.compile(before + r"\W*".join(map(re.escape, words)) + after)

    def is_in(self, text: str) -> bool:
        return self._longest_word in text and self._pattern.search(text) is not None

    def declines(self, text: str) -> bool:
        """Whether the text opens with the phrase, and says little more.

        Its language may be unknown, so a few words without a number or a "but" pass as advice.
        """
        if not self.is_in(text):
            return False
        clauses = list(clauses_of(self._pattern.sub(_MARK, text), _any_turn()))
        first = next(place for place, clause in enumerate(clauses) if _MARK in clause.text)
        if not all(map(_may_come_before, clauses[:first])):
            return False
        if any(map(str.isdigit, clauses[first].text.partition(_MARK)[0])):
            return False
        rest = [clause for clause in clauses[first:] if not _may_follow(clause)]
        if any(clause.follows_a_turn or any(map(str.isdigit, clause.text)) for clause in rest):
            return False
        return sum(len(clause.text) for clause in rest) <= _LONGEST_REST


def _may_come_before(clause: Clause) -> bool:
    """One word alone is taken for a greeting or an apology in a language that is not known."""
    is_one_word = clause.text.isalpha() and not _UNSPACED.search(clause.text)
    return is_one_word or any(is_courtesy(clause, language) for language in LANGUAGES)


def _may_follow(clause: Clause) -> bool:
    return _MARK in clause.text or any(
        is_courtesy(clause, language) or is_aside(clause, language) for language in LANGUAGES
    )


@cache
def _any_turn() -> re.Pattern[str]:
    return re.compile(any_of(*(language.turn for language in LANGUAGES)))
