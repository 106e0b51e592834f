"""Whether the text of an answer is a refusal, and gives no facts beside it."""

import re
from collections.abc import Iterable
from itertools import dropwhile

from evalapp.comparison.declines.clauses import Clause, clauses_of, plain, without_reasoning
from evalapp.comparison.declines.language import Language
from evalapp.comparison.declines.languages import asian, english, germanic, romance, slavic
from labeling.text.structure import courtesies

LANGUAGES = (
    english.ENGLISH,
    germanic.GERMAN,
    romance.SPANISH,
    romance.FRENCH,
    romance.PORTUGUESE,
    romance.ITALIAN,
    germanic.DUTCH,
    slavic.RUSSIAN,
    asian.VIETNAMESE,
    asian.CHINESE,
    asian.JAPANESE,
    asian.KOREAN,
)
BRIEF = 600  # characters; a longer answer goes on to say something
_OPENING = 200  # characters, within which a refusal has its negation
_MOST_BESIDE_A_COURTESY = 25  # characters: "Thank you for" has "your question" beside it
_ANY_NEGATION = re.compile("|".join(word for language in LANGUAGES for word in language.negations))
_COMMA = re.compile("[,、]")


def is_blank(answer: str) -> bool:
    return not any(map(str.isalnum, without_reasoning(answer)))


def brief_text(answer: str) -> str:
    """As the patterns expect it. It is empty if the answer is too long to be a refusal."""
    text = without_reasoning(answer)
    return plain(text) if len(text) < BRIEF else ""


def is_known_refusal(text: str) -> bool:
    """Takes a `brief_text`. A text names no language, so each that it may be in is tried."""
    opening = text[:_OPENING]
    if not _ANY_NEGATION.search(opening):
        return False
    return any(
        _refuses(clauses_of(text, language.compiled.turn), language)
        for language in LANGUAGES
        if any(negation in opening for negation in language.negations)
    )


def _refuses(clauses: Iterable[Clause], language: Language) -> bool:
    """It refuses, and says nothing else but what the sources are about, or advice afterwards."""
    has_refused = False
    for clause in clauses:
        if _is_refusal(clause.text, language):
            has_refused = True
        elif has_refused and is_aside(clause, language):
            continue
        elif not is_courtesy(clause, language) and not _only_leads_up(clause, language):
            return False
    return has_refused


def _only_leads_up(clause: Clause, language: Language) -> bool:
    """It repeats the question, or says what the sources are about instead."""
    rest = ", ".join(_after_the_opening(clause.text, language))
    return clause.is_question or bool(language.compiled.topics.search(rest))


def _after_the_opening(text: str, language: Language) -> list[str]:
    parts = [part.strip() for part in _COMMA.split(text)]
    return list(dropwhile(lambda part: _only_opens(part, language), parts))


def _is_refusal(text: str, language: Language) -> bool:
    """What stands before its comma must be no fact, as it is in "It is 12, I don't know why"."""
    rest = _after_the_opening(text, language)
    return bool(rest and language.compiled.refusal.search(rest[0]))


def _only_opens(part: str, language: Language) -> bool:
    patterns = language.compiled
    rest, openings = patterns.opening.subn("", part)
    has_no_fact = len(rest) <= _MOST_BESIDE_A_COURTESY and not any(map(str.isdigit, rest))
    return not part or bool(openings and has_no_fact and not patterns.refusal.search(part))


def is_courtesy(clause: Clause, language: Language) -> bool:
    if courtesies.is_courtesy(clause.text):
        return True
    return all(_only_opens(part.strip(), language) for part in _COMMA.split(clause.text))


def is_aside(clause: Clause, language: Language) -> bool:
    """A question back, advice on where to ask, or what the sources are about instead."""
    patterns = language.compiled
    is_advice = clause.is_question or patterns.advice.search(clause.text)
    return bool(is_advice or patterns.topics.search(clause.text))
