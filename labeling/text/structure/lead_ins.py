"""Recognises the words that introduce what follows, and shortens them to stand before a claim.

A mistake here loses nothing. A lead-in that is not known to be empty goes into the claims that it
introduces, in any language. The phrases below only make those claims shorter.
"""

import re

from labeling.text.overlap import count_words
from labeling.text.structure.statements import Statement

_LONGEST_TITLE = 12  # words
_LONGEST_CONTEXT = 160  # characters
_SOURCES = (
    r"(?:based (?:solely )?on|according to|from) (?:the|these) (?:(?:given|provided|above) )?"
    r"(?:passages?|documents?|information|context|sources|texts?)"
    r"(?: (?:provided|given))?(?: in the (?:\w+ )?(?:passages|documents))?"
)
_FRAMING = re.compile(
    rf"^(?:(?:sure|certainly|of course|okay)[,!] )?(?:{_SOURCES}, )?|,? {_SOURCES}$", re.IGNORECASE
)
_HERE_IS = re.compile(
    r"(?:here(?:['’]s| is| are)|below (?:is|are)|the following are|hier (?:ist|sind)|voici"
    r"|aquí (?:tienes|están?|hay)|aqui (?:está|estão)|ecco|вот|dưới đây là|berikut adalah|إليك) "
    r"|以下是",
    re.IGNORECASE,
)
_FOLLOW_THE_STEPS = re.compile(
    r"(?:^|, )(?:you (?:can|should|need to) )?follow (?:these|the following) (?:\w+ )?steps$",
    re.IGNORECASE,
)
_AS_FOLLOWS = re.compile(r"(?:,|(?<= is)|(?<= are)) (?:as follows|like this)$", re.IGNORECASE)
_POINTS_AHEAD = re.compile(
    r"\b(?:as follows|steps below|the following(?: \w+)?|wie folgt|folgendes)\.$"
    r"|(?:(?:以下|次)の(?:通り|とおり)です|如下)。$",
    re.IGNORECASE,
)
# A subject of a few words comes before one of these verbs. "What it is for" asserts nothing.
_SUBJECT_AND_VERB = re.compile(
    r"(?:(?!(?:wh\w+|how|if|that|you|sure|was|wie|warum|wer|qué?|ce|cómo)\b)[\w'’-]+ ){1,5}"
    r"(?:is|are|was|were|has|cannot|(?-i:can|will)|must|does not|do not|never|always"
    r"|ist|sind|hat|kann|sont|n'est) [^?]+",
    re.IGNORECASE,
)
_NUMBER_OF_A_SECTION = re.compile(r"^\d{1,2}[.)] (?=\D)")
_SAYS_MORE = re.compile(
    r"[,;(，]| (?:that|which|why|because|since|but|all|only|every|never|most|\w{3,}est) ",
    re.IGNORECASE,
)
_NUMBERED_TITLE = re.compile(r"(?:step|method|option|part|schritt|étape|paso|шаг) \d+\b", re.I)
_PURPOSE_OR_CONDITION = re.compile(r"(?:to|if|for|how|when) ", re.IGNORECASE)
# These numbers name or count something: "Passage 2", "Windows 10", "the 5 steps" and "2. Plans".
_NO_FIGURE = re.compile(
    r"(?i:\b(?:passages?|documents?|steps?|versions?) \d[\d.]*(?:(?:,|,? and) \d+)*)"
    r"|(?<=[ (/])\w*[A-Z]\w* [\d.]+|[A-Za-z][\d.]+|^[\d.]+[.)] |^\w+ \d\d?\b|^\d\d? (?=[A-Z])"
    r"|(?i:\b(?:the|these|following|top|are|has|have) \d\d? )|[\"“][^\"“”]*[\"”]"
)
_STOPS = tuple(".!。！।")
_YES_OR_NO = re.compile(r"(?:yes|no|ja|nein|oui|non|sí|да|нет)\b", re.IGNORECASE)


def ends_in_a_colon(statement: Statement) -> bool:
    return statement.text.endswith((":", "："))


def announces_a_list(statement: Statement) -> bool:
    """Such as "Here are the steps.", which has a full stop where most lead-ins have a colon."""
    return is_empty(statement.text) or bool(_POINTS_AHEAD.search(statement.text))


def could_be_a_title(statement: Statement) -> bool:
    text = statement.text
    is_short = count_words(text) <= _LONGEST_TITLE
    return statement.is_line and is_short and not (is_sentence(text) or _YES_OR_NO.match(text))


def looks_like_a_title(statement: Statement) -> bool:
    is_marked = statement.is_bold or bool(_NUMBERED_TITLE.match(statement.text))
    return is_marked and could_be_a_title(statement) and not asserts(statement.text)


def is_sentence(text: str) -> bool:
    return text.endswith(_STOPS)


def asserts(title: str) -> bool:
    """Such as "Refunds are never given". Only a few common verbs are known."""
    words = _NUMBER_OF_A_SECTION.sub("", title)
    return is_sentence(title) or bool(_SUBJECT_AND_VERB.fullmatch(words))


def is_empty(lead_in: str) -> bool:
    """Whether it only says that something follows, as "Here is how the plans compare:" does."""
    words = _without_framing(lead_in)
    steps = _FOLLOW_THE_STEPS.search(words)
    if steps:
        purpose = words[: steps.start()]
        is_purpose = not purpose or purpose.lower().startswith("to ")
        return is_purpose and not _SAYS_MORE.search(purpose)
    return not words or (bool(_HERE_IS.match(words)) and not _SAYS_MORE.search(words))


def needs_its_own_verdict(lead_in: str) -> bool:
    """It gives a figure, or is too long for other claims to repeat."""
    words = _shortened(lead_in)
    if len(words) > _LONGEST_CONTEXT:
        return True
    return not _PURPOSE_OR_CONDITION.match(words) and bool(
        re.search(r"\d", _NO_FIGURE.sub("", words))
    )


def as_context(lead_in: str) -> str:
    """The words that stand before the claims that it introduces."""
    words = _shortened(_NUMBER_OF_A_SECTION.sub("", lead_in))
    if len(words) <= _LONGEST_CONTEXT:
        return words
    # A cut anywhere but at a clause could halve a number, which masking would then not find.
    last_clause = words.rsplit(", ", 1)[-1]
    return f"… {last_clause}" if len(last_clause) <= _LONGEST_CONTEXT else ""


def _without_framing(lead_in: str) -> str:
    return _FRAMING.sub("", lead_in.rstrip(":：. "))


def _shortened(lead_in: str) -> str:
    words = _AS_FOLLOWS.sub("", _FOLLOW_THE_STEPS.sub("", _without_framing(lead_in)))
    if opening := _HERE_IS.match(words):
        words = words[opening.end() :]
    # Only a plain word that now comes first gets a capital, since "iPhone" must stay as it is.
    if not lead_in.startswith(words) and words.split(" ", 1)[0].islower():
        return words[0].upper() + words[1:]
    return words
