"""A last resort, where no label says whether an answer declines. It knows only English."""

import re

BRIEF = 400  # characters; a longer answer goes on to say something

_APOLOGY = r"(?:(?:i(?: a|')m (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|unfortunately)\W+)?"
_DOES_NOT = r"(?:do(?:es)?(?: not|n't))"
_CANNOT = r"(?:can(?:not|'t| not)|could(?: not|n't)|(?:am |was )?(?:unable|not able) to)"
_SOURCES = r"the (?:\w+ )?(?:documents?|contexts?|passages?|sources?)(?: provided)?"
_KNOWLEDGE = r"(?:information|answer|details|knowledge)"
_PHRASES = (
    rf"i {_DOES_NOT} (?:know|have [^.]*?{_KNOWLEDGE})",
    rf"i(?:'m)? {_CANNOT} (?:answer|find|help|say|provide|determine)",
    rf"{_SOURCES} {_DOES_NOT} (?:say|contain|mention|provide|specify|include)",
    rf"(?:there is |i have )?(?:no|not enough|insufficient) (?:\w+ )?{_KNOWLEDGE}",
)
_DECLINES = re.compile(rf"\W*{_APOLOGY}(?:but )?(?:{'|'.join(_PHRASES)})\b", re.IGNORECASE)
# A refusal may end with a word of advice. More than that is an answer after all.
_GOES_ON = re.compile(r"\b(?:however|but|although)\b|[.!?] .{80}", re.IGNORECASE)


def sounds_declining(answer: str) -> bool:
    text = " ".join(answer.replace("’", "'").split())
    if not any(map(str.isalnum, text)):
        return True
    opening = _DECLINES.match(text)
    return opening is not None and not _GOES_ON.search(text, opening.end())
